#pragma once

#include "spide/report/figure.hpp"
#include "spide/simulate/cohort.hpp"

namespace spide::report {

/// One responder of each layout, drawn with the other parameters as given.
[[nodiscard]] Figure layouts_figure(CohortParameters parameters, Seed seed);

}  // namespace spide::report
