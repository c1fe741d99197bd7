#pragma once

#include <limits>
#include <span>

#include "model/pass/predictors.hpp"

// Negative-binomial kernels, for one tile of genes and a chunk of cells. The variance is μ + ψμ² with
// μ = exp η, and w = μ / (1 + ψμ). "Log-likelihood" means y·log [ψμ / (1 + ψμ)] − log(1 + ψμ) / ψ here;
// adding CountHistogram::log_coefficients completes it.

namespace spide {

/// What the kernels need of a tile's genes. η is held between min_eta and each gene's max_eta.
struct NegativeBinomial {
    static constexpr float min_eta = -30;
    static constexpr Floats no_cap = Floats::all(60);

    explicit NegativeBinomial(const Doubles& psi, const Floats& cap = no_cap);

    Floats size;  ///< 1/ψ
    Floats log_psi;
    Floats max_eta;
};

/// One chunk's entries, halfway to what the kernels compute of them. The rest is a loop of its own: the CPU
/// overlaps many short chains of dependent instructions, but few long ones.
struct Entries {
    std::size_t n_rows = 0;
    ChunkValues y;
    ChunkValues log_x;  ///< log ψμ
    ChunkValues small;  ///< exp −|log ψμ|
};

void load_entries(const NegativeBinomial& genes, const ChunkSource& source, Entries& entries);

/// The derivatives, with respect to log ψ, of the log-likelihood less y·log ψ.
/// CountHistogram::dispersion_derivatives completes them.
struct DispersionSums {
    Doubles first{};
    Doubles second{};
};

struct NewtonSums {
    Doubles log_likelihood{};
    DispersionSums dispersion;
    /// Of η as the kernels hold it.
    Floats least_eta = Floats::all(std::numeric_limits<float>::infinity());
    Floats greatest_eta = Floats::all(-std::numeric_limits<float>::infinity());
};

/// The derivative of each entry's log-likelihood with respect to η, and minus the second, which is positive.
void newton_terms(const NegativeBinomial& genes, const Entries& data, std::span<Floats> scores,
                  std::span<Floats> curvatures, NewtonSums& sums);

struct FitSums {
    Doubles log_likelihood{};
    Doubles weight{};   ///< Σ w
    Doubles pearson{};  ///< Σ (y − μ)² / (μ + ψμ²)
};

/// Each entry's w.
void fisher_terms(const NegativeBinomial& genes, const Entries& data, std::span<Floats> weights,
                  FitSums& sums);

struct SandwichTerms {
    ChunkValues scores;   ///< e = (y − μ) / (1 + ψμ)
    ChunkValues weights;  ///< w = μ / (1 + ψμ)
};

void sandwich_terms(const NegativeBinomial& genes, const Entries& data, SandwichTerms& terms);

void add_dispersion_derivatives(const NegativeBinomial& genes, const Entries& data, DispersionSums& sums);

/// Any number of cells, for models with η = offset + intercept. Neighbours that have the same offsets share a
/// row, as most do while the slopes are 0.
struct PooledRows {
    PooledRows(std::vector<Floats> cell_counts, std::vector<Floats> cell_offsets);

    std::vector<Floats> y;  ///< Summed over the row's cells.
    std::vector<Floats> offsets;
    std::vector<Floats> bases;  ///< exp offset
    std::vector<float> n_cells;
};

/// Each gene's maximum-likelihood intercept, to about 10⁻⁴. The search begins at `start`, which a gene with
/// no counts keeps.
[[nodiscard]] Floats fit_intercepts(const NegativeBinomial& genes, const PooledRows& rows,
                                    const Floats& start);

/// Adds the log-likelihood and Σ w at the given intercepts. Leaves the Pearson sum alone.
void add_shifted_fit(const NegativeBinomial& genes, const PooledRows& rows, const Floats& intercept,
                     FitSums& sums);

}  // namespace spide
