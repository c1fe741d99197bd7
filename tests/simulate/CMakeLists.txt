spide_add_tests(simulate
    bright_counts_test.cpp cohort_test.cpp count_sampler_test.cpp effects_test.cpp image_test.cpp
    sample_traits_test.cpp stress_test.cpp template_test.cpp tissue_test.cpp)
