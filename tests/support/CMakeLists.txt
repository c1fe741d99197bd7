add_library(spide_test_support STATIC reference_case.cpp scratch_folder.cpp simd_targets.cpp)
target_include_directories(spide_test_support PUBLIC .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(spide_test_support PUBLIC spide::spide GTest::gtest)
target_sources(spide_test_support PRIVATE same_tables.cpp)
