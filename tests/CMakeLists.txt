find_package(GTest REQUIRED)

# Tests check the library's numbers, not their own speed, and compile twice as fast this way.
add_compile_options($<IF:$<CONFIG:Debug>,-O0,-O1>)

add_subdirectory(support)

# One program for each area, and one CTest entry for each of its tests. They run in the source root.
function(spide_add_tests area)
    add_executable(test_${area} ${ARGN})
    target_link_libraries(test_${area} PRIVATE spide_test_support GTest::gtest_main)
    target_precompile_headers(test_${area} PRIVATE ${common_headers} <gtest/gtest.h>)
    gtest_discover_tests(test_${area} TEST_PREFIX ${area}. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES TIMEOUT 240)
    set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${PROJECT_SOURCE_DIR}/tests/damaged_hdf5.cmake)
endfunction()
include(GoogleTest)

foreach(area numerics stats linear data spectra io niche simulate model analysis pilot segment compare spawn study store
             sharing runner report end_to_end)
    add_subdirectory(${area})
endforeach()
