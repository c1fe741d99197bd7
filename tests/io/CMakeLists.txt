spide_add_tests(io csv_test.cpp cohort_folder_test.cpp)
target_sources(test_io PRIVATE cohorts.cpp cell_table_test.cpp hdf5_cohort_test.cpp real_files_test.cpp)
target_sources(test_io PRIVATE image_csv_test.cpp imzml_test.cpp)
target_link_libraries(test_io PRIVATE ZLIB::ZLIB)
