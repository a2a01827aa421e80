# These link the shared libraries, as a third party's driver does. The servers' programs are run by tests/integration.
add_library(conformance STATIC captures.c copy.c link.c log.c reads.c replays.c samples.c suite.c transcript.c watermarks.c)
target_include_directories(conformance PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(conformance PUBLIC rowtap PkgConfig::CHECK Threads::Threads)

add_executable(conformance-memory fixtures/memory.c ../support/writes.c)
add_executable(conformance-ledger fixtures/ledger.c ${PROJECT_SOURCE_DIR}/examples/ledger_driver.c)
target_include_directories(conformance-ledger PRIVATE ${PROJECT_SOURCE_DIR}/examples)
foreach(driver memory ledger)
    target_link_libraries(conformance-${driver} PRIVATE conformance)
    add_test(NAME conformance-${driver} COMMAND conformance-${driver})
    set_tests_properties(conformance-${driver} PROPERTIES LABELS conformance)
endforeach()

foreach(driver postgres mysql)
    if(TARGET rowtap-${driver})
        add_executable(conformance-${driver} fixtures/${driver}.c fixtures/sql.c)
        target_link_libraries(conformance-${driver} PRIVATE conformance rowtap-${driver}
                                                            PkgConfig::rowtap_${driver}_packages)
    endif()
endforeach()
