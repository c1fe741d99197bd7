set(version_source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(spide_version BYPRODUCTS ${version_source}
                  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
                          -DOUTPUT=${version_source} -P ${PROJECT_SOURCE_DIR}/cmake/write_version.cmake)

add_compile_options(${lightly_optimised})

add_library(spide_cli STATIC cohort_arguments.cpp command_line.cpp fit.cpp fit_arguments.cpp fit_outputs.cpp
                             output_set.cpp outputs.cpp progress.cpp report_file.cpp termination_guard.cpp ${version_source})
# output_set.cpp shares the store's lease, which is not public.
target_include_directories(spide_cli PRIVATE ${PROJECT_SOURCE_DIR}/src)
add_dependencies(spide_cli spide_version)
target_include_directories(spide_cli PUBLIC .)
target_link_libraries(spide_cli PUBLIC spide::report Boost::program_options)

# As a generator expression, so that a multi-configuration generator adds no subfolder.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)

add_executable(spide
    spide.cpp
    status.cpp export.cpp report.cpp merge.cpp stored_scenario.cpp
)
target_sources(spide PRIVATE
    compare.cpp segment.cpp simulate.cpp simulate_image.cpp)
target_sources(spide PRIVATE plan.cpp)
target_link_libraries(spide PRIVATE spide_cli)

# All of spide_mpi but its main, which tests and benchmarks replace.
add_library(spide_mpi_cli STATIC run_study.cpp shared_fit.cpp study_arguments.cpp study_main.cpp)
target_include_directories(spide_mpi_cli PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(spide_mpi_cli PUBLIC spide_cli spide::runner)

add_executable(spide_mpi spide_mpi.cpp)
target_link_libraries(spide_mpi PRIVATE spide_mpi_cli)

foreach(target spide_cli spide spide_mpi_cli)
    spide_compile_by_area(${target})
endforeach()
