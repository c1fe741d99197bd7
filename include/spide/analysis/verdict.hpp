#pragma once

#include <string>
#include <vector>

#include "spide/analysis/calibration.hpp"

/// A check in words, for the terminal and the report alike. Users' names are quoted and escaped.
namespace spide {

/// The verdict, whether to use the calls, and what to do next, in two lines.
[[nodiscard]] std::string advice_of(const Procedure& procedure, const Analysis& analysis,
                                    const Calibration& calibration);

/// A line for each null, with the reasons for its verdict.
[[nodiscard]] std::vector<std::string> describe(const Cohort& cohort, const Analysis& analysis,
                                                const Calibration& calibration);

/// Such as "Toroidal shift, pooled test".
[[nodiscard]] std::string title_of(const NullResult& null);

}  // namespace spide
