#include "simulate/expression.hpp"

#include <algorithm>
#include <cmath>

#include "simulate/count_sampler.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

/// Cells drawn at once: their means and counts stay in the L1 cache.
constexpr std::size_t batch_size = 64 * cells_per_block;

/// The log mean in lanes that hold no gene. It gives no count.
constexpr double silent = -1000;

/// The effect on the gene at `place` within a category that has planted genes.
GeneEffect effect_at(const CohortParameters& p, std::size_t place) {
    if (place < p.n_planted) return GeneEffect::planted;
    return p.beta_ct != 0 && place < p.n_planted + p.n_flat ? GeneEffect::flat : GeneEffect::none;
}

SimulatedGene simulate_gene(const CohortParameters& p, Seed seed, std::size_t gene) {
    Stream stream{seed, Purpose::gene_means, gene};
    const double background = stream.uniform(p.background_min, p.background_max);
    const std::size_t n_markers = type_count(p) * p.n_markers;
    GeneTruth truth;
    if (gene < n_markers) {
        truth.category = GeneCategory::marker;
        truth.marker_of = gene / p.n_markers;
        truth.effect =
            truth.marker_of == planted_pair.index ? effect_at(p, gene % p.n_markers) : GeneEffect::none;
        truth.mean = stream.uniform(p.marker_min, p.marker_max);
    } else if (gene < n_markers + p.n_housekeeping) {
        truth.category = GeneCategory::housekeeping;
        truth.effect = effect_at(p, gene - n_markers);
        truth.mean = stream.uniform(p.housekeeping_min, p.housekeeping_max);
    } else {
        truth.effect = effect_at(p, gene - n_markers - p.n_housekeeping);
        truth.mean = background;
    }
    const double bcv = p.bcv_floor + p.bcv_scale / std::sqrt(truth.mean);
    truth.psi = bcv * bcv;
    return {truth, truth.marker_of ? background : truth.mean};
}

/// The log means of one tile of genes, for cells that come sample by sample and type by type.
class TileMeans {
public:
    TileMeans(const CohortParameters& p, Seed seed, std::span<const SimulatedGene> genes,
              std::size_t first_gene, std::span<const Sample> samples)
        : p_(p), seed_(seed), genes_(genes), first_gene_(first_gene), samples_(samples) {}

    Floats operator()(const SimulatedCell& cell) {
        if (cell.cell.sample != sample_ || cell.cell.type != type_) enter(cell.cell);
        const auto library = static_cast<float>(cell.log_library);
        const auto potential = static_cast<float>(cell.potential);
        return make_lanes<float>(
            [&](std::size_t lane) { return level_[lane] + library + slope_[lane] * potential; });
    }

private:
    void enter(const Cell& cell) {
        const bool responds = cell.type == planted_pair.index && samples_[cell.sample].responder;
        for (std::size_t lane = 0; lane < genes_.size(); ++lane) {
            const auto& [truth, off_type_mean] = genes_[lane];
            if (cell.sample != sample_) {
                intercept_[lane] =
                    p_.sample_sd *
                    Stream(seed_, Purpose::sample_intercepts, first_gene_ + lane, cell.sample).normal();
            }
            const double flat = responds && truth.effect == GeneEffect::flat ? p_.beta_ct : 0;
            const double baseline = truth.marker_of == cell.type ? truth.mean : off_type_mean;
            level_[lane] = static_cast<float>(std::log(baseline) + intercept_[lane] + flat);
            slope_[lane] = responds && truth.effect == GeneEffect::planted ? static_cast<float>(p_.beta) : 0;
        }
        sample_ = cell.sample;
        type_ = cell.type;
    }

    Doubles intercept_{};
    Floats level_ = Floats::all(silent);
    Floats slope_{};
    const CohortParameters& p_;
    Seed seed_;
    std::span<const SimulatedGene> genes_;
    std::size_t first_gene_;
    std::span<const Sample> samples_;
    std::optional<std::uint32_t> sample_;
    std::uint32_t type_ = 0;
};

}  // namespace

std::vector<SimulatedGene> simulate_genes(const CohortParameters& parameters, Seed seed) {
    std::vector<SimulatedGene> genes;
    genes.reserve(parameters.n_genes);
    for (std::size_t gene = 0; gene < parameters.n_genes; ++gene)
        genes.push_back(simulate_gene(parameters, seed, gene));
    return genes;
}

Expression simulate_expression(const CohortParameters& parameters, Seed seed,
                               std::span<const SimulatedGene> genes, std::span<const Sample> samples,
                               std::span<const SimulatedCell> cells) {
    Expression expression{{genes.size(), cells.size()}, std::vector<std::uint64_t>(genes.size())};
    parallel_for(expression.counts.n_tiles(), [&](std::size_t tile) {
        const std::size_t first_gene = tile * tile_width;
        const auto own = genes.subspan(first_gene, genes_in_tile(tile, genes.size()));
        const auto psi =
            make_lanes<double>([&](std::size_t lane) { return lane < own.size() ? own[lane].truth.psi : 1; });
        TileMeans means(parameters, seed, own, first_gene, samples);
        std::array<Floats, batch_size> log_means;
        std::array<Lanes<std::uint32_t>, batch_size> counts;
        Lanes<std::uint64_t> totals{};
        for (std::size_t first = 0; first < cells.size(); first += batch_size) {
            const std::size_t n = std::min(batch_size, cells.size() - first);
            std::size_t n_drawn = 0;
            for (; n_drawn < n; ++n_drawn) log_means[n_drawn] = means(cells[first + n_drawn]);
            for (; n_drawn % cells_per_block != 0; ++n_drawn) log_means[n_drawn].fill(silent);
            draw_counts({seed, first_gene, first}, std::span{log_means}.first(n_drawn), psi, counts);
            expression.counts.set_cells(tile, first, std::span{counts}.first(n));
            for (std::size_t i = 0; i < n; ++i) {
                for (std::size_t lane = 0; lane < tile_width; ++lane) totals[lane] += counts[i][lane];
            }
        }
        std::copy_n(totals.begin(), own.size(), &expression.totals[first_gene]);
    });
    return expression;
}

}  // namespace spide
