#pragma once

#include <span>
#include <vector>

#include "simulate/tissue.hpp"
#include "spide/numerics/lanes.hpp"

namespace spide {

inline constexpr std::size_t n_waves = 16;

/// The fields of a tile of genes in one sample.
struct SmoothField {
    Seed seed;
    std::size_t first_gene = 0;
    std::size_t sample = 0;
    double sd = 0;
    double length = 0;
    Purpose purpose = Purpose::smooth_field;
};

/// Adds sd · √(2 / n_waves) · Σ_j cos(ω_j · position + φ_j) to each cell's values, with ω_j ~ N(0, I /
/// length²) and φ_j uniform. Wave j takes the size and the direction of ω, then φ, from the first three
/// values of Stream(seed, purpose, gene, sample · n_waves + j).bits().
void add_smooth_field(const SmoothField& field, std::span<const SimulatedCell> cells,
                      std::span<Floats> values);

/// The fields that `n` genes would have, for other uses: cells × n, cell after cell.
[[nodiscard]] std::vector<double> smooth_fields(SmoothField field, std::size_t n,
                                                std::span<const SimulatedCell> cells);

}  // namespace spide
