#pragma once

#include <array>
#include <span>
#include <vector>

#include "model/strata.hpp"
#include "spide/data/count_matrix.hpp"

namespace spide {

/// A function's first and second derivative.
struct Derivatives {
    double first = 0;
    double second = 0;
};

/// How often each gene of a tile has each count. The terms of the negative-binomial log-likelihood that hold
/// no mean need only this, which keeps gamma functions out of the sweeps. r = 1/ψ throughout.
class CountHistogram {
public:
    CountHistogram() = default;
    CountHistogram(const CountMatrix::Tile& tile, const Strata& strata);

    [[nodiscard]] double total(std::size_t lane) const;
    /// Σ y(y − 1)
    [[nodiscard]] double pairs(std::size_t lane) const;

    /// Σ log [Γ(y + r) / (Γ(r) y!)]: what the kernels of likelihood.hpp leave out.
    [[nodiscard]] double log_coefficients(std::size_t lane, double psi) const;
    /// Of Σ log [ψʸ Γ(y + r) / Γ(r)], with respect to log ψ.
    [[nodiscard]] Derivatives dispersion_derivatives(std::size_t lane, double psi) const;
    /// The kernels' log-likelihood where each mean equals its count.
    [[nodiscard]] double saturated(std::size_t lane, double psi) const;

private:
    struct Bin {
        double count;
        double n_cells;
        double n_at_least;  ///< Cells with this count or more.
    };

    [[nodiscard]] std::span<const Bin> bins(std::size_t lane) const {
        return {bins_.data() + starts_[lane], bins_.data() + starts_[lane + 1]};
    }

    std::vector<Bin> bins_;  ///< Lane after lane, the positive counts that occur, ascending.
    std::array<std::size_t, tile_width + 1> starts_{};
};

}  // namespace spide
