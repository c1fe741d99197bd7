#pragma once

#include <cstddef>
#include <span>

// The sweeps over spectra. Every `const float*` here points to whole tiles on a 64-byte
// boundary, as in Image. The order of each sum is fixed, so targets with fused multiply-add agree exactly.

namespace spide {

/// Sets `squares[i * centres.size() + c]` to the sum over features j of
/// (spectra[i][j] * scale[j] - centres[c][j])². A null `scale` stands for ones.
/// It is fastest where each spectrum follows the one before in memory.
void squared_distances(std::span<const float* const> spectra, std::span<const float* const> centres,
                       const float* scale, std::size_t n_tiles, std::span<double> squares);

/// Adds spectra[i][first_value + j] to `totals[j]`, for each i in order; unless `mean` is null, it adds the
/// squared deviation from mean[first_value + j] instead. The values are those of whole tiles.
void add_spectra(std::span<const float* const> spectra, std::size_t first_value, const double* mean,
                 std::span<double> totals);

}  // namespace spide
