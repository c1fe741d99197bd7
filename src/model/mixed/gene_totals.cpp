#include "model/mixed/gene_totals.hpp"

#include <algorithm>
#include <memory>
#include <optional>

#include "model/pass/shared_weights.hpp"
#include "numerics/blocks.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/numerics/selection.hpp"

namespace spide {
namespace {

/// The tiles that are summed in single precision. It fixes the order of the additions, so it must not follow
/// the threads.
constexpr std::size_t tiles_per_block = 16;

enum class Wanted { weights, both };

/// One sum for each block of tiles and each row, block after block.
class BlockSums {
public:
    BlockSums(const CountModel& model, std::span<const TileFit> fits, std::span<const Floats> caps,
              Wanted wanted)
        : model_(model),
          fits_(fits),
          caps_(caps),
          n_blocks_(blocks_for(fits.size(), tiles_per_block)),
          wanted_(wanted),
          log_likelihoods_(std::make_unique_for_overwrite<float[]>(n_blocks_ * model.n_rows())),
          weights_(std::make_unique_for_overwrite<float[]>(n_blocks_ * model.n_rows())) {
        // A row's sums do not depend on the other rows, so those may be split to suit the threads.
        constexpr std::size_t tasks_per_thread = 16;
        const auto chunks = model.populations().chunks();
        const std::size_t n_parts = std::min(chunks.size(), blocks_for(tasks_per_thread * thread_count(),
                                                                       std::max<std::size_t>(n_blocks_, 1)));
        parallel_for(n_blocks_ * n_parts, [&](std::size_t task) {
            const std::size_t begin = task % n_parts * chunks.size() / n_parts;
            const std::size_t end = (task % n_parts + 1) * chunks.size() / n_parts;
            sum_block(task / n_parts, chunks.subspan(begin, end - begin));
        });
    }

    [[nodiscard]] std::vector<double> log_likelihoods() const { return totals(log_likelihoods_, 1); }
    [[nodiscard]] std::vector<double> mean_weights() const { return totals(weights_, model_.n_genes()); }

private:
    /// The tasks write every entry, so one thread need not first fill them.
    using Unset = std::unique_ptr<float[]>;

    [[nodiscard]] NegativeBinomial genes_of(std::size_t tile) const {
        NegativeBinomial genes(fits_[tile].psi, caps_.empty() ? NegativeBinomial::no_cap : caps_[tile]);
        std::ranges::fill(std::span{genes.size}.subspan(genes_in_tile(tile, model_.n_genes())), 0);
        return genes;
    }

    void sum_block(std::size_t block, std::span<const Chunk> chunks) {
        const Populations& populations = model_.populations();
        const std::size_t first = block * tiles_per_block;
        std::vector<NegativeBinomial> genes;
        for (std::size_t tile = first; tile < std::min(first + tiles_per_block, fits_.size()); ++tile)
            genes.push_back(genes_of(tile));
        std::vector<Floats> predictors(genes.size() * populations.n_terms());
        std::optional<std::size_t> predicted;
        ChunkValues log_likelihoods{};
        ChunkValues weights{};
        const bool both = wanted_ == Wanted::both;
        for (const Chunk& chunk : chunks) {
            for (std::size_t i = 0; i < genes.size(); ++i) {
                const auto predictor =
                    std::span{predictors}.subspan(i * populations.n_terms(), populations.n_terms());
                if (predicted != chunk.population) {
                    model_.design().predict_population(populations, fits_[first + i].coefficients,
                                                       chunk.population, predictor);
                }
                const ChunkSource source{model_.counts().tile(first + i), populations, chunk,
                                         predictor.data()};
                both ? add_to_cells(genes[i], source, log_likelihoods, weights)
                     : add_weights_to_cells(genes[i], source, weights);
            }
            predicted = chunk.population;
            const std::size_t start = block * model_.n_rows() + chunk.begin;
            if (both) take_cell_sums(log_likelihoods, {&log_likelihoods_[start], chunk.size});
            take_cell_sums(weights, {&weights_[start], chunk.size});
        }
    }

    [[nodiscard]] std::vector<double> totals(const Unset& sums, std::size_t divisor) const {
        constexpr std::size_t rows_per_task = 1024;
        std::vector<double> result(model_.n_rows());
        for_blocks(result.size(), rows_per_task, [&](std::size_t begin, std::size_t end) {
            for (std::size_t block = 0; block < n_blocks_; ++block) {
                for (std::size_t row = begin; row < end; ++row)
                    result[row] += sums[block * result.size() + row];
            }
            for (std::size_t row = begin; row < end; ++row) result[row] /= static_cast<double>(divisor);
        });
        return result;
    }

    const CountModel& model_;
    std::span<const TileFit> fits_;
    std::span<const Floats> caps_;
    std::size_t n_blocks_;
    Wanted wanted_;
    Unset log_likelihoods_;
    Unset weights_;
};

}  // namespace

CellSums sum_over_genes(const CountModel& model, std::span<const TileFit> fits) {
    const BlockSums sums(model, fits, {}, Wanted::both);
    return {sums.log_likelihoods(), sums.mean_weights()};
}

std::vector<double> mean_weights(const CountModel& model, std::span<const TileFit> fits,
                                 std::span<const Floats> caps) {
    return BlockSums(model, fits, caps, Wanted::weights).mean_weights();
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
