#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "spide/analysis/calibration.hpp"
#include "spide/work/workload.hpp"

/// A fit and its check as jobs: one for each index type and each null data set. Each leaves a file in a
/// folder that all processes see, so the jobs can run on any rank, and a run that was killed can go on from
/// them.
namespace spide {

/// Other processes that can take jobs.
struct FitCrew {
    std::size_t n_ranks = 1;
    /// Runs all of a workload's jobs. The records of some are missing if it was told to stop.
    std::function<Records(const Workload&)> run = {};
    /// Makes their briefing from the folders of the cohort and of the results.
    std::function<std::string(const std::filesystem::path&, const std::filesystem::path&)> briefing = {};
};

/// The crew was told to stop before its jobs had ended.
struct FitStopped : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct FitFolderOptions {
    std::filesystem::path folder;   ///< Outlasts the process, until FitFolder::finish.
    std::filesystem::path scratch;  ///< Exists, and need not outlast it.
    /// All that decides the results, but for the cohort. What a run with another left is removed.
    std::string identity;
    /// A process on its own saves nothing of a fit's first so many seconds, which are quickly repeated.
    double quiet_seconds = 5;
    FitCrew crew = {};
    bool force = false;  ///< Whether outputs that were noted for another cohort may be replaced.
};

class FitFolder {
public:
    /// The cohort must outlive it, and have its known_densities. Throws InputError, and removes nothing, if
    /// a run of this identity noted outputs for another cohort.
    FitFolder(const Cohort& cohort, FitFolderOptions options);
    FitFolder(const FitFolder&) = delete;
    FitFolder& operator=(const FitFolder&) = delete;
    ~FitFolder();

    /// For FitOptions::parts and CheckOptions::keeper.
    [[nodiscard]] PartKeeper* parts();
    [[nodiscard]] NullKeeper* nulls();

    /// Notes that the files of the fit are about to be written, and that the run goes on after them.
    void note_outputs();
    /// Whether a run of this identity has noted that, and did not finish. Its files are then its own to
    /// replace.
    [[nodiscard]] static bool has_outputs(const std::filesystem::path& folder, std::string_view identity);
    /// Removes the folder.
    void finish();

private:
    class Keeper;
    std::unique_ptr<Keeper> keeper_;
};

/// Gives the procedure for a cohort.
using ProcedureMaker = std::function<Procedure(const Cohort&)>;

/// Readies a process for the jobs of a FitCrew. Throws InputError if it cannot see the folders.
[[nodiscard]] JobFunction fit_job_function(const std::filesystem::path& cohort_folder,
                                           const std::filesystem::path& results_folder,
                                           const ProcedureMaker& procedure_for,
                                           const AnalysisOptions& analysis, std::size_t n_permutations);

}  // namespace spide
