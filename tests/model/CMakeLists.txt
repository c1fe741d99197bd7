spide_add_tests(model testing_test.cpp)
