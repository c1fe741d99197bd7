#pragma once

#include <cstdint>
#include <span>

#include "simulate/count_sampler.hpp"

namespace spide {

/// The most entries that one call of draw_bright_counts takes.
inline constexpr std::size_t max_bright_entries = 1024;

/// Draws some entries of `counts` as draw_counts describes, in a time that does not grow with the mean: each
/// is a Poisson count with a gamma rate, in double precision from uniforms of 42 bits. An entry is cell ·
/// tile_width + lane, and its count does not depend on the others. `psi` must be positive. Throws
/// std::range_error for a count above 2³² − 1, rather than clip it.
void draw_bright_counts(const CountAddress& address, std::span<const std::uint32_t> entries,
                        const Floats* log_means, const Doubles& psi, Lanes<std::uint32_t>* counts);

}  // namespace spide
