#pragma once

namespace spide {

/// Starts MPI for use by the calling thread, unless no launcher started this process. Returns whether it
/// did; the caller then owes MPI_Finalize.
///
/// Throws InputError, with MPI finalised, if MPI has left this process on its own although the launcher
/// started several, or if it does not allow a process other threads.
[[nodiscard]] bool start_mpi();

}  // namespace spide
