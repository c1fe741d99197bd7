#include "runner/mpi_start.hpp"

#include <fmt/format.h>
#include <mpi.h>

#include <array>
#include <optional>
#include <string>

#include "runner/process.hpp"
#include "spide/error.hpp"

namespace spide {
namespace {

/// Jobs run on other threads, but only the main one calls MPI.
constexpr int thread_level = MPI_THREAD_FUNNELED;

/// Such as "Open MPI v5.0.8".
std::string library_name() {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
    int length = 0;
    MPI_Get_library_version(text.data(), &length);
    std::string name;
    for (const char letter : text) {
        if (letter == ',' || letter == '\n' || letter == '\0') break;
        const bool is_blank = letter == ' ' || letter == '\t';
        if (!is_blank || !name.ends_with(' ')) name += is_blank ? ' ' : letter;
    }
    return name;
}

std::optional<std::string> fault_of_start(int provided_level) {
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size == 1 && process::is_one_of_several()) {
        return fmt::format(
            "the launcher started several processes, but this program's MPI ({}) could not join them, so "
            "each "
            "would run the whole study alone. Use the mpirun of that MPI, or give srun a type that it "
            "supports: --mpi=pmix for Open MPI, --mpi=pmi2 for MPICH (SLURM_MPI_TYPE for the job scripts).",
            library_name());
    }
    if (provided_level < thread_level) {
        return fmt::format(
            "this program's MPI ({}) allows no threads beside the one that calls it, and a rank needs them. "
            "Build with an MPI that provides MPI_THREAD_FUNNELED, or run one rank with no launcher.",
            library_name());
    }
    return std::nullopt;
}

}  // namespace

bool start_mpi() {
    if (!process::has_launcher()) return false;
    int provided_level = MPI_THREAD_SINGLE;
    MPI_Init_thread(nullptr, nullptr, thread_level, &provided_level);
    if (const auto fault = fault_of_start(provided_level)) {
        MPI_Finalize();
        throw InputError(*fault);
    }
    return true;
}

}  // namespace spide
