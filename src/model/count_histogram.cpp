#include "model/count_histogram.hpp"

#include <algorithm>
#include <cmath>

#include "spide/stats/special.hpp"

namespace spide {
namespace {

/// From one count to the next, a product of up to this many factors is cheaper than gamma functions.
constexpr double longest_product = 16;

/// Counts below the table's size are tallied in it; the few above are listed.
struct Tally {
    std::vector<Lanes<std::uint32_t>> table;
    std::array<std::vector<std::uint32_t>, tile_width> large;
};

template <class Count>
Tally tally(const std::vector<Lanes<Count>>& counts, std::span<const std::uint32_t> cells) {
    constexpr std::size_t table_size = sizeof(Count) == 1 ? 256 : 2048;
    Tally tally{std::vector<Lanes<std::uint32_t>>(table_size), {}};
    Lanes<std::uint32_t>* table = tally.table.data();
    for (const std::uint32_t cell : cells) {
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            const std::uint32_t count = counts[cell][lane];
            if (count < table_size) {
                ++table[count][lane];
            } else {
                tally.large[lane].push_back(count);
            }
        }
    }
    while (tally.table.size() > 1 && tally.table.back() == Lanes<std::uint32_t>{}) tally.table.pop_back();
    return tally;
}

}  // namespace

CountHistogram::CountHistogram(const CountMatrix::Tile& tile, std::span<const std::uint32_t> cells) {
    Tally tallied = std::visit([&](const auto& counts) { return tally(counts, cells); }, tile);
    for (std::size_t lane = 0; lane < tile_width; ++lane) {
        auto n_left = static_cast<double>(cells.size() - tallied.table[0][lane]);
        const auto add_bin = [&](auto count, auto n_cells) {
            bins_.push_back({static_cast<double>(count), static_cast<double>(n_cells), n_left});
            n_left -= static_cast<double>(n_cells);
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
    }
}

double CountHistogram::total(std::size_t lane) const {
    double sum = 0;
    for (const Bin& bin : bins(lane)) sum += bin.n_cells * bin.count;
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
