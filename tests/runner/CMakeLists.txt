spide_add_tests(runner queue_test.cpp threads_test.cpp)
target_sources(test_runner PRIVATE process_test.cpp)
