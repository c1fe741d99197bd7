#pragma once

#include <cstddef>
#include <vector>

#include "spide/simulate/effect_parameters.hpp"

namespace spide {

/// How the potential ρ, which attracts B cells and carries the planted effect, lies over a sample.
enum class Layout {
    gradient,    ///< ρ rises from 0 to 1 along x.
    clustered,   ///< ρ is a sum of Gaussian bumps, scaled to a maximum of 1.
    random,      ///< ρ is ½ everywhere: a control with no spatial signal.
    multiniche,  ///< As clustered, and a further type takes over C cells along a second field of bumps.
    patches,     ///< Each type clumps along a smooth field of its own, and ρ is a cell's chance of being B.
};

/// Every constant of the cohort simulator, with the value of the spiDE study (Bhuva and Tan).
/// Counts are negative binomial with
///   log μ = log baseline + u + ℓ + [type A] · [responder] · (beta · ρ · [planted] + beta_ct · [flat]).
struct CohortParameters {
    std::size_t n_samples = 24;  ///< Called `S` in scenarios.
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
    std::size_t n_markers = 500;  ///< Marker genes of each type.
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

    // Tissue: genes that depend on each other, and the designs of real cohorts. All is off by default, and
    // any of it combines. z is log(1 + density) at effects.effect_sigma, less its mean over the cells of the
    // same type and sample. docs/tissue.md gives the terms.

    EffectParameters effects = {};
    /// If not 0, the responsive genes are that module's, from 1, each with `effect` times its loading.
    std::size_t effect_module = 0;

    double patch_length = 80;   ///< Under `patches`, a type's log odds are a field of SD 1 with this length,
    double abundance_sd = 0.3;  ///< plus a normal value for each sample.
    double clumping = 1;        ///< In responders, B's log odds are multiplied by this, and gain its log.

    double level_sd = 0;       ///< Of a gene's log mean, in all types alike. It is cut off at ± 3 SD.
    double type_sd = 0;        ///< Of a gene's log mean in each type.
    double population_sd = 0;  ///< Of a gene's log mean in each type of each sample.
    double psi_spread = 0;     ///< ψ is multiplied by a uniform value within 1 ± psi_spread.

    double gene_slope_sd = 0;         ///< Between samples, of each gene's own slope on each z in each type.
    double gene_slope_spread = 0.5;   ///< The SD over genes of the log of that SD.
    double common_slope_sd = 0;       ///< Of slopes that all samples have in common,
    double common_slope_share = 0.2;  ///< in this share of the genes for each type and z.
    double module_sd = 0;             ///< Between samples, of a module's slope on each z in each type.
    std::vector<double> module_sizes = {20, 40, 60, 100, 200};  ///< In genes. Modules may overlap.
    double factor_sd = 0;  ///< Of a gene's loading on a smooth field of SD 1 that genes share.
    std::size_t n_factors = 6;
    double factor_share = 0.15;  ///< Of the genes, for each factor.
    double factor_length = 60;
    double subtype_sd = 0;        ///< Of a gene's log fold change between the two subtypes of a type.
    double subtype_share = 0.15;  ///< Of the genes, for each type.
    /// The slope of a subtype's log odds on the next type's z: its mean, and its SD between samples.
    double subtype_slope = 1.5;
    double subtype_slope_sd = 1.5;
    double outlier_slope = 0;    ///< One sample's added slope in (A, B),
    double outlier_share = 0.2;  ///< in this share of the genes.

    // A sample's share of spillover is (spillover + spillover_response · r) times two uniform values, one
    // within 1 ± spillover_spread of its own and one within 1 ± spillover_slide_spread of its slide.
    double spillover_response = 0;
    double spillover_spread = 0;
    double spillover_slide_spread = 0;

    /// Samples take the stages in turn. The first stage, 0, is the reference condition, and the others
    /// respond. A sample has `effects` times its score, which is uniform within its stage ± score_spread.
    std::size_t n_stages = 2;
    double score_spread = 0;
    bool paired = false;            ///< Whether each turn of the conditions or stages is one patient's.
    double pair_correlation = 0.5;  ///< Of all that varies between samples in genes' levels and slopes.
    std::size_t n_slides = 1;
    /// Odd slides take responders and other samples as slide_share to 1 − slide_share, and even ones the
    /// other way round.
    double slide_share = 0.5;
    bool stratify = true;           ///< Whether the patients, if paired, or else the slides are the strata.
    std::size_t n_covariates = 0;   ///< Standard normal in each sample. Only the first can matter.
    double covariate_shift = 0;     ///< Added to the first in responders.
    double covariate_slope = 0;     ///< The slope in (A, B) for each unit of the first,
    double covariate_share = 0.05;  ///< in this share of the genes.
};

[[nodiscard]] inline bool has_spillover(const CohortParameters& parameters) {
    return parameters.spillover > 0 || parameters.spillover_response > 0;
}

/// Whether any term of log μ needs z.
[[nodiscard]] bool follows_densities(const CohortParameters& parameters);

[[nodiscard]] inline bool has_decoy_type(const CohortParameters& parameters) {
    return parameters.decoy_base != 0 || parameters.decoy_gain != 0;
}

/// The number of cell types that the parameters ask for, the multiniche layout's and the decoy included.
[[nodiscard]] std::size_t type_count(const CohortParameters& parameters);

/// Throws InputError where parameters that are each in range do not fit together, such as more markers
/// than genes. The message uses the scenario's names; the caller adds the file and the place.
void check_consistent(const CohortParameters& parameters);

}  // namespace spide
