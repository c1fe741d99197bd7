cmake_minimum_required(VERSION 3.22)
project(spide VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A runner for simulation studies of spatial omics methods")

option(SPIDE_BUILD_TESTS "Build the tests and the benchmarks" ON)
option(SPIDE_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/dependencies.cmake)

add_compile_options(-Wall -Wextra -Wconversion $<$<BOOL:${SPIDE_WERROR}>:-Werror>)

add_library(spide_lib)
add_library(spide::spide ALIAS spide_lib)
set_target_properties(spide_lib PROPERTIES OUTPUT_NAME spide EXPORT_NAME spide)
target_compile_features(spide_lib PUBLIC cxx_std_20)
target_include_directories(spide_lib PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src)
# BUILD_INTERFACE marks a library of headers alone, which users of the installed package need not have.
target_link_libraries(spide_lib PUBLIC fmt::fmt PRIVATE OpenMP::OpenMP_CXX $<BUILD_INTERFACE:Boost::headers>
                      $<BUILD_INTERFACE:Eigen3::Eigen> hwy::hwy)
# Results must not depend on the CPU. So the compiler may not fuse a multiply with an add on its own,
# and Eigen may not choose its blocking, and with it the order of its sums, from the cache sizes.
target_compile_options(spide_lib PRIVATE -ffp-contract=off -fno-math-errno)
target_compile_definitions(spide_lib PRIVATE EIGEN_NO_CPUID EIGEN_DONT_PARALLELIZE)
# Highway's x86 targets are its lowest 15 bits, and each release has more of them. Two are enough.
target_compile_definitions(spide_lib PRIVATE "HWY_DISABLED_TARGETS=(0x7FFF&~(HWY_AVX2|HWY_AVX3))")

foreach(area numerics stats data io niche simulate model analysis segment spawn study store runner report)
    add_subdirectory(src/${area})
endforeach()
add_subdirectory(drivers)

include(cmake/install.cmake)
include(cmake/packages.cmake)

if(SPIDE_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(tools)
endif()
