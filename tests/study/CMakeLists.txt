spide_add_tests(study jobs_test.cpp published_test.cpp scenario_test.cpp score_test.cpp tables_test.cpp)
target_link_libraries(test_study PRIVATE spide_published)
target_sources(test_study PRIVATE estimation_test.cpp image_test.cpp sources_test.cpp)
target_sources(test_study PRIVATE command_output_test.cpp command_test.cpp)
