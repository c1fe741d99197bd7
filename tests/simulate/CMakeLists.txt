spide_add_tests(simulate bright_counts_test.cpp cohort_test.cpp count_sampler_test.cpp image_test.cpp stress_test.cpp)
