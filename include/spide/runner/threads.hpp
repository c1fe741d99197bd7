#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace spide {

/// Where a rank may run.
struct RankPlace {
    std::string host;
    std::vector<std::uint32_t> cpus;           ///< Its affinity mask.
    std::vector<std::uint32_t> launcher_cpus;  ///< The mask of the mpirun that bound it, or else its own.
    std::uint32_t allocated_cpus = 0;          ///< What Slurm has granted on this host; 0 outside Slurm.
    bool bound_by_default = false;             ///< By Open MPI, and this rank sees no request for that.
};

struct ThreadRequest {
    std::optional<std::size_t> exactly;  ///< --threads
    std::optional<std::size_t> at_most;  ///< OMP_NUM_THREADS
};

struct RankThreads {
    std::size_t n_threads = 1;
    bool unbind = false;  ///< Whether it should widen its mask to its launcher's.
};

struct ThreadPlan {
    std::vector<RankThreads> ranks;
    std::vector<std::string> notices;  ///< Of idle or oversubscribed cores, each with its remedy.
};

/// Shares each CPU's worth of work among the ranks of its host that may run on it; every rank gets at
/// least one thread. An exact request that Open MPI's default binding leaves no room for lifts the binding.
[[nodiscard]] ThreadPlan plan_threads(std::span<const RankPlace> places, const ThreadRequest& request);

}  // namespace spide
