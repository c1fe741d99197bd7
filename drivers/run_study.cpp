#include "run_study.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <ctime>

#include "outputs.hpp"
#include "report_file.hpp"
#include "spide/error.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/report/study_page.hpp"
#include "spide/store/job_counts.hpp"
#include "spide/study/history.hpp"
#include "spide/study/repeat_check.hpp"
#include "spide/work/duration_text.hpp"

namespace spide::cli {
namespace {

constexpr std::size_t max_failures_shown = 10;
constexpr std::string_view stopped_early = "Stopped early. Run the same command again to resume.";

/// What cannot be shown, as on a full disk, is no reason to stop.
void tell(std::string_view text) {
    if (!text.empty()) std::fputs(fmt::format("{}\n", text).c_str(), stderr);
}

std::string erratic_text(const RepeatFindings& findings) {
    return fmt::format(
        "the {} gives another result each time that a job is repeated, so a resume cannot tell whether "
        "it "
        "has changed. Seed it with {{seed}}; or give an arm \"repeatable\": false, and list what it imports "
        "in "
        "\"files\".",
        fmt::join(findings.erratic, " and the "));
}

/// One run of a study on its store. Users' commands are checked before it, and again after it, since one may
/// be edited at any time.
class StoreRun {
public:
    StoreRun(const Study& study, const StudyArguments& arguments, Crew& crew)
        : arguments_(arguments),
          runner_(crew, arguments.options),
          store_(arguments.store),
          study_(study_for_store(study, store_.contents(), arguments)) {}

    ExitCode run() {
        const auto start = static_cast<double>(std::time(nullptr));
        const RepeatFindings before = check_commands(0);
        if (!before.erratic.empty())
            throw InputError(fmt::format("{}: {}", arguments_.scenario, erratic_text(before)));
        if (!before.finished) {
            tell(stopped_early);
            return ExitCode::stopped;
        }
        refuse_unfit_results();
        hold(study_, store_.edit());
        runner_.run(keeping_triplets(), jobs(), store_, arguments_.store.string());
        if (!count_jobs(study_, jobs(), store_.contents()).missing.empty()) return conclude(false);

        const RepeatFindings after = check_commands(start);
        if (!after.erratic.empty()) tell("Note: " + erratic_text(after));
        if (!after.changed.empty()) {
            hold(study_, store_.edit());
            store_.save(study_.tables(store_.contents().records));
        }
        return conclude(after.finished && add_missing_triplets());
    }

private:
    [[nodiscard]] std::vector<Job> jobs() const { return jobs_to_run(study_, arguments_.shard); }

    /// A result that was fit for one scenario may not be so for the next.
    void refuse_unfit_results() const {
        const Records& records = store_.contents().records;
        for (const Job& job : study_.jobs()) {
            if (!study_.runs_command(job) || !store_.contents().has_result(job.id)) continue;
            if (const auto objection = study_.objection(job, records.at(job.id), records))
                throw InputError(
                    fmt::format("{}: in {}, {}", arguments_.scenario, study_.label(job), *objection));
        }
    }

    [[nodiscard]] Study keeping_triplets() const {
        JobSite site = study_.site();
        if (!arguments_.triplets.empty()) site.triplets = std::filesystem::absolute(arguments_.triplets);
        return study_.at(site);
    }

    /// Removes the files of repeated jobs that did not give their stored result.
    void refuse_other_triplets(const Study& study, const Records& repeated) const {
        const auto bits = [](const Record& record) {
            std::vector<std::uint32_t> all;
            for (const auto& [name, values] : record.arrays)
                std::ranges::transform(values, std::back_inserter(all),
                                       [](float value) { return std::bit_cast<std::uint32_t>(value); });
            return all;
        };
        std::vector<JobId> others;
        for (const auto& [job, record] : repeated) {
            if (record.error || bits(record) == bits(store_.contents().records.at(job))) continue;
            std::filesystem::remove(study.site().triplets_of(job));
            others.push_back(job);
        }
        if (others.empty()) return;
        throw std::runtime_error(fmt::format(
            "{} finished jobs, such as {}, now give another result, so their triplets cannot be had. Run the "
            "study with --triplets from the start, in a new --store.",
            others.size(), study.label(study.job(others.front()))));
    }

