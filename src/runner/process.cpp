#include "runner/process.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "spawn/affinity.hpp"
#include "spawn/host_name.hpp"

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
    const auto cpus = spawn::own_cpus();
    auto offered = cpus;
    if (started_by_mpirun()) offered.merge(spawn::affinity_of(::getppid()));
    return {.host = spawn::host_name(),
            .cpus = {cpus.begin(), cpus.end()},
            .launcher_cpus = {offered.begin(), offered.end()},
            .allocated_cpus = std::min(number_in("SLURM_CPUS_ON_NODE"), std::thread::hardware_concurrency()),
            .bound_by_default = started_by_mpirun() && is_set("OMPI_MCA_orte_bound_at_launch") &&
                                !is_set("OMPI_MCA_hwloc_base_binding_policy") &&
                                !is_set("OMPI_MCA_hwloc_base_cpu_list") &&
                                !is_set("OMPI_MCA_rmaps_base_mapping_policy") && omp_get_num_places() == 0};
}

void unbind() {
    spawn::bind_to(spawn::affinity_of(::getppid()));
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
