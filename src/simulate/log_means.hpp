#pragma once

#include <span>
#include <vector>

#include "simulate/gene_patterns.hpp"
#include "simulate/genes.hpp"
#include "simulate/regressors.hpp"
#include "simulate/spillover.hpp"
#include "simulate/tissue.hpp"

namespace spide {

/// log μ of every gene in every cell, by the formulas of CohortParameters. It refers to its arguments.
class LogMeans {
public:
    /// A gene's log means before any effect. They differ only in a marker.
    struct Baselines {
        double own_type = 0;
        double other_types = 0;
    };

    LogMeans(const CohortParameters& parameters, Seed seed, std::span<const SimulatedGene> genes,
             std::span<const SimulatedSample> samples, std::span<const TrueEffect> effects);

    /// Appends a tile's values for each cell of a sample.
    void append(std::size_t tile, std::size_t sample, std::vector<Floats>& log_means) const;

private:
    /// Adds what each gene draws by itself in one population.
    void add_own_terms(std::size_t tile, std::size_t sample, std::size_t type, std::span<Floats> terms,
                       std::vector<Floats>& normals) const;

    const CohortParameters& parameters_;
    Seed seed_;
    std::span<const SimulatedGene> genes_;
    std::span<const SimulatedSample> samples_;
    std::vector<Baselines> baselines_;
    RegressorColumns columns_;
    std::vector<std::vector<float>> regressors_;
    GenePatterns patterns_;
    std::vector<Neighbours> neighbours_;  ///< For each sample, if there is spillover.
};

}  // namespace spide
