#include "simulate/expression.hpp"

#include <algorithm>

#include "simulate/count_sampler.hpp"
#include "simulate/log_means.hpp"
#include "simulate/tile_terms.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

/// Cells drawn at once: their counts stay in the L1 cache.
constexpr std::size_t batch_size = 64 * cells_per_block;

/// Draws the counts of one tile of genes, cell after cell.
class TileCounts {
public:
    TileCounts(Seed seed, std::size_t tile, const Doubles& psi, std::size_t enough, CountMatrix& matrix)
        : psi_(psi), enough_(enough), next_{seed, tile * tile_width}, tile_(tile), matrix_(matrix) {}

    /// Takes whole blocks of cells from the front of `log_means`. Cells past the matrix's last are padding.
    void draw(std::vector<Floats>& log_means) {
        const std::size_t n_whole = log_means.size() / cells_per_block * cells_per_block;
        std::array<Lanes<std::uint32_t>, batch_size> counts;
        for (std::size_t first = 0; first < n_whole; first += batch_size) {
            const std::size_t n_drawn = std::min(batch_size, n_whole - first);
            draw_counts(next_, std::span{log_means}.subspan(first, n_drawn), psi_, counts);
            const std::size_t n = std::min(n_drawn, matrix_.n_cells() - next_.first_cell);
            matrix_.set_cells(tile_, next_.first_cell, std::span{counts}.first(n));
            const std::uint64_t least_total = std::ranges::min(totals_);
            for (std::size_t i = 0; i < n && least_total < enough_; ++i) {
                for (std::size_t lane = 0; lane < tile_width; ++lane) totals_[lane] += counts[i][lane];
            }
            next_.first_cell += n;
        }
        log_means.erase(log_means.begin(), log_means.begin() + static_cast<std::ptrdiff_t>(n_whole));
    }

    [[nodiscard]] const Lanes<std::uint64_t>& totals() const { return totals_; }

private:
    Doubles psi_;
    std::size_t enough_;  ///< Totals are no longer kept up once all have reached this.
    Lanes<std::uint64_t> totals_{};
    CountAddress next_;
    std::size_t tile_;
    CountMatrix& matrix_;
};

}  // namespace

Expression simulate_expression(const CohortParameters& parameters, Seed seed,
                               std::span<const SimulatedGene> genes, std::span<const SimulatedSample> samples,
                               std::span<const TrueEffect> effects) {
    std::size_t n_cells = 0;
    for (const auto& sample : samples) n_cells += sample.cells.size();
    Expression expression{{genes.size(), n_cells}, std::vector<std::uint64_t>(genes.size())};
    const LogMeans model(parameters, seed, genes, samples, effects);
    std::vector<std::vector<Floats>> workspaces(thread_count());
    parallel_for(expression.counts.n_tiles(), [&](std::size_t tile, std::size_t thread) {
        const std::size_t first_gene = tile * tile_width;
        const auto own = genes.subspan(first_gene, genes_in_tile(tile, genes.size()));
        const auto psi =
            make_lanes<double>([&](std::size_t lane) { return lane < own.size() ? own[lane].truth.psi : 1; });
        TileCounts counts(seed, tile, psi, parameters.min_total, expression.counts);
        std::vector<Floats>& log_means = workspaces[thread];
        log_means.clear();
        for (std::size_t sample = 0; sample < samples.size(); ++sample) {
            model.append(tile, sample, log_means);
            counts.draw(log_means);
        }
        while (log_means.size() % cells_per_block != 0) log_means.push_back(Floats::all(silent));
        counts.draw(log_means);
        std::copy_n(counts.totals().begin(), own.size(), &expression.totals[first_gene]);
    });
    return expression;
}

}  // namespace spide
