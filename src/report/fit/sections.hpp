#pragma once

#include "spide/report/fit_page.hpp"

namespace spide::report {

[[nodiscard]] Section tests_section(const Cohort& cohort, const Analysis& analysis);
[[nodiscard]] Section slopes_section(const Cohort& cohort, const Analysis& analysis, const Method& method);
[[nodiscard]] Section check_section(const Cohort& cohort, const Analysis& analysis,
                                    const Calibration& calibration);

}  // namespace spide::report
