#include "runner/process.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

#include "runner/binding_request.hpp"
#include "spawn/affinity.hpp"
#include "spawn/host_name.hpp"

namespace spide::process {
namespace {

const auto program_start = std::chrono::steady_clock::now();

std::atomic<bool> stop_flag{false};

/// Of PMIx, of PMI, and of PMI over a port.
constexpr std::array rank_variables{"PMIX_RANK", "PMI_RANK", "PMI_ID"};

/// The first that is set counts: the daemons of an mpirun may themselves be the tasks of a Slurm step.
/// MPICH's port mode gives only the ranks on this host.
constexpr std::array size_variables{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MPI_LOCALNRANKS",
                                    "SLURM_STEP_NUM_TASKS"};

bool is_set(const char* variable) {
    return std::getenv(variable) != nullptr;
}

/// 0 if the variable does not start with a positive number.
std::uint32_t number_in(const char* variable) {
    const char* text = std::getenv(variable);
    return text == nullptr ? 0 : static_cast<std::uint32_t>(std::clamp(std::atol(text), 0L, 1L << 20));
}

/// Only Open MPI's mpirun sets this; its daemon on each host is the parent of the ranks there.
bool started_by_mpirun() {
    return is_set("OMPI_COMM_WORLD_SIZE");
}

/// Open MPI 5 tells a rank nothing of how its binding came about, so this reads what mpirun was told.
bool sees_binding_request() {
    const auto launcher = fmt::format("/proc/{}/", ::getppid());
    for (const auto& path : {launcher + "cmdline", launcher + "environ", std::string("/proc/self/environ")}) {
        std::ifstream file(path);
        for (std::string word; std::getline(file, word, '\0');) {
            if (is_binding_request(word)) return true;
        }
    }
    return false;
}

}  // namespace

bool has_launcher() {
    return started_by_mpirun() || std::ranges::any_of(rank_variables, is_set) || is_one_of_several();
}

bool is_one_of_several() {
    if (std::ranges::any_of(rank_variables, [](const char* name) { return number_in(name) > 0; }))
        return true;
    const auto* size = std::ranges::find_if(size_variables, is_set);
    return size != size_variables.end() && number_in(*size) > 1;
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
            .bound_by_default = started_by_mpirun() && !sees_binding_request() && omp_get_num_places() == 0};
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
