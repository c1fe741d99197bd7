spide_add_tests(runner queue_test.cpp threads_test.cpp)
