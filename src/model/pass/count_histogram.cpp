#include "model/pass/count_histogram.hpp"

#include <algorithm>
#include <cmath>

#include "model/pass/count_tally.hpp"

namespace spide {

CountHistogram::CountHistogram(const CountMatrix::Tile& tile, const Populations& populations) {
    CountTally tallied = tally_counts(tile, populations);
    population_totals_ = std::move(tallied.population_totals);
    std::vector<Bin> bins;
    for (std::size_t lane = 0; lane < tile_width; ++lane) {
        bins.clear();
        for (std::size_t count = 1; count < tallied.table.size(); ++count) {
            if (const double n_cells = tallied.table[count][lane]; n_cells > 0)
                bins.push_back({static_cast<double>(count), n_cells});
        }
        auto& large = tallied.large[lane];
        std::ranges::sort(large);
        for (const double count : large) {
            if (bins.empty() || bins.back().count != count) bins.push_back({count, 0});
            ++bins.back().n_cells;
        }
        genes_[lane] = add_gene(bins);
    }
}

CountHistogram::Gene CountHistogram::add_gene(std::span<const Bin> bins) {
    Gene gene;
    gene.small_begin = small_bins_.size();
    std::size_t n_terms = 0;
    const auto add_large = [&](Bin bin) {
        if (n_terms % tile_width == 0) gene.large.push_back({Doubles::all(least_stirling_count), {}});
        gene.large.back().counts[n_terms % tile_width] = bin.count;
        gene.large.back().n_cells[n_terms++ % tile_width] = bin.n_cells;
    };
    double n_large = 0;
    for (const Bin bin : bins) {
        gene.total += bin.n_cells * bin.count;
        gene.pairs += bin.n_cells * bin.count * (bin.count - 1);
        if (bin.count <= least_stirling_count) {
            small_bins_.push_back(bin);
        } else {
            add_large(bin);
            n_large += bin.n_cells;
        }
    }
    if (n_large > 0) {
        small_bins_.push_back({least_stirling_count, n_large});
        add_large({least_stirling_count, -n_large});
    }
    gene.small_end = small_bins_.size();
    gene.large_factorials = gamma_sums(gene.large, 1).log_gamma;
    return gene;
}

double CountHistogram::log_coefficients(std::size_t lane, double psi) const {
    // A count y contributes Σ log [(r + j) / (1 + j)] over j < y.
    const Gene& gene = genes_[lane];
    const double r = 1 / psi;
    double sum = gamma_sums(gene.large, r).log_gamma - gene.large_factorials;
    double above = 1;
    double below = 1;
    double j = 0;
    for (const Bin bin : small_bins(gene)) {
        for (; j < bin.count; ++j) {
            above *= r + j;
            below *= 1 + j;
        }
        sum += bin.n_cells * std::log(above / below);
    }
    return sum;
}

Derivatives CountHistogram::dispersion_derivatives(std::size_t lane, double psi) const {
    // A count y contributes Σ log(1 + jψ) over j < y. With t = r / (r + j) the derivatives are
    // 1 − t and t − t².
    const Gene& gene = genes_[lane];
    const double r = 1 / psi;
    const GammaSums large = gamma_sums(gene.large, r);
    double sum = r * large.digamma;
    double squares = -r * r * large.trigamma;
    double own_sum = 0;
    double own_squares = 0;
    double j = 0;
    for (const Bin bin : small_bins(gene)) {
        for (; j < bin.count; ++j) {
            const double t = r / (r + j);
            own_sum += t;
            own_squares += t * t;
        }
        sum += bin.n_cells * own_sum;
        squares += bin.n_cells * own_squares;
    }
    return {gene.total - sum, sum - squares};
}

double CountHistogram::saturated(std::size_t lane, double psi) const {
    double sum = 0;
    const auto add = [&](double count, double n_cells) {
        sum -= n_cells * (count * std::log1p(1 / (psi * count)) + std::log1p(psi * count) / psi);
    };
    for (const Bin bin : small_bins(genes_[lane])) add(bin.count, bin.n_cells);
    for (const auto& [counts, n_cells] : genes_[lane].large) {
        for (std::size_t i = 0; i < tile_width && n_cells[i] != 0; ++i) add(counts[i], n_cells[i]);
    }
    return sum;
}

}  // namespace spide
