#include "spawn/affinity.hpp"

#include <omp.h>
#include <sched.h>

#include <array>
#include <vector>

namespace spide::spawn {
namespace {

/// Room for the 8,192 CPUs that Linux can be built for.
using CpuSet = std::array<cpu_set_t, 8192 / CPU_SETSIZE>;

}  // namespace

Cpus affinity_of(pid_t pid) {
    CpuSet mask{};
    Cpus cpus;
    if (::sched_getaffinity(pid, sizeof mask, mask.data()) != 0) return cpus;
    for (std::uint32_t cpu = 0; cpu < 8 * sizeof mask; ++cpu) {
        if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.insert(cpu);
    }
    return cpus;
}

Cpus own_cpus() {
    auto cpus = affinity_of(0);
    // Under OMP_PROC_BIND, OpenMP has already narrowed this thread to the first of its places.
    for (int place = 0; place < omp_get_num_places(); ++place) {
        std::vector<int> ids(static_cast<std::size_t>(omp_get_place_num_procs(place)));
        omp_get_place_proc_ids(place, ids.data());
        cpus.insert(ids.begin(), ids.end());
    }
    return cpus;
}

void bind_to(const Cpus& cpus) {
    CpuSet mask{};
    for (const std::uint32_t cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
    ::sched_setaffinity(0, sizeof mask, mask.data());
}

}  // namespace spide::spawn
