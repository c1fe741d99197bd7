#pragma once

#include <cstddef>
#include <optional>

#include "spide/runner/threads.hpp"

/// What this process can learn from, and ask of, the system that started it.
namespace spide::process {

/// Whether an MPI launcher started it.
[[nodiscard]] bool has_launcher();

/// Whether the launcher says that it started others with it, whatever MPI makes of them.
[[nodiscard]] bool is_one_of_several();

/// Seconds since the program began.
[[nodiscard]] double uptime();

[[nodiscard]] RankPlace place();

/// Widens the calling thread's mask, and that of the threads it starts, to the launcher's.
void unbind();

/// The value of OMP_NUM_THREADS.
[[nodiscard]] std::optional<std::size_t> thread_limit();

/// Whether standard error ends up on a terminal, directly or through mpirun.
[[nodiscard]] bool reports_to_terminal();

/// From now on SIGUSR1 sets stop_requested(), and a file that grows past its limit is an error of the write.
void handle_signals();
[[nodiscard]] bool stop_requested();
void request_stop();

}  // namespace spide::process
