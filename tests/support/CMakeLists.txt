add_library(spide_test_support STATIC
    hdf5_tree.cpp imaging_study.cpp linear_case.cpp msi_case.cpp poisson_slopes.cpp
    reference_case.cpp same_tables.cpp scratch_folder.cpp simd_targets.cpp vendor_folders.cpp)
target_include_directories(spide_test_support PUBLIC .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(spide_test_support PUBLIC spide::spide GTest::gtest)
target_link_libraries(spide_test_support PRIVATE HDF5::HDF5 PkgConfig::lzf)
