#pragma once

#include <sys/types.h>

#include <cstdint>
#include <set>

namespace spide::spawn {

using Cpus = std::set<std::uint32_t>;

/// The mask of a process, or with 0 of the calling thread. Empty if it cannot be read.
[[nodiscard]] Cpus affinity_of(pid_t pid);

/// Those of the calling thread and of its OpenMP team.
[[nodiscard]] Cpus own_cpus();

/// Sets the calling thread's mask. If that fails threads share fewer cores, which changes no result.
void bind_to(const Cpus& cpus);

}  // namespace spide::spawn
