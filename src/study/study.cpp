#include "spide/study/study.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <system_error>

#include "numerics/stopwatch.hpp"
#include "spide/error.hpp"
#include "spide/study/shared_work.hpp"
#include "study/cohort/leftovers.hpp"
#include "study/command/files.hpp"
#include "study/command/job.hpp"
#include "study/plan/identity.hpp"
#include "study/plan/plan.hpp"
#include "study/sources/cohort_bytes.hpp"
#include "study/sources/draw.hpp"
#include "work/bytes.hpp"

namespace spide {
namespace {

using namespace study;

struct Briefing {
    std::string scenario;
    JobSite site;
    Versions editions{};
    std::vector<JobId> commands{};                   ///< A job of each task whose command may have to run.
    std::map<std::string, std::string> templates{};  ///< By digest, so that no other rank needs their files.

    static void fields(auto& self, auto& visit) {
        visit(self.scenario, self.site.folder, self.site.triplets, self.editions, self.commands,
              self.templates);
    }
};

Versions editions_of(const Plan& plan) {
    Versions editions;
    for (const Task& task : plan.tasks) {
        if (task.command) editions[task.command->edition_name()] = task.versions.edition;
        if (task.generator()) editions[task.generator()->edition_name()] = task.versions.generator_edition;
    }
    return editions;
}

Record run_task(const Task& task, const JobContext& job) {
    const Stopwatch stopwatch;
    Record record;
    try {
        const bool tests_cohort = task.command != nullptr && !task.command->takes_images();
        record = tests_cohort ? run_command_job(task, job) : task.domain->run(task, job);
    } catch (const std::bad_alloc&) {
        record.error = "out of memory";
    } catch (const std::exception& error) {
        record.error = error.what();
    }
    record.seconds = stopwatch.seconds();
    return record;
}

/// The jobs of one method, and how much of their cost lies in those that follow another of their bundle, or a
/// twin.
struct MethodJobs {
    std::vector<Job> jobs;
    double cost = 0;
    double after_bundle = 0;
    double after_twin = 0;

