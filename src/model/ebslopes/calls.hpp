#pragma once

#include <span>
#include <vector>

namespace spide {

/// What is known of one gene in one index type, on one tested niche.
struct NicheEvidence {
    double t = 0;  ///< With the other densities' differences fitted too.
    double p = 0;
    double t_alone = 0;  ///< With those at 0.
    double p_alone = 0;
    double local_fdr = 0;
    double posterior_z = 0;  ///< The posterior mean, over the standard error that t_alone has.
};

/// The niche that the prior holds most responsible, or with no word from it the one with the largest t_alone.
[[nodiscard]] std::size_t lead_niche(std::span<const NicheEvidence> niches);

/// Whether the prior and the row's own data agree well enough for it to be called.
[[nodiscard]] bool is_supported(const NicheEvidence& niche, bool is_lead);

/// A supported row of one of a family's tables.
struct Candidate {
    std::size_t row = 0;
    std::size_t lead_row = 0;  ///< Of its gene and index type. That row must be a candidate too.
    double local_fdr = 0;      ///< Raised for what programmes may have left.
    /// The same for all rows of a gene in an index type, in all tables.
    std::size_t finding = 0;
    std::size_t table = 0;
};

/// Sets the candidates' q, and leaves the other rows alone. At a level, the pairs whose gate_p is far enough
/// within it are open, and their candidates are called from the least local FDR up while the sum of those
/// stays within a share of the level times the number of findings. Both lists have an entry for each table. A
/// row's pair is its number modulo that of the pairs.
void set_q(std::vector<Candidate> candidates, std::span<const std::vector<double>> gate_p,
           std::span<const std::span<double>> q);

}  // namespace spide
