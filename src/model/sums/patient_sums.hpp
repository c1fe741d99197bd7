#pragma once

#include <span>
#include <vector>

#include "model/sums/fit_rule.hpp"
#include "model/sums/index_terms.hpp"
#include "numerics/lane_arrays.hpp"

namespace spide {

/// One patient's sums for a tile of genes. μ is a cell's mean, e = (y − μ) / (1 + ψμ) its residual and
/// w = μ / (1 + ψμ) its weight. All is 0 for a gene that has no count in the patient.
template <class Entry>
struct PatientSum {
    PatientSum(Entry* entries, std::size_t n_slopes)
        : information(entries[0]),
          weight(entries[1]),
          score(entries + 2, n_slopes),
          squares(entries + 2 + n_slopes, 2 * n_slopes + 1) {}

    [[nodiscard]] static constexpr std::size_t size(std::size_t n_slopes) { return 3 * n_slopes + 3; }

    Entry& information;        ///< a, where the information on the slopes is a · G.
    Entry& weight;             ///< Σ w
    std::span<Entry> score;    ///< u = Σ e z. The patient's slopes are (a · G)⁻¹ u.
    std::span<Entry> squares;  ///< Σ e² x² for each direction x, and last Σ e².
};

/// The PatientSum of every tile and patient.
class PatientSums {
public:
    /// All 0.
    PatientSums(std::size_t n_genes, std::size_t n_patients, std::size_t n_slopes);

    [[nodiscard]] std::size_t n_tiles() const { return tiles_.size(); }
    [[nodiscard]] PatientSum<Floats> of(std::size_t tile, std::size_t patient) {
        return {&tiles_[tile][patient * PatientSum<Floats>::size(n_slopes_)], n_slopes_};
    }
    [[nodiscard]] PatientSum<const Floats> of(std::size_t tile, std::size_t patient) const {
        return {&tiles_[tile][patient * PatientSum<Floats>::size(n_slopes_)], n_slopes_};
    }

    void copy_gene(const PatientSums& source, std::size_t from, std::size_t to);
    void clear_gene(std::size_t gene);

private:
    std::size_t n_slopes_;
    std::vector<std::vector<Floats>> tiles_;
};

/// What one index type's counts say of each gene in each patient, blind to the conditions.
struct GeneSums {
    /// `terms` must outlive the sums.
    GeneSums(const IndexTerms& terms, const FitRule& rule);

    [[nodiscard]] bool is_usable(std::size_t gene) const {
        return usable[gene / tile_width][gene % tile_width];
    }
    [[nodiscard]] std::vector<std::size_t> usable_genes() const;

    const IndexTerms* terms;
    /// `information` and `score` are divided by the gene's Pearson scale, and the score includes the slopes
    /// that all patients share. `squares` have become *excesses*: the share by which a score's variance along
    /// each direction exceeds what the information says, and last their mean. An unusable gene has 0.
    PatientSums sums;
    std::vector<Floats> psi;
    std::vector<LaneSet> usable;  ///< Those that have information, and whose fit, if any, converged.
};

}  // namespace spide
