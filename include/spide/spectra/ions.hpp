#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spide/spectra/binning.hpp"

// Features as users name them.

namespace spide {

/// The feature of that name, or else the nearest of those whose name is an m/z within the tolerance of it.
[[nodiscard]] std::optional<std::size_t> find_ion(std::span<const std::string> features, std::string_view ion,
                                                  const Binning& binning);

/// The same for each. Throws InputError, which starts with `option` and names the nearest feature.
[[nodiscard]] std::vector<std::size_t> find_ions(std::span<const std::string> features,
                                                 std::span<const std::string> ions, const Binning& binning,
                                                 std::string_view option);

/// The m/z that the name is, if it is one. R may have put an X before it, or a spreadsheet a comma in it.
[[nodiscard]] std::optional<double> mz_of(std::string_view name);

/// Of distinct, ascending values: with four decimals, or as many more as tell them all apart.
[[nodiscard]] std::vector<std::string> mz_names(std::span<const double> mz);

}  // namespace spide
