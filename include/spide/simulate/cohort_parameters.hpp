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
    std::size_t n_samples = 24;  ///< `S`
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

    // Stress: what real cohorts have and the study's simulator lacks. All is off by default, and any of it
    // combines. Terms add to log μ, with A = [type A], r = [responder], K = [stressed gene], and ζ the
    // log(1 + density of B), standardised over all cells. docs/stress.md gives the scenarios.

    double stress_share = 0.025;  ///< Of all genes; K is drawn from A's markers and the housekeeping genes.
    double zeta_sigma = 50;       ///< The bandwidth of ζ's density.
    double slope_sd = 0;          ///< A · c · (ρ − ½), with c normal for each gene and sample.
    /// A sample's offset o is uniform up to this, and its A cells keep to x above o · field_size.
    double composition_shift = 0;
    double beta_composition = 0;  ///< K · A · r · beta_composition · (o − 0.3)
    double smooth_sd = 0;  ///< Of a field for each gene and sample, with correlation exp(−d² / 2·length²).
    double smooth_length = 100;
    double depth_niche = 0;  ///< (depth_niche + depth_response · r) · ζ
    double depth_response = 0;
    double shared_niche = 0;  ///< K · (shared_niche · ζ + shared_response · r)
    double shared_response = 0;
    double spillover = 0;  ///< The share of a cell's μ that is the mean of its neighbours' instead.
    double spillover_radius = 20;
    double decoy_base = 0;  ///< A C cell takes a further type with probability decoy_base + decoy_gain · ρ.
    double decoy_gain = 0;
    double beta_density = 0;          ///< K · A · r · beta_density · ζ
    double beta_reversing = 0;        ///< K · A · (2r − 1) · beta_reversing · (ρ − ½)
    std::size_t responder_every = 2;  ///< The first of every so many samples responds.
    double size_sd = 0;               ///< Samples' sizes are log-normal, with mean n_per.
    std::size_t min_per = 25;         ///< The least size, where size_sd is not 0.
};

[[nodiscard]] inline bool has_decoy_type(const CohortParameters& parameters) {
    return parameters.decoy_base != 0 || parameters.decoy_gain != 0;
}

/// The number of cell types that the parameters ask for, the multiniche layout's and the decoy included.
[[nodiscard]] std::size_t type_count(const CohortParameters& parameters);

/// Throws InputError where parameters that are each in range do not fit together, such as more markers
/// than genes. The message uses the scenario's names; the caller adds the file and the place.
void check_consistent(const CohortParameters& parameters);

}  // namespace spide
