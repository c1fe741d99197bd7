#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spide/simulate/cohort.hpp"
#include "spide/store/contents.hpp"
#include "spide/study/job_site.hpp"
#include "spide/work/workload.hpp"

namespace spide {

/// A longer scenario is refused, so a reader of files need not read past one byte more.
inline constexpr std::size_t max_scenario_bytes = std::size_t{1} << 20;

/// Which jobs run now. It never narrows the tables.
struct Selection {
    /// Fewer than the scenario's picks the first; more raises the scenario's number.
    std::optional<std::size_t> replicates;
    std::vector<std::string> families;  ///< Empty means all.
    std::vector<std::string> arms;      ///< Empty means all.
};

/// All that is needed to simulate a job's data again.
struct DataSet {
    std::string_view domain;               ///< "cohort", "image" or "ROI mean".
    std::vector<std::string> assignments;  ///< The data parameters, as for `--set`.
    Seed seed;
    std::string source{};  ///< Such as "template pilot.h5ad". Empty for the simulator.
};

/// The jobs of a user's command that should give the same result whenever it is repeated.
struct CommandJobs {
    std::string name;  ///< Such as "arm mine".
    bool is_generator = false;
    /// Its name among the Versions. A command gets a new edition when it has changed through a file that the
    /// scenario does not name.
    std::string edition;
    std::vector<Job> jobs;
};

namespace study {
class Leftovers;
struct Plan;
struct ScenarioFiles;
}  // namespace study

/// A checked scenario and the jobs that it asks for. Immutable, cheap to copy, safe to share between threads.
class Study final : public Workload {
public:
    /// `text` is a scenario, or what resolved() returned; `source` names it in messages.
    /// Given the scenario's absolute `folder`, it reads templates and hashes the files that commands name.
    /// Without, it takes their hashes from the text, opens no file and runs no command. Throws InputError
    /// where the scenario or the selection is wrong. Job ids follow this build's versions, but for those in
    /// `versions`.
    Study(std::string_view text, std::string_view source, const Selection& selection = {},
          const std::string& folder = {}, const Versions& versions = {});
    /// The jobs that a store ran, to read their records by.
    Study(const HeldScenario& held, std::string_view source);
    /// The Briefer of studies. The result can run the same jobs, if this process is of the same build. It
    /// keeps its last job's cohort and shared fit for the next, so it and its copies must run one job at a
    /// time.
    [[nodiscard]] static Study from_briefing(std::string_view bytes);

    /// The same selection of jobs, of a scenario with at least so many replicates. `editions` replace its
    /// own.
    [[nodiscard]] Study revised(std::size_t replicates, const Versions& editions) const;
    /// With targets of precision, the most that a design point may have.
    [[nodiscard]] std::size_t replicates() const;
    /// What its templates hold, and what was left out of them: a sentence each.
    [[nodiscard]] const std::vector<std::string>& notes() const;
    /// Those of its templates.
    [[nodiscard]] const std::vector<std::filesystem::path>& input_files() const;
    /// What a store keeps of it.
    [[nodiscard]] HeldScenario held() const;

    [[nodiscard]] const JobSite& site() const { return site_; }
    /// The same jobs, with another site. One whose command's files have changed since their hashing fails.
    [[nodiscard]] Study at(JobSite site) const;
    /// Throws InputError if this host lacks the program of one of the jobs.
    void check_programs(std::span<const Job> jobs) const;

    /// The scenario as JSON with its defaults filled in. It alone rebuilds the same jobs and tables.
    [[nodiscard]] const std::string& resolved() const;

    /// Every job that the scenario names, selected or not, once each, by replicate and then by task.
    [[nodiscard]] std::span<const Job> jobs() const override;
    [[nodiscard]] Needs needs(std::uint32_t group, const Records& records) const override;
    [[nodiscard]] std::string briefing() const override;
    /// Null if the scenario does not name the job.
    [[nodiscard]] const Job* find(JobId id) const;
    /// Throws std::runtime_error if it does not.
    [[nodiscard]] const Job& job(JobId id) const;
    /// Such as "power: intercept, S=10, replicate 3".
    [[nodiscard]] std::string label(const Job& job) const override;
    [[nodiscard]] JobOrigin origin(const Job& job) const override;
    /// To generated data that differ between arms, repeat between replicates, or have effects in a null
    /// family.
    [[nodiscard]] std::optional<std::string> objection(const Job& job, const Record& result,
                                                       const Records& records) const override;
    [[nodiscard]] double reused_seconds(const Record& result) const override;
    /// The names of the families that use the job.
    [[nodiscard]] std::vector<std::string> families(const Job& job) const;
    [[nodiscard]] DataSet data_set(const Job& job) const;
    /// The data of a job on cohorts, from whatever source. It fails unless they have its record's
    /// `data_digest`.
    [[nodiscard]] SimulatedCohort cohort(const Job& job, std::uint64_t data_digest = 0) const;
    /// As its method or as its generator.
    [[nodiscard]] bool runs_command(const Job& job) const;
    [[nodiscard]] std::vector<CommandJobs> repeatable_commands() const;

    /// Simulates, fits and scores on this thread's OpenMP team. An exception becomes Record::error.
    [[nodiscard]] Record run(const Job& job) const;
    /// The wall seconds that `jobs` would take bundle after bundle with this thread's OpenMP team, from
    /// timing cut-down copies of a sample of them for a few seconds. Jobs that run a command are left out.
    [[nodiscard]] double estimate_seconds(std::span<const Job> jobs) const;

    /// The summary tables. Records that the scenario does not name or need are left out, and so are rows and
    /// tables for which there is no record yet.
    [[nodiscard]] std::vector<Table> tables(const Records& records) const override;
    /// The values that the summaries are made of, one row for each replicate that has ended; wall times are
    /// left out.
    [[nodiscard]] Table replicate_table(const Records& records) const;
    /// A few aligned lines of the main results, each ending in a newline.
    [[nodiscard]] std::string headline(const Records& records) const;
    /// Sentences on which design points have met the targets of precision. Empty if there are no targets.
    [[nodiscard]] std::string precision_summary(const Records& records) const;

private:
    Study(std::string_view text, std::string_view source, Selection selection, study::ScenarioFiles files,
          const Versions& versions);
    friend Study load_study(const std::string& path, const Selection& selection);

    std::shared_ptr<const study::Plan> plan_;
    std::shared_ptr<study::Leftovers> leftovers_;  ///< Null if it keeps nothing between jobs.
    Selection selection_;
    JobSite site_;
    std::string file_;
    bool replicates_raised_ = false;
};

/// Reads a scenario file. Throws InputError where it is missing, unreadable or wrong.
[[nodiscard]] Study load_study(const std::string& path, const Selection& selection = {});

/// The JSON Schema of scenarios, as in scenarios/schema.json.
[[nodiscard]] std::string scenario_schema();

}  // namespace spide
