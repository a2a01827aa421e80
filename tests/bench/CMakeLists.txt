# `ninja bench` builds all that the benchmark runs.
add_custom_target(bench)
add_library(bench-report STATIC programs/report.c)

function(add_bench_program name source)
    add_executable(bench-${name} programs/${source})
    target_link_libraries(bench-${name} PRIVATE bench-report ${ARGN})
    add_dependencies(bench bench-${name})
endfunction()

add_bench_program(measure measure.c)
add_bench_program(capture capture.c test-drivers)
if(TARGET rowtap-postgres)
    pkg_check_modules(BENCH_LIBPQ REQUIRED IMPORTED_TARGET libpq)
    add_bench_program(copy bare_copy.c PkgConfig::BENCH_LIBPQ)
endif()
if(TARGET rowtap-mysql)
    add_bench_program(select bare_select.c PkgConfig::MYSQL_CLIENT)
endif()
