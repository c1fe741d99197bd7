spide_add_tests(numerics random_test.cpp)
