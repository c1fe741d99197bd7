#pragma once

#include "report/fit/pictures.hpp"
#include "spide/report/fit_page.hpp"

namespace spide::report {

[[nodiscard]] Section tests_section(const Cohort& cohort, const Analysis& analysis);
[[nodiscard]] Section calls_section(const Cohort& cohort, const Analysis& analysis, const ShownTissue& shown);
[[nodiscard]] Section check_section(const Cohort& cohort, const Analysis& analysis,
                                    const Calibration& calibration);

}  // namespace spide::report
