spide_add_tests(niche density_test.cpp)
