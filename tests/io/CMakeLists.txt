spide_add_tests(io
    cohorts.cpp gene_sets_test.cpp real_files_test.cpp
    cells/select_cells_test.cpp cells/several_inputs_test.cpp
    counts/cohort_folder_test.cpp counts/hdf5_cohort_test.cpp counts/vendor_folders_test.cpp
    hdf5/damage_test.cpp
    image/image_csv_test.cpp image/imzml_test.cpp
    text/csv_test.cpp
    write/simulated_files_test.cpp)
target_link_libraries(test_io PRIVATE ZLIB::ZLIB)
