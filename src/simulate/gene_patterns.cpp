#include "simulate/gene_patterns.hpp"

namespace spide {

void GenePatterns::begin(std::span<const double> loadings) {
    std::vector<Floats>& tiles = loadings_.emplace_back(tiles_for(loadings.size()));
    for (std::size_t gene = 0; gene < loadings.size(); ++gene)
        tiles[gene / tile_width][gene % tile_width] = static_cast<float>(loadings[gene]);
}

void GenePatterns::use(std::size_t sample, std::size_t type, std::size_t column, double weight) {
    uses_[sample * n_types_ + type].push_back({static_cast<std::uint32_t>(loadings_.size() - 1),
                                               static_cast<std::uint32_t>(column),
                                               static_cast<float>(weight)});
}

void GenePatterns::use(std::size_t type, std::size_t column) {
    for (std::size_t sample = 0; sample < uses_.size() / n_types_; ++sample) use(sample, type, column, 1);
}

void GenePatterns::add_to(std::size_t tile, std::size_t sample, std::size_t type,
                          std::span<Floats> terms) const {
    for (const Use use : uses_[sample * n_types_ + type]) {
        const Floats loadings = loadings_[use.pattern][tile];
        for (std::size_t lane = 0; lane < tile_width; ++lane)
            terms[use.column][lane] += use.weight * loadings[lane];
    }
}

}  // namespace spide
