spide_add_tests(stats distributions_test.cpp proportions_test.cpp summary_test.cpp variance_prior_test.cpp)
