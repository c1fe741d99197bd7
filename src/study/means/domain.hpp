#pragma once

#include <array>
#include <string>
#include <string_view>

#include "study/plan/domain.hpp"

namespace spide::study {

/// As VarianceStratum, but that the last has all features.
inline constexpr std::array<std::string_view, 3> variance_strata{"technical", "biological", "all"};

/// What a record counts for each hypothesis and stratum, in an array that count_array names.
enum class MeansCount { changed, true_calls, unchanged, false_calls, not_tested };

[[nodiscard]] std::string count_array(std::string_view hypothesis, std::string_view stratum);

/// The mean intensities of imaging samples, with two conditions and two tissues.
[[nodiscard]] const Domain& means_domain();

}  // namespace spide::study
