find_package(benchmark REQUIRED)

add_executable(benchmark_cohort benchmark_cohort.cpp)
target_link_libraries(benchmark_cohort PRIVATE spide::spide benchmark::benchmark)

add_subdirectory(published)

add_executable(write_schema write_schema.cpp)
target_link_libraries(write_schema PRIVATE spide::spide)

add_executable(simulate_queue simulate_queue.cpp)
target_link_libraries(simulate_queue PRIVATE spide_cli)
