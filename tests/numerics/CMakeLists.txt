spide_add_tests(numerics lane_systems_test.cpp lane_arrays_test.cpp parallel_test.cpp random_test.cpp selection_test.cpp simd_test.cpp)
