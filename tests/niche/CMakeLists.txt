spide_add_tests(niche bandwidth_test.cpp density_test.cpp toroidal_shift_test.cpp)
