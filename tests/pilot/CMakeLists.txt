spide_add_tests(pilot pilot_test.cpp)
