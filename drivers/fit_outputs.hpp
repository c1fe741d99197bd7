#pragma once

#include <filesystem>
#include <vector>

#include "output_set.hpp"
#include "spide/report/fit_page.hpp"

namespace spide::cli {

/// Every file that `spide fit` may write in the folder of --out.
[[nodiscard]] OutputPlan plan_fit_outputs(std::filesystem::path folder,
                                          std::vector<std::filesystem::path> inputs, bool force);

/// Replaces all files of an earlier fit with those of this one.
void write_fit(OutputSet& outputs, const report::FitReport& results);
/// Adds what the check found.
void write_check(OutputSet& outputs, const report::FitReport& results);

}  // namespace spide::cli
