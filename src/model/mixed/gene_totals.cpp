#include "model/mixed/gene_totals.hpp"

#include "numerics/blocks.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/numerics/selection.hpp"

namespace spide {
namespace {

/// The tiles that one task sums. It fixes the order of the additions, so it must not follow the threads.
constexpr std::size_t tiles_per_block = 16;

float sum_of(const Floats& lanes) {
    std::array<float, 4> quarters{};
    for (std::size_t i = 0; i < 4; ++i)
        quarters[i] = (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12]);
    return (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
}

struct BlockSum {
    float log_likelihood;
    float weight;
};

struct BlockTile {
    NegativeBinomial genes;
    TilePredictor predictor;
};

std::vector<BlockSum> sum_block(const Populations& populations, std::span<const BlockTile> tiles) {
    std::vector<BlockSum> sums(populations.n_rows());
    Entries entries;
    for (const Chunk& chunk : populations.chunks()) {
        ChunkValues log_likelihoods{};
        ChunkValues weights{};
        for (const BlockTile& tile : tiles) {
            load_entries(tile.genes, tile.predictor.source(chunk), entries);
            add_to_cells(tile.genes, entries, log_likelihoods, weights);
        }
        for (std::size_t i = 0; i < chunk.size; ++i)
            sums[chunk.begin + i] = {sum_of(log_likelihoods[i]), sum_of(weights[i])};
    }
    return sums;
}

}  // namespace

CellSums sum_over_genes(const CountModel& model, std::span<const TileFit> fits,
                        std::span<const Floats> caps) {
    std::vector<std::vector<BlockSum>> blocks(blocks_for(fits.size(), tiles_per_block));
    for_blocks(fits.size(), tiles_per_block, [&](std::size_t begin, std::size_t end) {
        std::vector<BlockTile> tiles;
        for (std::size_t tile = begin; tile < end; ++tile) {
            NegativeBinomial genes(fits[tile].psi, caps.empty() ? NegativeBinomial::no_cap : caps[tile]);
            std::ranges::fill(std::span{genes.size}.subspan(genes_in_tile(tile, model.n_genes())), 0);
            tiles.push_back({genes, {model, tile, fits[tile].coefficients}});
        }
        blocks[begin / tiles_per_block] = sum_block(model.populations(), tiles);
    });

    CellSums sums{std::vector<double>(model.n_rows()), std::vector<double>(model.n_rows())};
    for (const auto& block : blocks) {
        for (std::size_t row = 0; row < model.n_rows(); ++row) {
            sums.log_likelihoods[row] += block[row].log_likelihood;
            sums.mean_weights[row] += block[row].weight;
        }
    }
    for (double& weight : sums.mean_weights) weight /= static_cast<double>(model.n_genes());
    return sums;
}

std::vector<Floats> predictor_caps(const CountModel& model, std::span<const TileFit> fits) {
    constexpr float cap_in_mads = 4;
    std::vector<Floats> caps(fits.size(), NegativeBinomial::no_cap);
    parallel_for(fits.size(), [&](std::size_t tile) {
        const auto predictors = model.design().predictors(model.populations(), fits[tile].coefficients);
        std::vector<float> eta(model.n_rows() + tile_width);
        MedianFinder finder;
        for (std::size_t lane = 0; lane < genes_in_tile(tile, model.n_genes()); ++lane) {
            predict_gene(model.populations(), predictors, lane, eta);
            caps[tile][lane] = finder.upper_fence(std::span{eta}.first(model.n_rows()), cap_in_mads);
        }
    });
    return caps;
}

}  // namespace spide
