spide_add_tests(simulate cohort_test.cpp count_sampler_test.cpp)
target_sources(test_simulate PRIVATE image_test.cpp)
