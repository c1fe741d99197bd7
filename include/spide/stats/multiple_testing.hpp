#pragma once

#include <span>

namespace spide {

/// Replaces p-values by their Benjamini–Hochberg adjusted values. A NaN stays, and is not counted.
void adjust_bh(std::span<double> p);

}  // namespace spide
