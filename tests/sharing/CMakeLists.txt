spide_add_tests(sharing fit_folder_test.cpp)
