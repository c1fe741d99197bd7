#pragma once

#include <array>
#include <cstddef>

#include "model/sums/fit_rule.hpp"

namespace spide {

/// The constants of `ebslopes`, in the order of the steps of docs/ebslopes.md. Tolerances of solvers, and
/// ridges that only keep a matrix invertible, stand beside their code.
struct EbSlopesConstants {
    /// A patient with fewer cells of the index type says nothing about a slope's variance.
    std::size_t min_cells = 3;
    /// The shift and the prior are learned from the genes. With fewer they would take up a gene's own effect.
    std::size_t min_genes = 20;

    FitRule fit{// Fitting more genes gains no recall.
                .least_loss = 0.02,
                // Chance passes this in a few genes of a hundred.
                .least_evidence = 2.5,
                .least_curvature = 0.25,
                // A normal prior of SD 3, which keeps the slopes finite in a gene with a handful of counts.
                .slope_penalty = 0.1,
                // The regression between patients takes up what that step leaves.
                .last_gain = 0.5,
                // It bounds what one cell can add to a statistic's square by about 1 / (1 − this).
                .model_share = 0.5};

    /// The shared covariance between patients is learned from so many genes, those with the most information.
    /// It is lost in the counting noise of the others.
    std::size_t covariance_genes = 256;
    /// A patient without a count of a gene adds the information of so many to a prior of 0 for its
    /// differences. A gene that one condition lacks then gets an estimate near 0, and not an arbitrary one.
    double prior_counts = 0.005;
    /// A patient's directions share at most so many weights. With no more types than this, each has its own.
    std::size_t weight_bands = 8;
    /// The multiples of the shared covariance between patients that a gene may have.
    std::array<double, 7> multipliers{0, 0.3, 1, 3, 10, 30, 100};
    /// Where the data cannot tell, the shared covariance stands: this many extra genes have the multiple 1.
    double typical_genes = 10;

    /// The share of a cell's counts taken to have leaked in already. It bounds a gene's part in the patterns
    /// of spillover, so that no one marker can set their size.
    double typical_leak = 0.05;
    /// There is at most one such pattern for so many genes, or they would take up the genes' own effects.
    std::size_t genes_per_leak = 20;

    /// A programme's eigenvalue exceeds Marchenko and Pastur's edge by this factor, since genes differ in
    /// their tails and the largest eigenvalue of noise scatters around the edge.
    double edge_margin = 1.1;
    /// The most programmes in an index type. A labelling costs their square.
    std::size_t max_programmes = 20;
    /// Nor may programmes take more than this share of the patients' degrees of freedom.
    double max_programme_share = 1.0 / 3;
    /// The least share of a gene's variance that is left once its programmes are taken out.
    double least_own_share = 0.3;
    /// A gene with this |z| has half weight in the regression on the programmes, so effects do not steer it.
    double outlying_z = 3.5;
    /// The family-wise level at which a programme's response counts as real. It uses up part of the gate's.
    double programme_level = 0.02;
    /// A gene belongs to a programme if its loading exceeds this many standard errors.
    double member_loading = 2.5;

    /// A test has at most this many degrees of freedom for each patient that the regression leaves over.
    /// However many genes agree on the variances, they all saw the same few patients. Without it, a p below
    /// 10⁻⁵ comes three times too often in six.
    double most_df_per_patient = 8;

    struct Bands {
        std::size_t least_genes;  ///< In each.
        std::size_t most;
    };
    /// Bands of abundance, in which the prior's shares may differ; the rule that gives more counts. Bright
    /// genes may respond more often than faint ones, which a common share would call too readily.
    std::array<Bands, 2> bands{{{100, 3}, {300, 10}}};
    std::size_t max_components = 40;
    /// The genes of a component differ in size by this share.
    double size_spread = 0.3;
    /// Each band counts this many extra genes without an effect, as in Stephens (2017). Where the data cannot
    /// tell, the shares then go to 0.
    double null_genes = 9;
    /// The least effect, in standard errors of a bright gene. Smaller ones cannot be told from a slight error
    /// in the variances, and would lower the local FDR of null genes.
    double least_effect = 1.5;
    /// A slope below this share of its component's size shapes the direction, but counts as no effect. Chance
    /// can give a component such a slope, and every one of its genes would then be called on it.
    double least_part = 0.25;

    /// The gate's alternatives: SDs of effects, in standard errors of a gene at the upper quartile of
    /// precision, and shares of the genes that respond. One responding gene is a further share.
    std::array<double, 2> gate_sizes{2, 5};
    std::array<double, 2> gate_shares{0.02, 0.15};
    /// No gene adds more than this z² to the evidence, which keeps it within single precision.
    double largest_square = 120;
    /// Labellings besides the real one. The least q is 1 / (this + 1).
    std::size_t n_labellings = 199;
    /// A pair's test ends when so many labellings have beaten it, which is when its p has passed 0.05.
    std::size_t n_losses = 10;
    /// With fewer labellings than this, the real one included, no pair could pass at 0.05.
    std::size_t least_labellings = 20;

    /// The p or p_alone that a lead niche needs, and the p that a further niche needs.
    double lead_p = 0.1;
    double further_p = 0.05;
    /// A triplet that is more likely null than this is never called: many sure calls would pay for it.
    double largest_local_fdr = 0.5;
    /// Programmes are never subtracted exactly, and where many are found, weaker ones are missed. So local
    /// FDRs count 1 + this times the share of the degrees of freedom that the programmes take, up to a limit.
    double programme_caution = 4;
    double largest_caution = 1.5;
    /// The share of the level that the calls of a pair which passes the gate falsely may add to the FDR.
    double false_pair_share = 0.1;
    /// The share of the level that the local FDRs of the called rows may use. False pairs take some of the
    /// rest, and a prior that was fitted to the same genes makes local FDRs a little too small.
    double false_row_share = 0.8;
    /// A gene set is tested if so many of its members are. With fewer, its mean is just their own tests
    /// again.
    std::size_t min_set_genes = 5;
    /// Spillover could explain a call if another type expresses the gene over this many times as highly.
    double foreign_ratio = 2;
};

inline constexpr EbSlopesConstants ebslopes_constants;

}  // namespace spide
