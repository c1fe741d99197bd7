#include "shared_fit.hpp"

#include <fmt/format.h>

#include "fit.hpp"
#include "fit_arguments.hpp"
#include "version.hpp"
#include "work/bytes.hpp"

namespace spide::cli {
namespace {

/// Tells a fit's briefing from a study's.
constexpr std::string_view fit_tag = "spide_mpi fit\n";

struct FitBriefing {
    std::string cohort_folder;
    std::string results_folder;
    std::vector<std::string> words;

    static void fields(auto& self, auto& visit) {
        visit(self.cohort_folder, self.results_folder, self.words);
    }
};

}  // namespace

ExitCode lead_fit(Arguments arguments, Crew& crew) {
    RunOptions options;
    options.simd = requested_simd_target();
    options.provenance.version = version;
    Runner runner(crew, std::move(options));
    const auto run = [&](const Workload& workload) { return runner.run_unstored(workload, workload.jobs()); };
    const auto briefing = [&](const std::filesystem::path& cohort, const std::filesystem::path& results) {
        return std::string{fit_tag} +
               encode(FitBriefing{cohort, results, {arguments.begin(), arguments.end()}});
    };
    try {
        return run_fit(arguments, {runner.n_ranks(), run, briefing});
    } catch (const FitStopped& stop) {
        fmt::print(stderr, "{}\n", stop.what());
        return ExitCode::stopped;
    }
}

JobFunction join_fit(std::string_view briefing) {
    if (!briefing.starts_with(fit_tag)) return {};
    const auto [cohort_folder, results_folder, words] = decode<FitBriefing>(briefing.substr(fit_tag.size()));
    const FitArguments parsed = parse_fit(words);
    return fit_job_function(
        cohort_folder, results_folder, [&](const Cohort& cohort) { return parsed.procedure_for(cohort); },
        parsed.analysis, parsed.check.n_permutations);
}

}  // namespace spide::cli
