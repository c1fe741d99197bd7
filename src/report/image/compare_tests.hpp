#pragma once

#include "spide/compare/results.hpp"
#include "spide/report/page.hpp"

namespace spide::report {

/// A volcano plot for each contrast, and the samples of each feature that is called.
[[nodiscard]] Section contrasts_section(const compare::Results& results);

}  // namespace spide::report
