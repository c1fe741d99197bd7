cmake_minimum_required(VERSION 3.22)
project(spide VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "A runner for simulation studies of spatial omics methods")

option(SPIDE_BUILD_TESTS "Build the tests and the benchmarks" ON)
option(SPIDE_UNITY_BUILD "Compile each area as one file: quicker at first, slower after an edit" ON)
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

include(cmake/compile_time.cmake)
include(cmake/libraries.cmake)
foreach(area numerics stats linear data spectra niche simulate model segment analysis pilot io compare spawn work store
             sharing runner study report)
    add_subdirectory(src/${area})
endforeach()
foreach(library IN LISTS spide_libraries)
    spide_compile_by_area(${library})
endforeach()
add_subdirectory(drivers)

include(cmake/install.cmake)
include(cmake/packages.cmake)

if(SPIDE_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(tools)
endif()