    /// What they take on average, if one that runs alone gives this record.
    [[nodiscard]] double seconds_of(const Record& alone) const {
        const SharedWork work = shared_work_of(alone);
        return alone.seconds - (after_bundle * work.bundle_seconds + after_twin * work.twin_seconds) / cost;
    }
};

/// Wall seconds for each unit of Job::cost, from a copy of the task that is cut down to run briefly.
double probe(Task task, double cost, const MethodJobs& method) {
    constexpr double longest_cost = 0.3;
    constexpr double shortest_seconds = 0.05;
    if (cost > longest_cost && !task.source) task.data = task.domain->shrink(task.data, longest_cost / cost);

    // The first replicate may do more than the others, and a first short run pays for cold caches.
    constexpr std::size_t replicate = 2;
    const Record first = run_task(task, {{}, Seed{}, replicate, {}});
    double seconds = method.seconds_of(first);
    if (first.seconds < shortest_seconds) {
        const Stopwatch stopwatch;
        std::uint64_t n_runs = 0;
        seconds = 0;
        do {
            seconds += method.seconds_of(run_task(task, {{}, Seed{++n_runs}, replicate, {}}));
        } while (stopwatch.seconds() < shortest_seconds);
        seconds /= static_cast<double>(n_runs);
    }
    return seconds / task.domain->demand(task).seconds;
}

}  // namespace

Study::Study(std::string_view text, std::string_view source, const Selection& selection,
             const std::string& folder, const Versions& versions)
    : Study(text, source, selection, ScenarioFiles{folder}, versions) {}

Study::Study(std::string_view text, std::string_view source, Selection selection, ScenarioFiles files,
             const Versions& versions)
    : selection_(std::move(selection)), site_{files.folder} {
    try {
        if (text.size() > max_scenario_bytes) {
            throw InputError(
                fmt::format("a scenario has at most {} bytes. Is this the right file?", max_scenario_bytes));
        }
        if (selection_.replicates == 0) throw InputError("--replicates must be at least 1.");
        Scenario scenario = read_scenario(text, std::move(files));
        selection_.replicates = selection_.replicates.value_or(scenario.replicates);
        replicates_raised_ = *selection_.replicates > scenario.replicates;
        scenario.replicates = std::max(scenario.replicates, *selection_.replicates);
        auto plan = std::make_shared<Plan>(std::move(scenario), versions);
        select_jobs(*plan, selection_);
        plan_ = std::move(plan);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", source, error.what()));
    }
}

Study::Study(const HeldScenario& held, std::string_view source)
    : Study(held.text, source, {}, ScenarioFiles{}, held.versions) {
    file_ = held.file;
    replicates_raised_ = held.replicates_raised;
}

std::string Study::briefing() const {
    Briefing briefing{resolved(), site_, editions_of(*plan_)};
    for (const Job& job : jobs()) {
        if (!job.selected || job.replicate > 1) continue;
        if (runs_command(job)) briefing.commands.push_back(job.id);
        const CohortSource* source = plan_->tasks[job.task].source;
        if (source && source->real_cohort() && !briefing.templates.contains(source->digest))
            briefing.templates[source->digest] = cohort_to_bytes(*source->real_cohort());
    }
    return encode(briefing);
}

Study Study::from_briefing(std::string_view bytes) {
    const auto briefing = decode<Briefing>(bytes);
    ScenarioFiles files;
    for (const auto& [digest, cohort] : briefing.templates)
        files.templates[digest] = std::make_shared<const Cohort>(cohort_from_bytes(cohort));
    Study study =
        Study(briefing.scenario, "the scenario", {}, std::move(files), briefing.editions).at(briefing.site);
    for (const JobId id : briefing.commands) study.check_programs({&study.job(id), 1});
    study.leftovers_ = std::make_shared<Leftovers>();
    return study;
}

Study Study::revised(std::size_t replicates, const Versions& editions) const {
    Versions versions = editions;
    versions.insert(plan_->versions.begin(), plan_->versions.end());
    Scenario scenario = plan_->scenario;
    scenario.replicates = std::max(scenario.replicates, replicates);
    auto plan = std::make_shared<Plan>(std::move(scenario), versions);
    select_jobs(*plan, selection_);

    Study study = *this;
    study.plan_ = std::move(plan);
    study.replicates_raised_ = replicates_raised_ || replicates > this->replicates();
    return study;
}

std::size_t Study::replicates() const {
    return plan_->scenario.replicates;
}

const std::vector<std::string>& Study::notes() const {
    return plan_->scenario.files.notes;
}

const std::vector<std::filesystem::path>& Study::input_files() const {
    return plan_->scenario.files.inputs;
}

HeldScenario Study::held() const {
    return {resolved(), plan_->versions, file_, replicates_raised_};
}

Study Study::at(JobSite site) const {
    Study moved = *this;
    moved.site_ = std::move(site);
    return moved;
}

void Study::check_programs(std::span<const Job> jobs) const {
    std::set<const Command*> checked{nullptr};
    const auto check = [&](const Command* command, std::string_view place, std::string_view name) {
        if (!checked.insert(command).second) return;
        try {
            std::ignore = find_program(*command, site_.folder);
        } catch (const InputError& error) {
            throw InputError(
                fmt::format("$.{}.command: {}", fmt::format(fmt::runtime(place), name), error.what()));
        }
    };
    for (const Job& job : jobs) {
        const Case& first = *plan_->cases_of_task.at(job.task).front();
        check(plan_->tasks[job.task].command, "arms.{}", first.use->arm.name);
        check(plan_->tasks[job.task].generator(), "families.{}.data", first.family->name);
    }
}

const std::string& Study::resolved() const {
    return plan_->resolved;
}

std::span<const Job> Study::jobs() const {
    return plan_->jobs;
}

const Job* Study::find(JobId id) const {
    const auto found = std::ranges::lower_bound(plan_->jobs_by_id, id, {}, &Job::id);
    return found != plan_->jobs_by_id.end() && (*found)->id == id ? *found : nullptr;
}

const Job& Study::job(JobId id) const {
    if (const Job* found = find(id)) return *found;
    throw std::runtime_error("this rank does not know the job; do all run one build?");
}

JobOrigin Study::origin(const Job& job) const {
    return origin_of(plan_->tasks.at(job.task), plan_->scenario.seed, job.replicate);
}

std::string Study::label(const Job& job) const {
    return fmt::format("{}, replicate {}", plan_->cases_of_task.at(job.task).front()->label(), job.replicate);
}

std::vector<std::string> Study::families(const Job& job) const {
    std::vector<std::string> names;
    for (const Case* each : plan_->cases_of_task.at(job.task)) {
        if (names.empty() || names.back() != each->family->name) names.push_back(each->family->name);
    }
    return names;
}

DataSet Study::data_set(const Job& job) const {
    const Task& task = plan_->tasks.at(job.task);
    return {task.domain->name, to_assignments(task.data),
            TaskIdentity(task, plan_->scenario.seed).data_seed(job.replicate),
            task.source ? task.source->label() : ""};
}

SimulatedCohort Study::cohort(const Job& job, std::uint64_t data_digest) const {
    SimulatedCohort data =
        draw_cohort(plan_->tasks.at(job.task), {job.id, data_set(job).seed, job.replicate, site_});
    if (data_digest != 0 && digest_of(data) != data_digest)
        throw std::runtime_error(
            "the generator has changed, and no longer writes the data that this job had.");
    return data;
}

std::optional<std::string> Study::objection(const Job& job, const Record& result,
                                            const Records& records) const {
    const auto group = plan_->tasks_on_same_data.find(job.task);
    if (group == plan_->tasks_on_same_data.end()) return std::nullopt;
    if (plan_->tasks[job.task].must_be_null && result.metrics.at("n_effects") > 0)
        return "the generator's truth.csv has effects, but a family of kind null uses it. Give that another "
               "kind.";
    for (const std::size_t replicate : {job.replicate - 1, job.replicate + 1}) {
        if (replicate < 1 || replicate > replicates()) continue;
        const auto other = records.find(plan_->jobs[plan_->job_index(job.task, replicate)].id);
        if (other == records.end() || other->second.data_digest != result.data_digest) continue;
        return fmt::format(
            "the generator wrote the same data as for replicate {}. Seed it with {{seed}} or {{replicate}}.",
            replicate);
    }
    for (const std::uint32_t task : group->second) {
        const Job& other = plan_->jobs[plan_->job_index(task, job.replicate)];
        const auto known = records.find(other.id);
        if (known == records.end() || !differ_in_data(known->second, result)) continue;
        return fmt::format(
            "the generator wrote other data than it did for {}. All arms must see the same: seed it with "
            "{{seed}} "
            "or {{replicate}} alone.",
            label(other));
    }
    return std::nullopt;
}

double Study::reused_seconds(const Record& result) const {
    return shared_work_of(result).reused_seconds;
}

bool Study::runs_command(const Job& job) const {
    const Task& task = plan_->tasks.at(job.task);
    return task.command != nullptr || task.generator() != nullptr;
}

std::vector<CommandJobs> Study::repeatable_commands() const {
    std::map<std::string_view, CommandJobs> by_digest;
    for (const Job& job : jobs()) {
        const Task& task = plan_->tasks[job.task];
        const Case& first = *plan_->cases_of_task[job.task].front();
        for (const Command* command : {task.command, task.generator()}) {
            if (command == nullptr || !command->repeatable) continue;
            CommandJobs& entry = by_digest[command->digest];
            if (entry.jobs.empty()) {
                const bool generates = command != task.command;
                entry = {generates ? "generator of " + first.family->name : "arm " + first.use->arm.name,
                         generates,
                         command->edition_name(),
                         {}};
            }
            entry.jobs.push_back(job);
        }
    }
    std::vector<CommandJobs> commands;
    commands.reserve(by_digest.size());
    for (auto& entry : by_digest) commands.push_back(std::move(entry.second));
    return commands;
}

Record Study::run(const Job& job) const {
    const Seed seed = data_set(job).seed;
    if (leftovers_) leftovers_->keep_for(job.bundle ? std::optional(seed.value) : std::nullopt);
    Record record =
        run_task(plan_->tasks.at(job.task), {job.id, seed, job.replicate, site_, leftovers_.get()});
    record.job = job.id;
    return record;
}

double Study::estimate_seconds(std::span<const Job> jobs) const {
    // As in the queue, the longest job of a bundle or of twins does their common work.
    std::vector<Job> longest_first(jobs.begin(), jobs.end());
    std::ranges::stable_sort(longest_first, std::greater{}, &Job::cost);
    std::set<std::uint64_t> bundles;
    std::set<std::pair<std::uint64_t, std::uint32_t>> twins;
    std::map<std::string_view, MethodJobs> by_method;
    for (const Job& job : longest_first) {
        if (runs_command(job)) continue;
        MethodJobs& method = by_method[plan_->tasks[job.task].method->name];
        method.jobs.push_back(job);
        method.cost += job.cost;
        if (job.bundle && !bundles.insert(*job.bundle).second) method.after_bundle += job.cost;
        if (job.bundle && !twins.emplace(*job.bundle, job.twins).second) method.after_twin += job.cost;
    }

    // A method's jobs, in order of cost, fall into strata of equal total cost. The middle of each is timed.
    constexpr std::size_t n_strata = 3;
    double seconds = 0;
    for (const auto& [name, method] : by_method) {
        const double stratum_cost = method.cost / n_strata;
        double until_next = stratum_cost / 2;
        for (const Job& job : method.jobs) {
            double cost_covered = 0;
            for (until_next -= job.cost; until_next < 0; until_next += stratum_cost) {
                cost_covered += stratum_cost;
            }
            if (cost_covered > 0) seconds += cost_covered * probe(plan_->tasks[job.task], job.cost, method);
        }
    }
    return seconds;
}

Study load_study(const std::string& path, const Selection& selection) {
    std::ifstream file(path, std::ios::binary);
    std::string text(max_scenario_bytes + 1, '\0');
    file.read(text.data(), static_cast<std::streamsize>(text.size()));
    if (!file.is_open() || file.bad()) {
        throw InputError(
            fmt::format("{}: cannot read the scenario: {}.", path, std::generic_category().message(errno)));
    }
    text.resize(static_cast<std::size_t>(file.gcount()));
    const auto folder = std::filesystem::weakly_canonical(std::filesystem::absolute(path).parent_path());
    Study study(text, path, selection, folder);
    study.file_ = folder / std::filesystem::path(path).filename();
    return study;
}

}  // namespace spide
