if(ROWTAP_COMMAND)
    add_subdirectory(cli)
endif()

# Readers build the small examples with the Makefile. They are built here too so that the tests and the linters see them.
function(rowtap_add_example name)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE rowtap ${ARGN})
endfunction()

if(ROWTAP_TESTS)
    rowtap_add_example(split_keys)
    rowtap_add_example(offset_blob)
    if(TARGET rowtap-postgres AND TARGET rowtap-mysql)
        pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
        rowtap_add_example(sqlite_host rowtap-postgres rowtap-mysql PkgConfig::SQLITE)
    endif()
endif()
