#pragma once

#include <string>
#include <vector>

#include "report/study/results.hpp"

namespace spide::report {

/// What the scorecard of the cohort arms says, in a few paragraphs: which arms keep their error rates, which
/// of those finds most, and by how much. None if it is empty.
[[nodiscard]] std::vector<std::string> findings_of(const Results& results);

}  // namespace spide::report
