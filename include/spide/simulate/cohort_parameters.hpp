#pragma once

#include <cstddef>

namespace spide {

/// How the potential ρ, which attracts B cells and carries the planted effect, lies over a sample.
enum class Layout {
    gradient,    ///< ρ rises from 0 to 1 along x.
    clustered,   ///< ρ is a sum of Gaussian bumps, scaled to a maximum of 1.
    random,      ///< ρ is ½ everywhere: a control with no spatial signal.
    multiniche,  ///< As clustered, and a further type takes over C cells along a second field of bumps.
};

/// Every constant of the cohort simulator, with the value of the spiDE study (Bhuva and Tan).
/// Counts are negative binomial with
///   log μ = log baseline + u + ℓ + [type A] · [responder] · (beta · ρ · [planted] + beta_ct · [flat]).
struct CohortParameters {
    std::size_t n_samples = 24;  ///< `S`. The first, third, ... are responders.
    std::size_t n_per = 300;     ///< Cells in each sample.
    double field_size = 500;     ///< Side of the square that holds a sample.
    /// A, B and C, then bystanders that share with A and C the cells that are not B. The multiniche
    /// layout has one type more than this.
    std::size_t n_types = 3;

    Layout layout = Layout::gradient;
    std::size_t n_bumps = 4;
    double bump_sd = 60;
    double niche_base = 0.1;  ///< A cell is B with probability niche_base + niche_gain · ρ.
    double niche_gain = 0.75;
    double second_niche_base = 0.1;  ///< Under multiniche, likewise for a C cell to change type.
    double second_niche_gain = 0.7;

    std::size_t n_genes = 10'000;
    std::size_t n_markers = 500;  ///< For each type.
    std::size_t n_housekeeping = 1'500;
    std::size_t n_planted = 300;  ///< For each category: A's markers, housekeeping, background.
    std::size_t n_flat = 100;     ///< For each category, after the planted; only where beta_ct is not 0.
    double marker_min = 0.18;     ///< Means are uniform between min and max.
    double marker_max = 0.32;
    double housekeeping_min = 0.40;
    double housekeeping_max = 1.50;
    double background_min = 0.02;
    double background_max = 0.07;
    double bcv_floor = 0.3;  ///< √ψ = bcv_floor + bcv_scale / √mean.
    double bcv_scale = 1;

    double beta = 2;
    double beta_ct = 0;
    double sample_sd = 0.5;      ///< u is normal with mean 0, for each gene and sample.
    double library_sd = 0.2;     ///< ℓ is normal with mean −sd²/2, so that a cell's factor averages 1.
    std::size_t min_total = 10;  ///< A gene with fewer counts in all is dropped, unless it is planted.
};

/// The number of cell types that the parameters ask for, the multiniche layout's included.
[[nodiscard]] std::size_t type_count(const CohortParameters& parameters);

/// Throws InputError where parameters that are each in range do not fit together, such as more markers
/// than genes. The message uses the scenario's names; the caller adds the file and the place.
void check_consistent(const CohortParameters& parameters);

}  // namespace spide
