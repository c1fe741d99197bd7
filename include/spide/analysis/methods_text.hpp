#pragma once

#include <string>
#include <string_view>

#include "spide/analysis/analysis.hpp"

namespace spide {

/// What an estimate is, to follow "The estimate is".
[[nodiscard]] std::string meaning_of_estimate(const Cohort& cohort, const Comparison& comparison);

/// A paragraph for the methods of a paper, which fits the options that were used.
[[nodiscard]] std::string methods_paragraph(const Cohort& cohort, const Procedure& procedure,
                                            const Analysis& analysis, std::string_view version);

}  // namespace spide
