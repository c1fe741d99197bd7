#pragma once

#include <string>

#include "spide/analysis/calibration.hpp"
#include "spide/io/cohort_input.hpp"
#include "spide/report/page.hpp"

namespace spide::report {

struct FitReport {
    const CohortInput& input;
    const Procedure& procedure;
    const Analysis& analysis;
    const Calibration* calibration = nullptr;  ///< Null if there was no check.
    std::string name = {};                     ///< The input's name.
    std::string command = {};                  ///< The command line, as it was typed.
    std::string version = {};                  ///< The version of spide.
};

/// The report of `spide fit`. Its size is bounded whatever the cohort's. docs/fit.md lists what it shows.
[[nodiscard]] Page fit_page(const FitReport& report);

}  // namespace spide::report
