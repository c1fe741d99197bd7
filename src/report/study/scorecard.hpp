#pragma once

#include "report/study/results.hpp"

namespace spide::report {

/// A table of the arms' error rates and recall for cohorts, and one for images, where there are results.
void add_scorecards(Section& section, const Results& results);

}  // namespace spide::report
