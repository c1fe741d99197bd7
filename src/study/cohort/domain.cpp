#include "study/cohort/domain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/text/spelling.hpp"
#include "numerics/stopwatch.hpp"
#include "spide/io/excerpt.hpp"
#include "spide/model/methods.hpp"
#include "spide/study/shared_work.hpp"
#include "study/cohort/demand.hpp"
#include "study/cohort/job_data.hpp"
#include "study/cohort/leftovers.hpp"
#include "study/cohort/settings.hpp"
#include "study/cohort/targets.hpp"
#include "study/sources/source.hpp"

namespace spide::study {
namespace {

Names ignored_options(const Method& method) {
    Names names;
    if (method.ignores.mixed_model) names = {"design", "psi.cells", "combine"};
    if (method.ignores.variance_components) names = joined(names, {"re.prop", "re.maxit"});
    if (method.ignores.min_cells) names.emplace_back("min.cells");
    if (method.ignores.depth_and_screen) names = joined(names, {"depth", "gate"});
    if (method.ignores.design) names = joined(names, {"test", "condition", "covariates"});
    if (!method.has_df_methods) names.emplace_back("df.method");
    return names;
}

const Method& method_of(const Task& task) {
    return *find_method(task.method->name);
}

const Cohort* real_cohort_of(const Task& task) {
    return task.source ? task.source->real_cohort() : nullptr;
}

/// An index type without counts would silently find nothing.
void check_counted(const PilotParameters& parameters, const FitOptions& options) {
    if (parameters.counted.empty()) return;
    const auto is_counted = [&](const std::string& type) {
        return std::ranges::count(parameters.counted, type) > 0;
    };
    if (!options.index.empty() && std::ranges::all_of(options.index, is_counted)) return;
    throw InputError(
        fmt::format("only the cells of {} get counts. Give the arm such an index, or leave out counted.",
                    listed(parameters.counted)));
}

/// Checks the data parameters, and returns the cell types. They are unknown for a generator, and for a
/// real cohort that is not at hand.
std::vector<std::string> checked_types(const Task& task) {
    if (const Cohort* real = real_cohort_of(task)) {
        if (const PilotSource* source = task.source->as_pilot()) {
            const PilotParameters parameters = pilot_fields().build(task.data);
            source->pilot->check(parameters);
            if (!task.command) check_counted(parameters, fit_fields().build(task.options));
        } else {
            check_template(*real, template_fields().build(task.data));
        }
        return real->types;
    }
    if (task.source) return {};
    const CohortParameters parameters = cohort_fields().build(task.data);
    check_consistent(parameters);
    std::vector<std::string> types;
    for (std::size_t k = 0; k < type_count(parameters); ++k)
        types.emplace_back(1, static_cast<char>('A' + k));
    return types;
}

void check(const Task& task) {
    const std::vector<std::string> known = checked_types(task);
    const FitOptions options = fit_fields().build(task.options);
    check_targets(task, options);
    const bool takes_one =
        task.command ? task.command->uses(placeholder::densities) : !method_of(task).combines_bandwidths;
    if (options.sigma.size() > 1 && takes_one) {
        throw InputError(fmt::format("{} takes one sigma. Put the values in a grid instead.",
                                     task.command ? placeholder::densities : task.method->name));
    }
    for (const auto* types : {&options.index, &options.niche}) {
        for (const std::string& type : *types) {
            if (known.empty() || std::ranges::count(known, type) > 0) continue;
            throw InputError(
                fmt::format("{} names the type {}, but these data have the types {}.",
                            types == &options.index ? "index" : "niche", excerpt(type),
                            task.source ? listed(known) : known.front() + " to " + known.back()));
        }
    }
}

/// Those of a simulated cohort of the same size. A generator's is taken to be the default.
CohortParameters size_of(const Task& task) {
    const Cohort* real = real_cohort_of(task);
    if (!real) return task.source ? CohortParameters{} : cohort_fields().build(task.data);
    CohortParameters size;
    size.n_samples = real->samples.size();
    size.n_per = real->cells.size() / real->samples.size();
    if (task.source->as_pilot()) {
        const PilotParameters asked = pilot_fields().build(task.data);
        size.n_samples = asked.n_samples;
        if (asked.n_per > 0) size.n_per = asked.n_per;
    }
    size.n_types = real->types.size();
    size.n_genes = real->genes.size();
    size.field_size *=
        std::sqrt(static_cast<double>(size.n_per) / static_cast<double>(CohortParameters{}.n_per));
    return size;
}

Demand demand(const Task& task) {
    // Nothing is known of a command's time. It is likely to be long, and so should start early.
    constexpr double cost_of_command = 10;
    const CohortParameters size = size_of(task);
    const FitOptions options = fit_fields().build(task.options);
    if (task.command) return cohort_demand(size, cost_of_command, options);
    const Method& method = method_of(task);
    Demand needed = cohort_demand(size, method.relative_cost, options);
    if (!method.plain_twin.empty()) needed.seconds += population_steps_seconds(size, options);
    return needed;
}

/// Time is close to linear in the genes, so they go first; cells go only when few genes are left.
Settings shrink(const Settings& data, double share) {
    constexpr double fewest_genes = 256;
    const CohortParameters p = cohort_fields().build(data);
    const double gene_share = std::min(1.0, std::max(share, fewest_genes / static_cast<double>(p.n_genes)));
    const auto scaled = [](std::size_t n, double by) { return std::floor(static_cast<double>(n) * by); };
    Settings smaller{{"n_genes", scaled(p.n_genes, gene_share)},
                     {"n_markers", scaled(p.n_markers, gene_share)},
                     {"n_housekeeping", scaled(p.n_housekeeping, gene_share)},
                     {"n_planted", scaled(p.n_planted, gene_share)},
                     {"n_flat", scaled(p.n_flat, gene_share)},
                     {"n_responsive", scaled(p.effects.n_responsive, gene_share)},
                     {"n_other", scaled(p.effects.n_other, gene_share)}};

    constexpr double fewest_cells = 1'000;
    const double cell_share =
        std::min(1.0, std::max(share / gene_share, fewest_cells / static_cast<double>(p.n_per)));
    smaller.emplace("n_per", scaled(p.n_per, cell_share));
    smaller.emplace("min_per", std::max(1.0, scaled(p.min_per, cell_share)));
    smaller.emplace("field_size", p.field_size * std::sqrt(cell_share));
    return overlaid(data, std::move(smaller));
}

Record run(const Task& task, const JobContext& job) {
    const Method& method = method_of(task);
    Leftovers own;
    Leftovers& leftovers = job.leftovers ? *job.leftovers : own;
    FitOptions options = fit_fields().build(task.options);
    options.memo = &leftovers.memo();
    const Leftovers::Drawn& drawn = leftovers.draw(task, job);
    const JobData data(task, job, drawn.data, options.sigma);
    const FitMemoTime before = time_of(leftovers.memo());
    const Stopwatch stopwatch;
    const Fit fit = method.fit(data.cohort(), options, job.seed);
    const double own_seconds = stopwatch.seconds();
    const auto [start_seconds, stage_seconds, reused_seconds] = time_of(leftovers.memo(), before);

    Record record = data.score(fit, method);
    // An arm is charged for all that it would do alone.
    record.metrics["fit_seconds"] = own_seconds + reused_seconds;
    set_shared_work(record, {.bundle_seconds = drawn.seconds + start_seconds,
                             .twin_seconds = stage_seconds,
                             .reused_seconds = reused_seconds + (drawn.reused ? drawn.seconds : 0)});
    return record;
}

}  // namespace

const Domain& cohort_domain() {
    static const Domain domain = [] {
        std::vector<DomainMethod> known;
        for (const Method& method : methods()) {
            known.push_back({method.name,
                             method.version,
                             ignored_options(method),
                             {},
                             method.has_df_methods,
                             method.plain_twin});
        }
        return Domain{.name = "cohort",
                      .simulator_version = cohort_simulator_version,
                      .data = cohort_fields().parameters(),
                      .options = arm_parameters(),
                      .test_options = names_of(test_fields().parameters()),
                      .methods = std::move(known),
                      .check = check,
                      .demand = demand,
                      .shrink = shrink,
                      .run = run,
                      .uses_leftovers = true};
    }();
    return domain;
}

}  // namespace spide::study
