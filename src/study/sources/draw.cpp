#include "study/sources/draw.hpp"

#include <fmt/format.h>

#include "io/text/spelling.hpp"
#include "spide/io/excerpt.hpp"
#include "spide/study/sources.hpp"
#include "study/cohort/settings.hpp"
#include "study/command/run.hpp"
#include "study/sources/source.hpp"
#include "study/sources/truth_file.hpp"

namespace spide {
namespace {

using namespace study;
namespace fs = std::filesystem;

struct GeneratorCall {
    const Command& command;
    const JobSite& site;
    Settings options;
    std::uint64_t seed = 0;
    std::uint64_t replicate = 0;
    FileHashes option_files{};
};

/// The truth has a sign, so the alphabet must not decide against the conditions' names.
void check_reference(const Cohort& cohort, const CohortReadOptions& options) {
    constexpr std::array usual{"baseline", "control",  "ctrl", "healthy",   "nonresponder",
                               "normal",   "placebo",  "pre",  "reference", "untreated",
                               "vehicle",  "wildtype", "wt"};
    if (!options.reference_condition.empty() || !options.tested_condition.empty()) return;
    if (std::ranges::count(usual, folded(cohort.tested_condition)) == 0) return;
    throw InputError(fmt::format(
        R"(Its reference condition could be {}, which sorts first, or {}. Name it with --reference, or under "read".)",
        excerpt(cohort.reference_condition), excerpt(cohort.tested_condition)));
}

/// `read_options` says how to read its output, given the folder that holds it.
SimulatedCohort generate(const GeneratorCall& call,
                         const std::function<CohortReadOptions(const fs::path&)>& read_options) {
    CommandRun run(call.command, CommandRole::generator, call.option_files, call.site);
    const fs::path output = run.folder() / "cohort";
    run.run({{placeholder::output, output},
             {placeholder::seed, std::to_string(call.seed)},
             {placeholder::replicate, std::to_string(call.replicate)}},
            call.options);
    if (!fs::is_directory(output))
        run.fail(
            fmt::format("made no folder at {}. It must write a cohort folder there.", placeholder::output));
    try {
        const CohortReadOptions options = read_options(output);
        CohortInput input = read_cohort(output, options);
        // Its truth would not be that of the cells that remain.
        if (!input.left_out.empty()) throw InputError(describe(input.left_out).front());
        Truth truth = read_truth(output / "truth.csv", input.cohort);
        if (!truth.effects.empty()) check_reference(input.cohort, options);
        return {std::move(input.cohort), std::move(truth)};
    } catch (const InputError& error) {
        run.fail(fmt::format("wrote a cohort that cannot be used. {}", error.what()));
    }
}

}  // namespace

CohortReadOptions read_options_in(const fs::path& folder, const ReadTexts& texts) {
    CohortReadOptions options;
    for (const ReadOption& option : read_options()) {
        for (auto [given, end] = texts.equal_range(std::string(option.name)); given != end; ++given) {
            const bool is_file = option.type == ReadOption::Type::file;
            option.set(options, is_file ? (folder / given->second).string() : given->second);
        }
    }
    return options;
}

CohortInput read_pilot(std::span<const fs::path> paths, CohortReadOptions options,
                       std::vector<std::string>& notes) {
    options.has_samples = options.columns.sample != "none";
    CohortInput input;
    try {
        input = read_cohort(paths, options);
    } catch (const InputError& error) {
        // Conditions that an option asks for are read all the same, and any other fault comes up again.
        options.has_conditions = false;
        input = read_cohort(paths, options);
        notes.push_back(fmt::format(
            "The pilot's patients count as one group. If they are one, all is well. If they have conditions, "
            "those could not be read: {}",
            error.what()));
    }
    Cohort& cohort = input.cohort;
    if (input.strata.size() > 1 || !options.covariates.empty())
        notes.emplace_back("What strata or covariates would explain counts as variation between patients.");
    for (std::uint32_t number = 0; const ConditionGroup& group : condition_groups(cohort)) {
        for (const std::uint32_t sample : group.samples) cohort.samples[sample].stratum = number;
        ++number;
    }
    return input;
}

CohortInput read_template(const fs::path& path, CohortReadOptions options, Blocks blocks) {
    if (!options.reference_condition.empty() || !options.tested_condition.empty()) {
        throw InputError(
            "a template's conditions are drawn at random, so it takes no reference or tested one. Leave them "
            "out.");
    }
    if (!options.levels.empty() || options.trend || !options.covariates.empty())
        throw InputError("a template takes no levels, trend or covariates. Leave them out.");
    options.columns.condition.clear();
    options.has_conditions = options.has_samples = false;
    CohortInput input = read_cohort(path, options);
    if (blocks.columns * blocks.rows > 1) input.cohort = cut_into_blocks(std::move(input.cohort), blocks);
    return input;
}

SimulatedCohort run_generator(const std::vector<std::string>& words, const CohortReadOptions& options,
                              std::uint64_t seed) {
    const Command command{words, timeout_parameter().range.max};
    check_placeholders(command, CommandRole::generator);
    return generate({command, {fs::current_path(), true}, {}, seed, seed},
                    [&](const fs::path&) { return options; });
}

SimulatedCohort study::draw_cohort(const Task& task, const JobContext& job) {
    if (!task.source) return simulate_cohort(cohort_fields().build(task.data), job.seed);
    if (!task.generator() && !task.source->real_cohort())
        throw std::logic_error("only a study that was read from its scenario has its template or pilot");
    if (const Template* real = task.source->as_template())
        return plant_in_template(*real->cohort, template_fields().build(task.data), job.seed);
    if (const PilotSource* source = task.source->as_pilot())
        return source->pilot->simulate(pilot_fields().build(task.data), job.seed);
    return generate({*task.source->generator(), job.site, task.data,
                     command_seed(job.seed, CommandRole::generator), job.replicate, task.option_files},
                    [&](const fs::path& folder) { return read_options_in(folder, task.source->read); });
}

}  // namespace spide
