#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "spide/data/cohort.hpp"

namespace spide {

/// One of Cohort::sample_columns has this name where Sample::responder does not say it all. For three or more
/// conditions it has labels and their levels, and all but the first level are responders. For a trend it has
/// numbers, and the upper half are responders. No covariate has this name.
inline constexpr std::string_view condition_column = "condition";

/// Null if the cohort has none of that name.
[[nodiscard]] const SampleColumn* find_sample_column(const Cohort& cohort, std::string_view name);

struct ConditionGroup {
    std::string name;
    std::vector<std::uint32_t> samples;  ///< At least one.
};

/// From the reference on: one group, two, each of several levels, or the two halves of a trend.
[[nodiscard]] std::vector<ConditionGroup> condition_groups(const Cohort& cohort);

/// The sample's own condition, stage or number.
[[nodiscard]] std::string condition_of(const Cohort& cohort, std::size_t sample);

/// The same as numbers, for all samples: a label is its place among the levels. A null column stands for
/// Sample::responder.
[[nodiscard]] std::vector<double> condition_values(const Cohort& cohort, const SampleColumn* column);

}  // namespace spide
