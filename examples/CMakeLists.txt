# Links the drivers that this build has, and defines WITH_POSTGRES and WITH_MYSQL to say which.
function(rowtap_link_drivers target)
    foreach(driver postgres mysql)
        if(TARGET rowtap-${driver})
            string(TOUPPER ${driver} name)
            target_link_libraries(${target} PRIVATE rowtap-${driver})
            target_compile_definitions(${target} PRIVATE WITH_${name})
        endif()
    endforeach()
endfunction()

if(ROWTAP_COMMAND)
    add_subdirectory(cli)
endif()
