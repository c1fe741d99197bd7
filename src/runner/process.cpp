#include "runner/process.hpp"

#include <fmt/core.h>
#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <thread>

namespace spide::process {
namespace {

const auto program_start = std::chrono::steady_clock::now();

std::atomic<bool> stop_flag{false};

bool is_set(const char* variable) {
    return std::getenv(variable) != nullptr;
}

/// 0 if the variable does not start with a positive number.
std::uint32_t number_in(const char* variable) {
    const char* text = std::getenv(variable);
    return text == nullptr ? 0 : static_cast<std::uint32_t>(std::clamp(std::atol(text), 0L, 1L << 20));
}

/// Only mpirun sets this; its daemon on each host is the parent of the ranks there.
bool started_by_mpirun() {
    return is_set("OMPI_COMM_WORLD_SIZE");
}

/// Room for the 8,192 CPUs that Linux can be built for.
using CpuSet = std::array<cpu_set_t, 8192 / CPU_SETSIZE>;

std::set<std::uint32_t> affinity_of(pid_t pid) {
    CpuSet mask{};
    std::set<std::uint32_t> cpus;
    if (::sched_getaffinity(pid, sizeof mask, mask.data()) != 0) return cpus;
    for (std::uint32_t cpu = 0; cpu < 8 * sizeof mask; ++cpu) {
        if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.insert(cpu);
    }
    return cpus;
}

std::set<std::uint32_t> own_cpus() {
    auto cpus = affinity_of(0);
    // Under OMP_PROC_BIND, OpenMP has already narrowed this thread to the first of its places.
    for (int place = 0; place < omp_get_num_places(); ++place) {
        std::vector<int> ids(static_cast<std::size_t>(omp_get_place_num_procs(place)));
        omp_get_place_proc_ids(place, ids.data());
        cpus.insert(ids.begin(), ids.end());
    }
    return cpus;
}

}  // namespace

bool has_launcher() {
    // A step of several tasks with no process manager is a mistake, which MPI_Init explains.
    return started_by_mpirun() || is_set("PMIX_RANK") || is_set("PMI_RANK") ||
           number_in("SLURM_STEP_NUM_TASKS") > 1;
}

double uptime() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - program_start).count();
}

RankPlace place() {
    std::array<char, 256> host{};
    ::gethostname(host.data(), host.size() - 1);
    const auto cpus = own_cpus();
    auto offered = cpus;
    if (started_by_mpirun()) offered.merge(affinity_of(::getppid()));
    return {.host = host.data(),
            .cpus = {cpus.begin(), cpus.end()},
            .launcher_cpus = {offered.begin(), offered.end()},
            .allocated_cpus = std::min(number_in("SLURM_CPUS_ON_NODE"), std::thread::hardware_concurrency()),
            .bound_by_default = started_by_mpirun() && is_set("OMPI_MCA_orte_bound_at_launch") &&
                                !is_set("OMPI_MCA_hwloc_base_binding_policy") &&
                                !is_set("OMPI_MCA_hwloc_base_cpu_list") &&
                                !is_set("OMPI_MCA_rmaps_base_mapping_policy") && omp_get_num_places() == 0};
}

void unbind() {
    CpuSet mask{};
    // If either call fails the threads share fewer cores, which changes no result.
    if (::sched_getaffinity(::getppid(), sizeof mask, mask.data()) == 0)
        ::sched_setaffinity(0, sizeof mask, mask.data());
}

std::optional<std::size_t> thread_limit() {
    const auto limit = number_in("OMP_NUM_THREADS");
    return limit > 0 ? std::optional<std::size_t>(limit) : std::nullopt;
}

bool reports_to_terminal() {
    if (!started_by_mpirun()) return ::isatty(STDERR_FILENO) != 0;
    std::error_code error;
    const auto target =
        std::filesystem::read_symlink(fmt::format("/proc/{}/fd/2", ::getppid()), error).string();
    return target.starts_with("/dev/pts/") || target.starts_with("/dev/tty");
}

void handle_signals() {
    std::signal(SIGUSR1, [](int) { request_stop(); });
    std::signal(SIGXFSZ, SIG_IGN);
}

bool stop_requested() {
    return stop_flag;
}

void request_stop() {
    stop_flag = true;
}

}  // namespace spide::process
