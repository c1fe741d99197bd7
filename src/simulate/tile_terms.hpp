#pragma once

#include <span>

#include "simulate/tissue.hpp"
#include "spide/numerics/lanes.hpp"

namespace spide {

/// The log mean in lanes that hold no gene. It gives no count.
inline constexpr float silent = -1000;

/// For a tile of genes within a sample and a type, log μ = level + ℓ + on_potential · ρ + on_zeta · ζ.
struct TileTerms {
    Floats level = Floats::all(silent);
    Floats on_potential{};
    Floats on_zeta{};
};

void apply_terms(const TileTerms& terms, std::span<const SimulatedCell> cells, std::span<Floats> log_means);

}  // namespace spide
