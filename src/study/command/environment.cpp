#include "study/command/environment.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace spide::study {

std::vector<std::string> command_environment(std::vector<std::string> own, std::size_t n_threads,
                                             const std::filesystem::path& directory,
                                             const std::filesystem::path& temporary) {
    std::vector<std::string> set{"PWD=" + directory.string(), "TMPDIR=" + temporary.string()};
    // MC_CORES is the default of R's mclapply.
    for (const char* name : {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS",
                             "NUMBA_NUM_THREADS", "JULIA_NUM_THREADS", "MC_CORES"}) {
        set.push_back(fmt::format("{}={}", name, n_threads));
    }

    std::vector<std::string> dropped{"OMPI_", "ORTE_",     "PRTE_",  "PMIX_",   "PMI_", "HYDRA_",
                                     "HYDI_", "MPI_LOCAL", "SLURM_", "SLURMD_", "SRUN_"};
    for (const std::string& variable : set) dropped.push_back(variable.substr(0, variable.find('=') + 1));
    std::erase_if(own, [&](const std::string& variable) {
        return std::ranges::any_of(dropped,
                                   [&](const std::string& start) { return variable.starts_with(start); });
    });
    own.insert(own.end(), set.begin(), set.end());
    return own;
}

}  // namespace spide::study
