spide_add_tests(simulate cohort_test.cpp count_sampler_test.cpp image_test.cpp stress_test.cpp)
