# A project of its own, which tools/fuzz/run builds with Clang: only the readers, under the sanitizers.
cmake_minimum_required(VERSION 3.22)
project(spide_fuzz LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 20)
set(root ${CMAKE_CURRENT_SOURCE_DIR}/../..)
include(${root}/cmake/dependencies.cmake)

add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_compile_definitions(_GLIBCXX_ASSERTIONS)

add_executable(spide_io targets.cpp ${root}/src/numerics/parallel.cpp ${root}/src/numerics/memory_limit.cpp
                         ${root}/tests/support/hdf5_tree.cpp
                         ${root}/tests/support/scratch_folder.cpp)
set_target_properties(spide_io PROPERTIES OUTPUT_NAME fuzz)
target_include_directories(spide_io PRIVATE ${root}/include ${root}/src ${root}/tests)
target_link_libraries(spide_io PRIVATE fmt::fmt OpenMP::OpenMP_CXX Boost::headers)
target_link_options(spide_io PRIVATE -fsanitize=fuzzer,address,undefined)
add_subdirectory(${root}/src/data data)
add_subdirectory(${root}/src/io io)

# These write what the methods and the simulator made, and would bring them all in.
get_target_property(sources spide_io SOURCES)
list(FILTER sources EXCLUDE REGEX "/src/io/results/|truth_writer")
set_target_properties(spide_io PROPERTIES SOURCES "${sources}")
