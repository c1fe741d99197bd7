# Ordinary functions around the -inl headers, compiled for the library's targets and with its rounding.
add_library(spide_simd_probes STATIC math_probe.cpp matrix_probe.cpp)
target_include_directories(spide_simd_probes PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(spide_simd_probes PRIVATE spide::core hwy::hwy)
target_compile_definitions(spide_simd_probes PRIVATE $<TARGET_PROPERTY:spide_core,COMPILE_DEFINITIONS>)
target_compile_options(spide_simd_probes PRIVATE -ffp-contract=off)

spide_add_tests(numerics lane_systems_test.cpp lane_arrays_test.cpp memory_limit_test.cpp parallel_test.cpp
                lane_matrices_test.cpp random_test.cpp selection_test.cpp simd_math_test.cpp simd_test.cpp small_matrix_test.cpp)
target_link_libraries(test_numerics PRIVATE spide_simd_probes)
