if(ROWTAP_POSTGRES AND ROWTAP_MYSQL)
    rowtap_add_tests(. unit rowtap-postgres-objects rowtap-mysql-objects)
    target_compile_definitions(test_driver_notes PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
endif()
