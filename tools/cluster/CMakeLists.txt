# For check_mpi: the two MPI programs, linked with the MPI that it installs in this folder. Only the files
# that include mpi.h are compiled again, and the linker prefers these objects to those in the library.
set(other_mpi ${CMAKE_CURRENT_BINARY_DIR}/other_mpi)

function(add_with_other_mpi program)
    set(sources ${ARGN} src/runner/mpi_start.cpp src/runner/world.cpp)
    list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/)
    add_executable(other_${program} EXCLUDE_FROM_ALL ${sources})
    target_include_directories(other_${program} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_include_directories(other_${program} SYSTEM PRIVATE ${other_mpi}/include)
    target_compile_definitions(other_${program} PRIVATE ${MPI_CXX_COMPILE_DEFINITIONS})
    # As a flag, or CMake would warn of every library in that folder that the system has too.
    target_link_libraries(other_${program} PRIVATE -Wl,${other_mpi}/lib/libmpi.so spide_mpi_cli)
    target_link_options(other_${program} PRIVATE LINKER:--as-needed,--allow-shlib-undefined)
    set_target_properties(other_${program} PROPERTIES BUILD_RPATH ${other_mpi}/lib EXPORT_COMPILE_COMMANDS OFF)
endfunction()

add_with_other_mpi(spide_mpi drivers/spide_mpi.cpp)
add_with_other_mpi(spide_stand_in tests/end_to_end/stand_in.cpp tests/end_to_end/stand_in_mpi.cpp)
