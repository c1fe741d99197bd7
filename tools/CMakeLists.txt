find_package(benchmark REQUIRED)

add_executable(benchmark_cohort benchmark_cohort.cpp)
target_link_libraries(benchmark_cohort PRIVATE spide::spide benchmark::benchmark)
