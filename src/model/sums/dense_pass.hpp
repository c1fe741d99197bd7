#pragma once

#include <span>
#include <vector>

#include "model/sums/index_terms.hpp"

namespace spide {

/// A count that is not 0, of one of a tile's genes.
struct TileEntry {
    std::uint32_t place = 0;  ///< Its row within its section, times the tile's width, plus its lane.
    float count = 0;
};

/// A tile of genes in one section: their means are rate · s · exp(slopes · z).
struct SectionModel {
    const SectionRows& rows;
    std::span<const TileEntry> entries;  ///< By row.
    Floats rate;
    std::span<const Floats> slopes;
    Floats psi;
};

/// Sums over the section's cells. d = 1 / (1 + ψμ), and e and w are as in PatientSum.
struct SectionSums {
    Floats counts{};           ///< Σ y d
    Floats weight{};           ///< Σ w
    Floats squares{};          ///< Σ e²
    Floats poisson_squares{};  ///< Σ y d², which is what Σ e² would be about with no dispersion.
    Floats squared_weights{};  ///< Σ w²

    std::vector<Floats> scores;    ///< Σ e z
    std::vector<Floats> weighted;  ///< Σ w z; with the sandwich, Σ w x for all directions.
    /// Only with the sandwich: Σ e² x and Σ e² x² for all directions.
    std::vector<Floats> first_moments;
    std::vector<Floats> second_moments;

    std::vector<float> scratch;
};

enum class Sandwich : bool { no, yes };

/// It reuses the memory of `sums`.
void sum_section(const IndexTerms& terms, const SectionModel& model, Sandwich sandwich, SectionSums& sums);

}  // namespace spide
