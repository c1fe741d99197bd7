#pragma once

#include <string_view>

#include "report/study/results.hpp"

/// The sections of a study's report. Each has no blocks if the study gives it nothing to show.
namespace spide::report {

[[nodiscard]] Section overview_section(const Results& results);
[[nodiscard]] Section simulator_section(const Results& results);
[[nodiscard]] Section calibration_section(const Results& results);
[[nodiscard]] Section power_section(const Results& results);
[[nodiscard]] Section stress_section(const Results& results);
[[nodiscard]] Section combiner_section(const Results& results);
[[nodiscard]] Section time_section(const Results& results);
[[nodiscard]] Section paired_section(const Results& results);
[[nodiscard]] Section imaging_section(const Results& results);
[[nodiscard]] Section provenance_section(const Results& results, std::string_view version);

}  // namespace spide::report
