#include "spide/data/conditions.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace spide {

const SampleColumn* find_sample_column(const Cohort& cohort, std::string_view name) {
    const auto found = std::ranges::find(cohort.sample_columns, name, &SampleColumn::name);
    return found == cohort.sample_columns.end() ? nullptr : &*found;
}

std::vector<ConditionGroup> condition_groups(const Cohort& cohort) {
    const SampleColumn* column = find_sample_column(cohort, condition_column);
    if (column && !std::holds_alternative<SampleColumn::Labels>(column->values)) column = nullptr;
    std::vector<ConditionGroup> groups;
    for (const std::string& name :
         column ? column->levels : std::vector{cohort.reference_condition, cohort.tested_condition})
        groups.push_back({name, {}});
    for (std::uint32_t sample = 0; const double place : condition_values(cohort, column))
        groups.at(static_cast<std::size_t>(place)).samples.push_back(sample++);
    std::erase_if(groups, [](const ConditionGroup& group) { return group.samples.empty(); });
    return groups;
}

std::string condition_of(const Cohort& cohort, std::size_t sample) {
    const SampleColumn* const column = find_sample_column(cohort, condition_column);
    if (!column)
        return cohort.samples[sample].responder ? cohort.tested_condition : cohort.reference_condition;
    if (const auto* labels = std::get_if<SampleColumn::Labels>(&column->values)) return (*labels)[sample];
    const double number = std::get<SampleColumn::Numbers>(column->values)[sample];
    return column->levels.empty() ? fmt::to_string(number)
                                  : column->levels.at(static_cast<std::size_t>(number));
}

std::vector<double> condition_values(const Cohort& cohort, const SampleColumn* column) {
    std::vector<double> values(cohort.samples.size());
    if (!column) {
        std::ranges::transform(cohort.samples, values.begin(), &Sample::responder);
    } else if (const auto* labels = std::get_if<SampleColumn::Labels>(&column->values)) {
        std::ranges::transform(*labels, values.begin(), [&](const std::string& label) {
            return static_cast<double>(std::ranges::find(column->levels, label) - column->levels.begin());
        });
    } else {
        values = std::get<SampleColumn::Numbers>(column->values);
    }
    return values;
}

}  // namespace spide
