#include "study/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "spide/error.hpp"
#include "study/command/files.hpp"
#include "study/plan/identity.hpp"

namespace spide::study {
namespace {

constexpr std::size_t max_cases = 100'000;

double count_points(const Grid& grid) {
    double n_points = 1;
    for (const Axis& axis : grid) n_points *= static_cast<double>(axis.values.size());
    return n_points;
}

/// Counts in floating point, since a product of grids may overflow any integer.
void check_case_count(const Scenario& scenario) {
    double n_cases = 0;
    for (const Family& family : scenario.families) {
        double n_swept = family.sweeps.empty() ? 1 : 0;
        for (const Sweep& sweep : family.sweeps) n_swept += count_points(sweep.grid);
        n_cases += n_swept * count_points(family.grid) * static_cast<double>(family.arms.size());
        if (n_cases > max_cases) {
            throw InputError(fmt::format(
                "$.families.{}: this brings the design points times arms to {:.6g}; the limit is {}. "
                "Shorten the grid, or use sweeps, which are not crossed with each other.",
                family.name, n_cases, max_cases));
        }
    }
}

/// The last axis varies fastest.
std::vector<Settings> crossed(std::vector<Settings> points, const Grid& grid) {
    for (const Axis& axis : grid) {
        std::vector<Settings> longer;
        for (const Settings& point : points) {
            for (const Value& value : axis.values) longer.push_back(overlaid(point, {{axis.name, value}}));
        }
        points = std::move(longer);
    }
    return points;
}

std::vector<Case> cases_of(const Family& family) {
    std::vector<Case> cases;
    std::size_t n_points = 0;
    const auto add_sweep = [&](const Sweep* sweep) {
        const Settings labels{{"family", family.name}, {"sweep", sweep ? sweep->name : "grid"}};
        const Grid none;
        for (const Settings& point :
             crossed(crossed({overlaid(family.data, labels)}, family.grid), sweep ? sweep->grid : none)) {
            for (const ArmUse& use : family.arms) {
                Settings options = overlaid(overlaid(family.kind->options, use.arm.options), use.changes);
                if (use.arm.command) options = overlaid(use.arm.command->options, options);
                options.emplace("method", use.arm.name);
                cases.push_back({&family, sweep, &use, n_points, overlaid(options, point)});
            }
            ++n_points;
        }
    };
    if (family.sweeps.empty()) add_sweep(nullptr);
    for (const Sweep& sweep : family.sweeps) add_sweep(&sweep);

    if (!family.kind->reference.empty()) {
        std::set<Settings> present;
        for (const Case& each : cases) present.insert(each.settings);
        for (Case each : std::vector(cases)) {
            each.settings = overlaid(each.settings, family.kind->reference);
            each.point += n_points;
            if (present.insert(each.settings).second) cases.push_back(std::move(each));
        }
    }
    return cases;
}

/// With the usual levels always there, a scenario can drop any of them and keep its jobs.
std::vector<double> scored_levels(const Scenario& scenario) {
    std::vector<double> levels;
    std::ranges::set_union(scenario.fdr, Scenario{}.fdr, std::back_inserter(levels));
    return levels;
}

Task task_of(const Case& each, const Settings& settings, const std::vector<double>& fdr) {
    const Arm& arm = each.use->arm;
    const Domain& domain = *arm.domain;
    Task task{&domain, arm.method, non_default(settings, each.family->data_parameters()),
              non_default(settings, domain.options), fdr};
    task.source = each.family->source.get();
    // Options' defaults are no part of a command's digest.
    if (const Command* generator = task.generator()) task.data = generator->options_under(settings);
    if (arm.command) task.options.merge(arm.command->options_under(settings));
    for (const std::string_view name : joined(domain.test_options, arm.method->ignored_options)) {
        task.options.erase(std::string(name));
    }
    task.command = arm.command.get();
    if (task.command && !task.command->uses_sigma()) task.options.erase("sigma");
    return task;
}

Demand checked_demand(const Task& task, const Case& first_use) {
    try {
        task.domain->check(task);
        const Demand demand = task.domain->demand(task);
        check_memory(demand.bytes);
        return demand;
    } catch (const InputError& error) {
        throw InputError(fmt::format("$.families.{}: {}", first_use.label(), error.what()));
    }
}

/// The same for tasks whose jobs have the same data.
using DataKey = std::pair<std::string_view, Settings>;

DataKey data_key(const Task& task) {
    return {task.source ? std::string_view(task.source->digest) : task.domain->name, task.data};
}

void group_generated_tasks(Plan& plan) {
    std::map<DataKey, std::vector<std::uint32_t>> groups;
    for (std::uint32_t task = 0; task < plan.tasks.size(); ++task) {
        if (plan.tasks[task].generator()) groups[data_key(plan.tasks[task])].push_back(task);
    }
    for (const auto& group : groups) {
        for (const std::uint32_t task : group.second) plan.tasks_on_same_data[task] = group.second;
    }
}

void assign_tasks(Plan& plan) {
    const std::vector<double> fdr = scored_levels(plan.scenario);
    std::map<std::tuple<DataKey, std::string_view, Settings>, std::uint32_t> known;
    const auto task_index = [&](const Case& each, const Settings& settings) {
        const Arm& arm = each.use->arm;
        Task task = task_of(each, settings, fdr);
        const std::string_view method =
            arm.command ? std::string_view(arm.command->digest) : arm.method->name;
        const auto [found, is_new] = known.try_emplace({data_key(task), method, task.options},
                                                       static_cast<std::uint32_t>(plan.tasks.size()));
        if (is_new) plan.tasks.push_back(std::move(task));
        // Arms that differ only in their timeout share their jobs, which get the longer.
        const Command*& command = plan.tasks[found->second].command;
        if (command && command->timeout < arm.command->timeout) command = arm.command.get();
        plan.tasks[found->second].must_be_null |= each.family->kind->name == "null";
        return found->second;
    };
    for (Case& each : plan.cases) each.task = task_index(each, each.settings);

    plan.cases_of_task.resize(plan.tasks.size());
    for (Case& each : plan.cases) {
        plan.cases_of_task[each.task].push_back(&each);
        if (const Settings& reference = each.family->kind->reference; !reference.empty()) {
            each.reference_task = task_index(each, overlaid(each.settings, reference));
            plan.tasks[each.task].keep_statistics = true;
        }
    }
}

void assign_points(Plan& plan) {
    const auto place = [](const Case& each) { return std::pair{each.family, each.point}; };
    for (auto first = plan.cases.begin(); first != plan.cases.end();) {
        const auto end = std::ranges::upper_bound(first, plan.cases.end(), place(*first), {}, place);
        const Point point = plan.points.emplace_back(first, end);
        for (; first != end; ++first) {
            const std::string_view partner = first->use->arm.method->partner;
            if (partner.empty() || first->reference_task) continue;
            const auto other = std::ranges::find(point, partner,
                                                 [](const Case& each) { return each.use->arm.method->name; });
            if (other != point.end()) first->reference_task = other->task;
        }
    }
}

/// Design points share jobs only where they share data, so no group needs the results of another.
void assign_groups(Plan& plan) {
    if (!plan.scenario.precision) return;
    std::map<DataKey, std::uint32_t> known;
    for (const Point point : plan.points) {
        const auto [found, is_new] = known.try_emplace(data_key(plan.tasks[point.front().task]),
                                                       static_cast<std::uint32_t>(known.size()));
        if (is_new) plan.groups.emplace_back();
        plan.groups[found->second].push_back(point);
    }
    for (Job& job : plan.jobs) job.group = known.at(data_key(plan.tasks[job.task]));
}

void assign_option_files(Plan& plan) {
    ScenarioFiles& files = plan.scenario.files;
    for (std::size_t i = 0; i < plan.tasks.size(); ++i) {
        Task& task = plan.tasks[i];
        try {
            if (task.command)
                task.option_files =
                    hash_option_files(*task.command, task.options, files.folder, files.option_files);
            if (task.generator())
                task.option_files.merge(
                    hash_option_files(*task.generator(), task.data, files.folder, files.option_files));
        } catch (const InputError& error) {
            throw InputError(
                fmt::format("$.families.{}: {}", plan.cases_of_task[i].front()->label(), error.what()));
        }
    }
}

/// For each task, the first of those that make the same shared fit of the same data.
std::vector<std::uint32_t> first_twins(const Plan& plan) {
    std::map<std::tuple<DataKey, std::string_view, Settings>, std::uint32_t> known;
    std::vector<std::uint32_t> firsts;
    for (std::uint32_t i = 0; const Task& task : plan.tasks) {
        const std::string_view plain =
            task.method->plain_twin.empty() ? task.method->name : task.method->plain_twin;
        firsts.push_back(known.try_emplace({data_key(task), plain, task.options}, i++).first->second);
    }
    return firsts;
}

/// A generator runs for every job, which shows whether it gives all arms the same data. A command gets the
/// memory that its cohort had.
bool is_bundled(const Task& task) {
    return task.domain->uses_leftovers && !task.command && !task.generator();
}

void make_jobs(Plan& plan) {
    const std::size_t replicates = plan.scenario.replicates;
    if (replicates > max_jobs / plan.tasks.size()) {
        throw InputError(fmt::format(
            "$.replicates: {} replicates of {} design points and arms are more than the limit of {} jobs. "
            "Ask for fewer, or split the study.",
            replicates, plan.tasks.size(), max_jobs));
    }
    plan.jobs.resize(replicates * plan.tasks.size());
    const std::vector<std::uint32_t> twins = first_twins(plan);
    for (std::uint32_t task = 0; task < plan.tasks.size(); ++task) {
        const Demand demand = checked_demand(plan.tasks[task], *plan.cases_of_task[task].front());
        const TaskIdentity identity(plan.tasks[task], plan.scenario.seed);
        Job job{.id = {},
                .cost = demand.seconds,
                .memory_bytes = static_cast<std::size_t>(demand.bytes),
                .task = task,
                .twins = twins[task]};
        if (const Command* command = plan.tasks[task].command) {
            job.uses_hdf5 = command->input == InputFormat::h5ad;
            job.timeout = command->timeout;
        }
        if (const Command* generator = plan.tasks[task].generator())
            job.timeout = job.timeout.value_or(0) + generator->timeout;
        for (job.replicate = 1; job.replicate <= replicates; ++job.replicate) {
            job.id = identity.job_id(job.replicate);
            if (is_bundled(plan.tasks[task])) job.bundle = identity.data_seed(job.replicate).value;
            plan.jobs[plan.job_index(task, job.replicate)] = job;
        }
    }
    for (const Job& job : plan.jobs) plan.jobs_by_id.push_back(&job);
    std::ranges::sort(plan.jobs_by_id, {}, &Job::id);
}

/// The chosen names in their own spelling; all of them if none is chosen.
std::set<std::string_view> chosen_names(const std::vector<std::string>& chosen, const Names& names,
                                        std::string_view what) {
    if (chosen.empty()) return {names.begin(), names.end()};
    std::set<std::string_view> matched;
    for (const std::string& name : chosen) matched.insert(names[match_name(name, names, what)]);
    return matched;
}

}  // namespace

Names Case::varied() const {
    Names names = names_of(family->grid);
    if (sweep) names = joined(names, names_of(sweep->grid));
    for (const Settings* more : {&use->changes, &family->kind->reference}) {
        for (const auto& setting : *more) {
            if (settings.contains(setting.first)) names = joined(names, {setting.first});
        }
    }
    return names;
}

std::string Case::label() const {
    std::string text = fmt::format("{}: {}", family->name, use->arm.name);
    for (const std::string_view name : varied()) {
        text += fmt::format(", {}={}", name, to_text(settings.find(name)->second));
    }
    return text;
}

std::string point_label(Point point) {
    const Case& first = point.front();
    std::string text = first.family->name;
    const char* separator = ": ";
    for (const std::string_view name : first.varied()) {
        if (first.use->changes.contains(name)) continue;
        text += fmt::format("{}{}={}", std::exchange(separator, ", "), name,
                            to_text(first.settings.find(name)->second));
    }
    return text;
}

Plan::Plan(Scenario checked, const Versions& given) : scenario(std::move(checked)) {
    check_case_count(scenario);
    for (const Family& family : scenario.families) {
        std::ranges::move(cases_of(family), std::back_inserter(cases));
    }
    assign_tasks(*this);
    assign_points(*this);
    group_generated_tasks(*this);
    for (Task& task : tasks) assign_versions(task, given, versions);
    assign_option_files(*this);
    make_jobs(*this);
    assign_groups(*this);
    resolved = write_scenario(scenario);
    if (resolved.size() > max_scenario_bytes) {
        throw InputError(fmt::format("with its defaults the scenario has more than {} bytes. Split it.",
                                     max_scenario_bytes));
    }
}

void select_jobs(Plan& plan, const Selection& selection) {
    Names all_arms;
    for (const Family& family : plan.scenario.families) {
        for (const ArmUse& use : family.arms) all_arms = joined(std::move(all_arms), {use.arm.name});
    }
    const auto families = chosen_names(selection.families, names_of(plan.scenario.families), "--family");
    const auto arms = chosen_names(selection.arms, all_arms, "--arm");

    std::vector<bool> wanted(plan.tasks.size());
    for (const Case& each : plan.cases) {
        if (families.contains(each.family->name) && arms.contains(each.use->arm.name)) {
            wanted[each.task] = true;
        }
    }
    if (std::ranges::count(wanted, true) == 0) {
        throw InputError("none of the families of --family has any of the arms of --arm.");
    }
    const std::size_t last = selection.replicates.value_or(plan.scenario.replicates);
    std::set<std::pair<std::string_view, std::string_view>> programs;
    for (Job& job : plan.jobs) {
        job.selected = wanted[job.task] && job.replicate <= last;
        const Task& task = plan.tasks[job.task];
        if (!job.selected || !(task.generator() || (task.command && task.command->repeatable))) continue;
        const std::string_view method =
            task.command ? std::string_view(task.command->digest) : task.method->name;
        job.in_every_shard = programs.emplace(data_key(task).first, method).second;
    }
}

}  // namespace spide::study
