# A project of its own, which tools/fuzz/run builds with Clang: only the readers, under the sanitizers.
cmake_minimum_required(VERSION 3.22)
project(spide_fuzz LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 20)
set(root ${CMAKE_CURRENT_SOURCE_DIR}/../..)
include(${root}/cmake/dependencies.cmake)

add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
include_directories(${root}/include ${root}/src ${root}/tests)

# Of the core, only what the readers call, with one SIMD target.
add_library(spide_core STATIC ${root}/src/numerics/memory_limit.cpp ${root}/src/numerics/parallel.cpp
                              ${root}/src/stats/summary.cpp)
target_compile_definitions(spide_core PRIVATE HWY_COMPILE_ONLY_STATIC)
target_link_libraries(spide_core PUBLIC fmt::fmt OpenMP::OpenMP_CXX Boost::headers hwy::hwy)
add_subdirectory(${root}/src/data data)
add_subdirectory(${root}/src/spectra spectra)

add_library(spide_io STATIC)
target_link_libraries(spide_io PUBLIC spide_core HDF5::HDF5 OpenSSL::Crypto pugixml::pugixml ZLIB::ZLIB
                      PkgConfig::lzf PkgConfig::utf8proc PkgConfig::xxhash Threads::Threads rt)
add_subdirectory(${root}/src/io io)
# These write what the methods and the simulator made, and would bring them all in.
get_target_property(sources spide_io SOURCES)
list(FILTER sources EXCLUDE REGEX "/src/io/results/|truth_writer")
set_target_properties(spide_io PROPERTIES SOURCES "${sources}" UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)

add_executable(fuzz targets.cpp ${root}/tests/support/hdf5_tree.cpp ${root}/tests/support/scratch_folder.cpp)
target_link_libraries(fuzz PRIVATE spide_io)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer,address,undefined)
