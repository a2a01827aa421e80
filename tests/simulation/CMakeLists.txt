add_library(simulation STATIC oracle.c report.c schedule.c server.c shape.c world.c world_log.c world_reads.c)
target_link_libraries(simulation PUBLIC test-support)
rowtap_add_tests(. simulation simulation)
