#include "model/count_histogram.hpp"

#include <algorithm>
#include <cmath>

#include "model/count_tally.hpp"
#include "spide/stats/special.hpp"

namespace spide {
namespace {

/// From one count to the next, a product of up to this many factors is cheaper than gamma functions.
constexpr double longest_product = 16;

}  // namespace

CountHistogram::CountHistogram(const CountMatrix::Tile& tile, const Strata& strata) {
    CountTally tallied = tally_counts(tile, strata);
    for (std::size_t lane = 0; lane < tile_width; ++lane) {
        const auto add_bin = [&](auto count, auto n_cells) {
            bins_.push_back({static_cast<double>(count), static_cast<double>(n_cells), 0});
        };
        for (std::size_t count = 1; count < tallied.table.size(); ++count) {
            if (tallied.table[count][lane] > 0) add_bin(count, tallied.table[count][lane]);
        }
        auto& large = tallied.large[lane];
        std::ranges::sort(large);
        for (auto first = large.begin(), last = first; first != large.end(); first = last) {
            last = std::upper_bound(first, large.end(), *first);
            add_bin(*first, last - first);
        }
        starts_[lane + 1] = bins_.size();
        double n_at_least = 0;
        for (std::size_t i = bins_.size(); i-- > starts_[lane];)
            bins_[i].n_at_least = n_at_least += bins_[i].n_cells;
    }
}

double CountHistogram::total(std::size_t lane) const {
    double sum = 0;
    for (const Bin& bin : bins(lane)) sum += bin.n_cells * bin.count;
    return sum;
}

double CountHistogram::pairs(std::size_t lane) const {
    double sum = 0;
    for (const Bin& bin : bins(lane)) sum += bin.n_cells * bin.count * (bin.count - 1);
    return sum;
}

double CountHistogram::log_coefficients(std::size_t lane, double psi) const {
    // A count y contributes Σ log [(r + j) / (1 + j)] over j < y, so each j counts once for every larger
    // count.
    const double r = 1 / psi;
    double sum = 0;
    double j = 0;
    for (const Bin& bin : bins(lane)) {
        if (bin.count - j > longest_product) {
            sum += bin.n_at_least * (log_gamma(r + bin.count) - log_gamma(r + j) - log_gamma(1 + bin.count) +
                                     log_gamma(1 + j));
            j = bin.count;
            continue;
        }
        double above = 1;
        double below = 1;
        for (; j < bin.count; ++j) {
            above *= r + j;
            below *= 1 + j;
        }
        sum += bin.n_at_least * std::log(above / below);
    }
    return sum;
}

Derivatives CountHistogram::dispersion_derivatives(std::size_t lane, double psi) const {
    // A count y contributes Σ log(1 + jψ) over j < y. With t = r / (r + j) the derivatives are 1 − t and t −
    // t².
    const double r = 1 / psi;
    Derivatives sums;
    double j = 0;
    for (const Bin& bin : bins(lane)) {
        const double n_terms = bin.count - j;
        double sum = 0;
        double squares = 0;
        if (n_terms > longest_product) {
            sum = r * (digamma(r + bin.count) - digamma(r + j));
            squares = r * r * (trigamma(r + j) - trigamma(r + bin.count));
            j = bin.count;
        }
        for (; j < bin.count; ++j) {
            const double t = r / (r + j);
            sum += t;
            squares += t * t;
        }
        sums.first += bin.n_at_least * (n_terms - sum);
        sums.second += bin.n_at_least * (sum - squares);
    }
    return sums;
}

double CountHistogram::saturated(std::size_t lane, double psi) const {
    double sum = 0;
    for (const Bin& bin : bins(lane)) {
        const double x = psi * bin.count;
        sum -= bin.n_cells * (bin.count * std::log1p(1 / x) + std::log1p(x) / psi);
    }
    return sum;
}

}  // namespace spide
