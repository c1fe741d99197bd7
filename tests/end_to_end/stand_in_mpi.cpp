// Makes the stand-in's MPI one without threads where STAND_IN_MPI_THREAD_SINGLE is set, through the
// standard's profiling interface.

#include <mpi.h>

#include <cstdlib>

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
    const int result = PMPI_Init_thread(argc, argv, required, provided);
    if (std::getenv("STAND_IN_MPI_THREAD_SINGLE") != nullptr) *provided = MPI_THREAD_SINGLE;
    return result;
}
