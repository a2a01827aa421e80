cmake_minimum_required(VERSION 3.22)

file(STRINGS include/rowtap/common.h version_line REGEX "define ROWTAP_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(rowtap VERSION ${version} LANGUAGES C DESCRIPTION "Embeddable change data capture")

option(ROWTAP_POSTGRES "Build the PostgreSQL driver" ON)
option(ROWTAP_MYSQL "Build the MySQL and MariaDB driver" ON)
option(ROWTAP_COMMAND "Build the rowtap command" ${PROJECT_IS_TOP_LEVEL})
option(ROWTAP_INSTALL "Make the rules for cmake --install" ${PROJECT_IS_TOP_LEVEL})
option(ROWTAP_TESTS "Build the tests" OFF)
option(ROWTAP_FUZZ "Build the fuzz targets with libFuzzer, which needs clang" OFF)
option(ROWTAP_WERROR "Treat warnings as errors" OFF)
set(ROWTAP_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Compiler.cmake)
include(cmake/Install.cmake)
include(cmake/Library.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(lib)
if(ROWTAP_INSTALL)
    rowtap_install_package()
endif()
if(ROWTAP_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
