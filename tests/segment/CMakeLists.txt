spide_add_tests(segment reference_test.cpp segment_test.cpp)
