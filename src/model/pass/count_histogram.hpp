#pragma once

#include <array>
#include <span>
#include <vector>

#include "model/pass/gamma_sums.hpp"
#include "model/pass/populations.hpp"
#include "spide/data/count_matrix.hpp"

namespace spide {

/// A function's first and second derivative.
struct Derivatives {
    double first = 0;
    double second = 0;
};

/// How often each gene of a tile has each count. The terms of the negative-binomial log-likelihood that hold
/// no mean need only this, which keeps gamma functions out of the passes. r = 1/ψ throughout.
class CountHistogram {
public:
    CountHistogram() = default;
    CountHistogram(const CountMatrix::Tile& tile, const Populations& populations);

    [[nodiscard]] double total(std::size_t lane) const { return genes_[lane].total; }
    [[nodiscard]] const std::vector<Doubles>& population_totals() const { return population_totals_; }
    /// Σ y(y − 1)
    [[nodiscard]] double pairs(std::size_t lane) const { return genes_[lane].pairs; }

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
    };
    /// A large count stands among the small ones as least_stirling_count. `large` has it, and takes that
    /// stand-in away.
    struct Gene {
        std::size_t small_begin = 0;
        std::size_t small_end = 0;
        std::vector<WeightedCounts> large;
        double large_factorials = 0;  ///< Σ log y! over `large`
        double total = 0;
        double pairs = 0;
    };

    /// From the positive counts that occur, ascending.
    [[nodiscard]] Gene add_gene(std::span<const Bin> bins);
    /// Ascending, without 0.
    [[nodiscard]] std::span<const Bin> small_bins(const Gene& gene) const {
        return std::span{small_bins_}.subspan(gene.small_begin, gene.small_end - gene.small_begin);
    }

    std::array<Gene, tile_width> genes_;
    std::vector<Bin> small_bins_;  ///< Gene after gene.
    std::vector<Doubles> population_totals_;
};

}  // namespace spide
