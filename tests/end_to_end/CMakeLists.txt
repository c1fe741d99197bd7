add_executable(spide_stand_in stand_in.cpp)
target_link_libraries(spide_stand_in PRIVATE spide_mpi_cli)

spide_add_tests(end_to_end child.cpp tiny_study.cpp cohort_commands_test.cpp fault_test.cpp report_test.cpp run_test.cpp)
target_compile_definitions(test_end_to_end PRIVATE MPIEXEC_PROGRAM="${MPIEXEC_EXECUTABLE}"
    SPIDE_PROGRAM="$<TARGET_FILE:spide>" SPIDE_MPI_PROGRAM="$<TARGET_FILE:spide_mpi>"
    STAND_IN_PROGRAM="$<TARGET_FILE:spide_stand_in>")
add_dependencies(test_end_to_end spide spide_mpi spide_stand_in)

add_test(NAME end_to_end.Setup COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/setup_test.sh
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
target_sources(test_end_to_end PRIVATE compare_test.cpp segment_test.cpp)
target_sources(test_end_to_end PRIVATE changed_methods_test.cpp history_test.cpp own_methods_test.cpp
                                       sources_test.cpp stuck_test.cpp)
target_sources(test_end_to_end PRIVATE input_formats_test.cpp)
target_sources(test_end_to_end PRIVATE designs_test.cpp help_test.cpp)
target_link_libraries(test_end_to_end PRIVATE spide_mpi_cli)

add_test(NAME end_to_end.Install
         COMMAND ${CMAKE_COMMAND} -E env CXX=${CMAKE_CXX_COMPILER} CXXFLAGS=${CMAKE_CXX_FLAGS}
                 CMAKE_GENERATOR=${CMAKE_GENERATOR}
                 ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})

add_library(spide_rename_fault MODULE rename_fault.cpp)
add_dependencies(test_end_to_end spide_rename_fault)
target_sources(test_end_to_end PRIVATE outputs_test.cpp)
target_compile_definitions(test_end_to_end PRIVATE RENAME_FAULT_LIBRARY="$<TARGET_FILE:spide_rename_fault>")

add_test(NAME end_to_end.Skips COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/skips_test.sh
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME end_to_end.JobScripts COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/jobs_test.sh)
target_sources(test_end_to_end PRIVATE launcher_test.cpp plan_test.cpp precision_test.cpp shared_fit_test.cpp)
target_sources(spide_stand_in PRIVATE stand_in_mpi.cpp)
target_link_libraries(spide_stand_in PRIVATE MPI::MPI_CXX)

file(GLOB guides CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/guides/*.md)
foreach(guide IN LISTS guides)
    cmake_path(GET guide STEM name)
    add_test(NAME end_to_end.Guide.${name}
             COMMAND ${PROJECT_SOURCE_DIR}/tools/run_guide.py ${guide} $<TARGET_FILE_DIR:spide>)
    set_tests_properties(end_to_end.Guide.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 240)
endforeach()
