spide_add_tests(io csv_test.cpp cohort_folder_test.cpp)
