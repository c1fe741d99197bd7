#include "report/study/cohort_summary.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "spide/stats/summary.hpp"

namespace spide::report {
namespace {

/// The cells of each sample and type, with the index type's split at its median potential.
class Compartments {
public:
    explicit Compartments(const SimulatedCohort& data)
        : n_types_(data.cohort.types.size()), cells_(data.cohort.samples.size() * n_types_ * 2) {
        const std::vector<Cell>& cells = data.cohort.cells;
        const auto& potential = data.truth.potential;
        std::vector<std::vector<double>> of_index(data.cohort.samples.size());
        for (std::size_t i = 0; i < cells.size(); ++i) {
            if (cells[i].type == data.truth.pair.index) of_index[cells[i].sample].push_back(potential[i]);
        }
        std::vector<double> medians(of_index.size());
        std::ranges::transform(of_index, medians.begin(), [](const auto& values) { return median(values); });
        for (std::uint32_t i = 0; i < cells.size(); ++i) {
            const Cell& cell = cells[i];
            const bool high = cell.type == data.truth.pair.index && potential[i] > medians[cell.sample];
            cells_[at(cell.sample, cell.type, high)].push_back(i);
        }
    }

    [[nodiscard]] std::size_t size() const { return cells_.size(); }
    [[nodiscard]] std::size_t at(std::size_t sample, std::size_t type, bool high) const {
        return (sample * n_types_ + type) * 2 + (high ? 1 : 0);
    }
    [[nodiscard]] std::size_t type_of(std::size_t compartment) const { return compartment / 2 % n_types_; }
    [[nodiscard]] const std::vector<std::uint32_t>& cells(std::size_t compartment) const {
        return cells_[compartment];
    }
    [[nodiscard]] double n_cells(std::size_t compartment) const {
        return static_cast<double>(cells_[compartment].size());
    }

private:
    std::size_t n_types_;
    std::vector<std::vector<std::uint32_t>> cells_;
};

struct TileSums {
    std::vector<Doubles> counts;  ///< The sum of each gene's counts, for each compartment.
    std::vector<Doubles> squares;
    std::array<Lanes<std::uint32_t>, CohortSummary::n_count_bins> histogram{};
};

TileSums sum_tile(const CountMatrix::Tile& tile, const Compartments& compartments) {
    TileSums sums{std::vector<Doubles>(compartments.size()), std::vector<Doubles>(compartments.size())};
    const auto add = [&](const auto& cells) {
        for (std::size_t compartment = 0; compartment < compartments.size(); ++compartment) {
            Doubles counts{};
            Doubles squares{};
            for (const std::uint32_t cell : compartments.cells(compartment)) {
                for (std::size_t lane = 0; lane < tile_width; ++lane) {
                    const std::uint32_t count = cells[cell][lane];
                    counts[lane] += count;
                    squares[lane] += static_cast<double>(count) * count;
                    ++sums.histogram[std::min<std::size_t>(count, sums.histogram.size() - 1)][lane];
                }
            }
            sums.counts[compartment] = counts;
            sums.squares[compartment] = squares;
        }
    };
    std::visit(add, tile);
    return sums;
}

GeneSummary summarise_gene(const TileSums& sums, std::size_t lane, const Compartments& compartments,
                           const GeneTruth& truth, std::size_t n_types) {
    GeneSummary gene{.type_means = std::vector<double>(n_types)};
    std::vector<double> type_sizes(n_types);
    // Unbiased sums of n · psi · mean² and of n · mean², since the variance is mean + psi · mean².
    double excess = 0;
    double squared_mean = 0;
    for (std::size_t compartment = 0; compartment < compartments.size(); ++compartment) {
        const std::size_t type = compartments.type_of(compartment);
        const double n = compartments.n_cells(compartment);
        const double total = sums.counts[compartment][lane];
        gene.mean += total;
        gene.type_means[type] += total;
        type_sizes[type] += n;
        if (n < 2 || (truth.marker_of && *truth.marker_of != type)) continue;
        const double variance = (sums.squares[compartment][lane] - total * total / n) / (n - 1);
        excess += n * variance - total;
        squared_mean += total * total / n - variance;
    }
    const double n_cells = std::accumulate(type_sizes.begin(), type_sizes.end(), 0.0);
    for (std::size_t type = 0; type < n_types; ++type) gene.type_means[type] /= type_sizes[type];
    gene.mean /= n_cells;
    gene.detection = 1 - sums.histogram[0][lane] / n_cells;
    gene.bcv = squared_mean > 0 ? std::sqrt(std::max(excess, 0.0) / squared_mean) : NAN;
    return gene;
}

}  // namespace

CohortSummary summarise_cohort(const SimulatedCohort& data) {
    const Cohort& cohort = data.cohort;
    const Truth& truth = data.truth;
    const CountMatrix& counts = cohort.counts;
    const Compartments compartments(data);
    const auto n_entries = static_cast<double>(counts.n_genes() * counts.n_cells());

    CohortSummary summary;
    std::vector<std::vector<double>> group_totals(summary.contrasts.size(),
                                                  std::vector<double>(compartments.size()));
    for (std::size_t tile = 0; tile < counts.n_tiles(); ++tile) {
        const TileSums sums = sum_tile(counts.tile(tile), compartments);
        for (std::size_t lane = 0; lane < genes_in_tile(tile, counts.n_genes()); ++lane) {
            const GeneTruth& gene = truth.genes[summary.genes.size()];
            summary.genes.push_back(summarise_gene(sums, lane, compartments, gene, cohort.types.size()));
            for (std::size_t bin = 0; bin < sums.histogram.size(); ++bin) {
                summary.count_shares[bin] += sums.histogram[bin][lane] / n_entries;
            }
            auto& totals = group_totals[static_cast<std::size_t>(gene.category) +
                                        (gene.effect == GeneEffect::planted ? 0 : 3)];
            for (std::size_t i = 0; i < compartments.size(); ++i) totals[i] += sums.counts[i][lane];
        }
    }

    for (std::size_t group = 0; group < group_totals.size(); ++group) {
        for (std::size_t sample = 0; sample < cohort.samples.size(); ++sample) {
            const auto mean_count = [&](bool high) {
                const std::size_t compartment = compartments.at(sample, truth.pair.index, high);
                return group_totals[group][compartment] / compartments.n_cells(compartment);
            };
            summary.contrasts[group].push_back(std::log2(mean_count(true) / mean_count(false)));
        }
    }
    std::vector<std::uint32_t> all_cells(counts.n_cells());
    std::iota(all_cells.begin(), all_cells.end(), 0);
    summary.depths = counts.cell_totals(all_cells);
    return summary;
}

}  // namespace spide::report
