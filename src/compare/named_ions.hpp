#pragma once

#include <span>
#include <string>

#include "spide/compare/measurements.hpp"

namespace spide::compare {

/// Lists the features, each with the fate that the options or the sheet name for it, or else as modelled.
/// Notes the sheet's unused columns.
/// Throws InputError for a marker or a standard that is not among them.
[[nodiscard]] Measurements with_named_ions(std::span<const std::string> names, const Binning& binning,
                                           const Sheet& sheet, const Options& options);

}  // namespace spide::compare
