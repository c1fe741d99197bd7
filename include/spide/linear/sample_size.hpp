#pragma once

#include <cstddef>
#include <optional>

namespace spide::linear {

/// Two conditions of n subjects each, or two tissues in each of n subjects.
struct Comparison {
    bool within_subjects = false;
    double var_subject = 0;
    double var_residual = 1;
    double difference = 1;
    double alpha = 0.05;  ///< The level of one two-sided test.
};

/// The level of each test at which a false discovery rate of `fdr` is expected, where there are `nulls`
/// unchanged features for each changed one.
[[nodiscard]] double level_for_fdr(double fdr, double power, double nulls);

/// Of the t test on `n` subjects, from the noncentral t distribution. `n` is at least 2.
[[nodiscard]] double t_power(const Comparison& comparison, std::size_t n);

/// The least n whose t_power suffices, unless that is above a million.
[[nodiscard]] std::optional<std::size_t> subjects_needed(const Comparison& comparison, double power);

/// The normal formula of Rogers et al. (2026), unrounded. It is far too hopeful where n is small.
[[nodiscard]] double subjects_by_normal(const Comparison& comparison, double power);

}  // namespace spide::linear
