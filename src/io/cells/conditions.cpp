#include "io/cells/conditions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

using Levels = std::vector<std::uint32_t>;

std::uint32_t find_condition(JoinedColumn condition, const Levels& levels, const std::string& name,
                             std::string_view option) {
    for (const std::uint32_t level : levels) {
        if (likeness(condition.level(level)) == likeness(plain_label(name))) return level;
    }
    fail_column(condition, fmt::format("has no condition {}. Give {} one of {}.", excerpt(name), option,
                                       listed(level_names(condition, levels))));
}

Conditions named_conditions(JoinedColumn condition, const Levels& levels, const CohortReadOptions& options) {
    if (options.levels.size() < 2)
        throw InputError("--levels needs two or more conditions, between commas, with the reference first.");
    Conditions chosen;
    chosen.are_stages = options.trend;
    for (const std::string& name : options.levels) {
        const std::uint32_t level = find_condition(condition, levels, name, "--levels");
        if (chosen.place_of(level) < chosen.levels.size())
            throw InputError(fmt::format("--levels has {} twice. Name each condition once.", excerpt(name)));
        if (options.trend) chosen.trend.push_back(static_cast<double>(chosen.levels.size()));
        chosen.levels.push_back(level);
    }
    return chosen;
}

Conditions numeric_conditions(JoinedColumn condition, const Levels& levels) {
    const std::vector<double> numbers = level_numbers(condition, levels);
    std::multimap<double, std::uint32_t> rising;
    for (std::size_t i = 0; i < levels.size(); ++i) {
        if (std::isnan(numbers[i])) {
            fail_column(condition, fmt::format("holds {}, but --trend needs numbers. For stages, also give "
                                               "them in their order with --levels.",
                                               excerpt(condition.level(levels[i]))));
        }
        rising.emplace(numbers[i], levels[i]);
    }
    Conditions chosen;
    for (const auto& [number, level] : rising) {
        chosen.trend.push_back(number);
        chosen.levels.push_back(level);
    }
    return chosen;
}

Conditions two_conditions(JoinedColumn condition, Levels levels, const CohortReadOptions& options) {
    const auto find = [&](const std::string& name, std::string_view option) {
        return name.empty() ? LabelList::missing : find_condition(condition, levels, name, option);
    };
    const std::uint32_t reference = find(options.reference_condition, "--reference");
    const std::uint32_t tested = find(options.tested_condition, "--tested");
    if (reference != LabelList::missing && tested != LabelList::missing) {
        if (reference == tested)
            throw InputError("--reference and --tested name the same condition. Name two.");
        return {{reference, tested}};
    }
    if (levels.size() > 2) {
        fail_column(
            condition,
            fmt::format("has {} conditions: {}. Name the two to compare with --reference and --tested, "
                        "or all that you want with --levels. If they are numbers, --trend fits a line.",
                        levels.size(), listed(level_names(condition, levels))));
    }
    if (reference == tested) {
        const std::vector<double> numbers = level_numbers(condition, levels);
        if (numbers[1] < numbers[0]) std::swap(levels[0], levels[1]);
    }
    if (reference == levels[1] || tested == levels[0]) std::swap(levels[0], levels[1]);
    return {std::move(levels)};
}

/// What needs two groups, such as the test of who is left out, compares the halves of a trend.
void split_in_halves(std::span<const double> values, const Conditions& conditions, JoinedColumn condition,
                     Cohort& cohort) {
    const auto [least, most] = std::ranges::minmax(values);
    const double middle = median(values);
    double last_low = least;
    for (const double value : values) {
        if (value <= middle && value < most) last_low = std::max(last_low, value);
    }
    for (std::size_t s = 0; s < values.size(); ++s) cohort.samples[s].responder = values[s] > last_low;
    const auto place =
        static_cast<std::size_t>(std::ranges::find(conditions.trend, last_low) - conditions.trend.begin());
    cohort.reference_condition = fmt::format("up to {}", condition.level(conditions.levels[place]));
    cohort.tested_condition = fmt::format("above {}", condition.level(conditions.levels[place]));
}

}  // namespace

std::size_t Conditions::place_of(std::uint32_t level) const {
    return static_cast<std::size_t>(std::ranges::find(levels, level) - levels.begin());
}

bool reads_conditions(const CohortReadOptions& options) {
    return options.has_conditions || options.trend || !options.levels.empty() ||
           !options.columns.condition.empty() || !options.reference_condition.empty() ||
           !options.tested_condition.empty();
}

Conditions choose_conditions(JoinedColumn condition, Records cells, const CohortReadOptions& options) {
    if (!condition) return {{0}};
    if ((options.trend || !options.levels.empty()) &&
        !(options.reference_condition.empty() && options.tested_condition.empty())) {
        throw InputError(
            "--levels and --trend order the conditions themselves. Leave out --reference and --tested.");
    }
    const Levels levels = levels_in_use(condition, cells);
    if (levels.size() < 2) {
        fail_column(
            condition,
            fmt::format("has {}, apart from missing values. The test needs two conditions.",
                        levels.empty() ? "no condition" : "only " + excerpt(condition.level(levels[0]))));
    }
    if (!options.levels.empty()) return named_conditions(condition, levels, options);
    return options.trend ? numeric_conditions(condition, levels) : two_conditions(condition, levels, options);
}

void assign_conditions(JoinedColumn condition, const Conditions& conditions,
                       std::span<const std::uint32_t> of_samples, CohortInput& input) {
    Cohort& cohort = input.cohort;
    std::vector<std::uint32_t> used = conditions.levels;
    std::erase_if(used, [&](std::uint32_t level) { return std::ranges::count(of_samples, level) == 0; });
    input.conditions = level_names(condition, used);
    cohort.reference_condition = input.conditions.front();
    constexpr std::size_t most_named = 6;
    cohort.tested_condition = used.size() > most_named
                                  ? "other than " + cohort.reference_condition
                                  : fmt::to_string(fmt::join(std::span{input.conditions}.subspan(1), " or "));
    for (std::size_t s = 0; s < of_samples.size(); ++s)
        cohort.samples[s].responder = of_samples[s] != used[0];

    if (!conditions.trend.empty()) {
        SampleColumn::Numbers values;
        for (const std::uint32_t level : of_samples)
            values.push_back(conditions.trend[conditions.place_of(level)]);
        split_in_halves(values, conditions, condition, cohort);
        cohort.sample_columns.push_back({std::string(condition_column), std::move(values)});
        if (conditions.are_stages)
            cohort.sample_columns.back().levels = level_names(condition, conditions.levels);
    } else if (used.size() > 2) {
        cohort.sample_columns.push_back(
            {std::string(condition_column), level_names(condition, of_samples), input.conditions});
    }
}

}  // namespace spide
