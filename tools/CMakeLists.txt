find_package(benchmark REQUIRED)

add_executable(benchmark_cohort benchmark_cohort.cpp)
target_include_directories(benchmark_cohort PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(benchmark_cohort PRIVATE spide::spide benchmark::benchmark)

add_executable(benchmark_zeros benchmark_zeros.cpp)
target_include_directories(benchmark_zeros PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(benchmark_zeros PRIVATE spide::spide benchmark::benchmark)

add_subdirectory(published)

add_executable(write_schema write_schema.cpp)
target_link_libraries(write_schema PRIVATE spide::spide)

add_executable(simulate_queue simulate_queue.cpp)
target_link_libraries(simulate_queue PRIVATE spide_cli spide::runner)

add_executable(benchmark_imaging benchmark_imaging.cpp)
target_include_directories(benchmark_imaging PRIVATE .)
target_compile_definitions(benchmark_imaging PRIVATE $<TARGET_PROPERTY:spide_core,COMPILE_DEFINITIONS>)
target_link_libraries(benchmark_imaging PRIVATE spide::spide hwy::hwy)

add_executable(analysis_trials analysis_trials.cpp)
target_link_libraries(analysis_trials PRIVATE spide_test_support)

add_executable(benchmark_readers benchmark_readers.cpp)
target_link_libraries(benchmark_readers PRIVATE spide_test_support benchmark::benchmark)

# Only compiled here, so that it is checked like the rest; tools/fuzz/run builds and runs it.
add_library(fuzz_targets OBJECT fuzz/targets.cpp)
target_link_libraries(fuzz_targets PRIVATE spide_test_support PkgConfig::lzf)
target_compile_options(fuzz_targets PRIVATE -O0)
add_subdirectory(cluster)
