spide_add_tests(linear design_test.cpp fit_test.cpp reference_test.cpp)
