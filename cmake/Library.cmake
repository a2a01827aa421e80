# rowtap_add_library(NAME FOLDERS folder... [DEPENDS target...])
#
# Compiles every C file under the folders once, into NAME-objects, which the unit tests also link, and makes the
# shared library NAME from those and lib/base.
function(rowtap_add_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;DEPENDS")
    list(TRANSFORM arg_FOLDERS APPEND /*.c)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${arg_FOLDERS})

    add_library(${name}-objects OBJECT ${sources})
    target_link_libraries(${name}-objects PUBLIC rowtap-base ${arg_DEPENDS})

    add_library(${name} SHARED $<TARGET_OBJECTS:rowtap-base>)
    target_link_libraries(${name} PRIVATE ${name}-objects)
    target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
    if(NOT name STREQUAL rowtap)
        target_link_libraries(${name} PUBLIC rowtap)
    endif()
endfunction()
