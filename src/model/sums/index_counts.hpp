#pragma once

#include <span>
#include <vector>

#include "model/patients/patient_labels.hpp"
#include "spide/data/sparse_counts.hpp"

namespace spide {

/// One type's cells in one tissue section: neighbouring rows of IndexCounts.
struct SectionRows {
    std::size_t begin = 0;
    std::size_t end = 0;
    double size = 0;             ///< Σ s, over the cells' size factors.
    double squared_size = 0;     ///< Σ s²
    std::vector<Floats> totals;  ///< Each gene's count.
};

/// The counts of one index type, and all that follows from them alone. The rows are its cells, by patient and
/// then by section.
struct IndexCounts {
    /// `candidates` are cells of one type. A cell that is alone in its section says nothing about a slope and
    /// is left out, and so is a sample that has no count or fewer than `min_cells` others.
    IndexCounts(const Cohort& cohort, std::vector<std::uint32_t> candidates, std::size_t min_cells);

    [[nodiscard]] std::size_t n_tiles() const { return tiles_for(n_genes); }
    [[nodiscard]] std::size_t n_rows() const { return cells.size(); }
    /// Where a patient's sections begin and end in `sections`.
    [[nodiscard]] std::pair<std::size_t, std::size_t> sections_of(std::size_t patient) const {
        return {first_sections[patient], first_sections[patient] + patients[patient].n_intercepts};
    }

    std::size_t n_genes;
    std::vector<std::uint32_t> cells;
    SparseCounts counts;
    std::vector<Patient> patients;
    std::vector<SectionRows> sections;
    std::vector<std::size_t> first_sections;  ///< Of each patient.

    /// Each row's size factor s, with a mean of 1. It follows 1 + the cell's total count, with each gene
    /// weighted by 1 / (1 + its mean), so that no few bright genes decide it.
    std::vector<float> sizes;
    double size_variation = 0;   ///< Their squared coefficient of variation within sections.
    std::vector<double> totals;  ///< Of each gene.
    /// Each gene's dispersion, by moments, if its mean is s times a rate for each section.
    std::vector<Floats> psi;
};

/// A dispersion is kept within these.
inline constexpr float least_psi = 1e-3F;
inline constexpr float most_psi = 1e3F;

}  // namespace spide
