#pragma once

#include <cstdint>
#include <span>

#include "spide/numerics/lanes.hpp"
#include "spide/numerics/random.hpp"

namespace spide {

/// One block of random bits serves this many neighbouring cells of a gene.
inline constexpr std::size_t cells_per_block = 4;

/// Which counts are being drawn; each has random numbers of its own.
struct CountAddress {
    Seed seed;
    std::size_t first_gene = 0;
    std::size_t first_cell = 0;  ///< A multiple of cells_per_block.
};

/// Draws negative-binomial counts with variance μ + ψμ², for a tile of genes and a multiple of
/// cells_per_block cells. Small counts invert the distribution function across lanes. The top thousandth of
/// each distribution, which single precision cannot resolve, goes to rare_counts.hpp, and large means to
/// bright_counts.hpp. Throws std::range_error for a count above 2³² − 1.
void draw_counts(const CountAddress& address, std::span<const Floats> log_means, const Doubles& psi,
                 std::span<Lanes<std::uint32_t>> counts);

}  // namespace spide
