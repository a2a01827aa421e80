# lib/base has no state and exports nothing, so each library takes its own copy.
file(GLOB base_sources CONFIGURE_DEPENDS base/*.c)
add_library(rowtap-base OBJECT ${base_sources})
target_include_directories(rowtap-base PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(rowtap-base PUBLIC Threads::Threads m)

pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-i18n icu-uc)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
rowtap_add_library(rowtap
    FOLDERS host row position key chunk offset store config merge runtime format memory
    DEPENDS PkgConfig::ICU PkgConfig::ZLIB)

if(ROWTAP_MYSQL)
    add_subdirectory(mysql)
endif()
