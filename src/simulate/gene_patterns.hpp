#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spide/numerics/lanes.hpp"

namespace spide {

/// All that makes genes move together. A pattern has a loading for each gene. In some populations it is
/// added, with a weight, to the genes' terms on some of the regressors.
class GenePatterns {
public:
    GenePatterns(std::size_t n_samples, std::size_t n_types)
        : n_types_(n_types), uses_(n_samples * n_types) {}

    /// Begins a new pattern, to which the next calls of use() refer.
    void begin(std::span<const double> loadings);
    void use(std::size_t sample, std::size_t type, std::size_t column, double weight);
    /// In all samples, with a weight of 1.
    void use(std::size_t type, std::size_t column);

    /// Adds the patterns to a tile's terms in one population.
    void add_to(std::size_t tile, std::size_t sample, std::size_t type, std::span<Floats> terms) const;

private:
    struct Use {
        std::uint32_t pattern = 0;
        std::uint32_t column = 0;
        float weight = 0;
    };

    std::size_t n_types_;
    std::vector<std::vector<Floats>> loadings_;  ///< For each pattern, its tiles.
    std::vector<std::vector<Use>> uses_;         ///< For each sample and type.
};

}  // namespace spide
