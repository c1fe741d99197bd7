spide_add_tests(analysis analysis_test.cpp calibration_test.cpp unmeasured_test.cpp)
