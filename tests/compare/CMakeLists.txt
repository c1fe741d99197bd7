spide_add_tests(compare images_test.cpp real_files_test.cpp sheet_test.cpp simulated_test.cpp)