    /// For the jobs that earlier runs finished. Returns false if it was stopped.
    bool add_missing_triplets() {
        if (arguments_.triplets.empty()) return true;
        const Study study = keeping_triplets();
        std::vector<Job> lacking = jobs();
        const auto keep_lacking = [&] {
            std::erase_if(lacking, [&](const Job& job) {
                return !store_.contents().has_result(job.id) || study.data_set(job).domain != "cohort" ||
                       std::filesystem::exists(study.site().triplets_of(job.id));
            });
        };
        keep_lacking();
        if (lacking.empty()) return true;
        const Records repeated = runner_.repeat(study, lacking, "to write their triplets");
        refuse_other_triplets(study, repeated);
        if (repeated.size() < lacking.size()) return false;
        keep_lacking();
        if (lacking.empty()) return true;
        throw std::runtime_error(
            fmt::format("the results are saved, but {} lacks the triplets of {} jobs: {}",
                        arguments_.triplets, lacking.size(),
                        repeated.at(lacking.front().id)
                            .error.value_or("give --triplets a folder that all ranks share.")));
    }

    /// Moves on to the next edition of each command that has changed.
    RepeatFindings check_commands(double since) {
        const Repeat repeat = [&](std::span<const Job> jobs) {
            return runner_.repeat(study_, jobs, "to see whether a command has changed");
        };
        RepeatFindings findings =
            repeat_commands(study_, store_.contents().records, repeat, {runner_.n_ranks(), since});
        for (const std::string& name : findings.changed) {
            tell(
                fmt::format("The {} no longer gives the results in the store, so all its jobs run again. The "
                            "old results stay, outside the tables.",
                            name));
        }
        if (findings.changed.empty()) return findings;
        study_ = study_.revised(0, findings.editions);
        // Jobs on a changed generator's data said nothing of their method.
        RepeatFindings further = check_commands(since);
        further.changed.insert(further.changed.end(), findings.changed.begin(), findings.changed.end());
        return further;
    }

    [[nodiscard]] ExitCode conclude(bool checked) const {
        const StoreContents& contents = store_.contents();
        const JobCounts counts = count_jobs(study_, jobs(), contents);
        tell(note_of_other_results(study_, contents));
        tell(fmt::format("{}: {}, after {} ({} of it saving)", arguments_.store.string(), counts.summary(),
                         duration_text(Runner::seconds()), duration_text(runner_.saving_seconds())));
        auto code = ExitCode::done;
        if (!counts.failed.empty()) {
            tell(
                fmt::format("Failed:\n{}A resume tries them again, and --replay JOB runs one for a debugger.",
                            explain_jobs(study_, counts.failed, contents, max_failures_shown)));
            code = ExitCode::failed;
        }
        if (!counts.missing.empty() || !checked) {
            tell(stopped_early);
            code = ExitCode::stopped;
        }
        if (arguments_.shard.count == 1 && count_jobs(study_, contents).missing.empty())
            std::fputs(report::study_findings(study_, contents).c_str(), stdout);
        std::fputs(study_.headline(contents.records).c_str(), stdout);
        std::fflush(stdout);
        if (arguments_.shard.count == 1) tell(study_.precision_summary(contents.records));
        return code;
    }

    const StudyArguments& arguments_;
    Runner runner_;
    StoreWriter store_;
    Study study_;
};

/// The results are safe in the store by now, so nothing that goes wrong here changes how the run ends.
void report_study(const std::filesystem::path& store) {
    std::fflush(stdout);
    try {
        set_thread_count(1);
        const auto path = std::filesystem::absolute(report_beside(store));
        write_report(read_store(store), store, path, false);
        fmt::print("Report: {}\n", path.string());
    } catch (const std::exception& error) {
        tell(fmt::format("The results are saved, but spide report {} wrote no report: {}", store.string(),
                         error.what()));
    }
}

}  // namespace

Study study_for_store(const Study& study, const StoreContents& store, const StudyArguments& arguments) {
    if (arguments.store_is_default && is_stranger(study, store)) {
        const std::string& file = store.scenario().file;
        throw InputError(fmt::format(
            "{0} holds another study{1}, which shares no job with {2}. Give this one a store of its own with "
            "--store FILE, or add it to that one with --store {0}.",
            arguments.store.string(), file.empty() ? "" : ", from " + file, arguments.scenario));
    }
    return resumed(study, store);
}

ExitCode run_study(const Study& scenario, const StudyArguments& arguments, Crew& crew) {
    if (!arguments.triplets.empty()) create_output_folder(arguments.triplets);
    const ExitCode code = StoreRun(scenario, arguments, crew).run();
    // A run that was stopped may be killed at any moment, and a shard is not yet a study.
    if (code != ExitCode::stopped && arguments.shard.count == 1) report_study(arguments.store);
    return code;
}

}  // namespace spide::cli
