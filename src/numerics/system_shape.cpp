#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <algorithm>
#include <numeric>

#include "spide/numerics/lane_systems.hpp"

namespace spide {
namespace {

std::vector<Link> all_pairs(std::size_t n) {
    std::vector<Link> pairs;
    for (std::uint32_t a = 0; a < n; ++a) {
        for (std::uint32_t b = 0; b < a; ++b) pairs.push_back({a, b});
    }
    return pairs;
}

/// The columns in the order of their elimination.
std::vector<std::uint32_t> order_of(std::size_t n, std::span<const Link> pairs, Elimination elimination) {
    std::vector<std::uint32_t> order(n);
    std::iota(order.begin(), order.end(), 0);
    if (elimination == Elimination::in_order || n == 0) return order;

    std::vector<Eigen::Triplet<float>> entries;
    entries.reserve(n + pairs.size());
    for (const std::uint32_t column : order) entries.emplace_back(column, column, 1);
    for (const auto [a, b] : pairs) entries.emplace_back(a, b, 1);
    Eigen::SparseMatrix<float> pattern(std::ssize(order), std::ssize(order));
    pattern.setFromTriplets(entries.begin(), entries.end());
    Eigen::AMDOrdering<int>::PermutationType permutation;
    Eigen::AMDOrdering<int>{}(pattern, permutation);
    std::ranges::copy(permutation.indices(), order.begin());
    return order;
}

}  // namespace

SystemShape::SystemShape(std::size_t n) : SystemShape(n, all_pairs(n), Elimination::in_order) {}

SystemShape::SystemShape(std::size_t n, std::span<const Link> pairs, Elimination elimination) : rows_(n) {
    const auto order = order_of(n, pairs, elimination);
    for (std::uint32_t row = 0; row < n; ++row) rows_[order[row]] = row;
    std::vector<std::vector<std::uint32_t>> later(n);
    for (const auto [a, b] : pairs) {
        if (a != b) later[std::min(rows_[a], rows_[b])].push_back(std::max(rows_[a], rows_[b]));
    }
    for (std::uint32_t row = 0; row < n; ++row) {
        std::vector<std::uint32_t> own = std::move(later[row]);
        std::ranges::sort(own);
        own.erase(std::unique(own.begin(), own.end()), own.end());
        // Eliminating this row fills the first later one in, which passes the fill on in its turn.
        if (!own.empty()) later[own[0]].insert(later[own[0]].end(), own.begin() + 1, own.end());
        columns_.push_back(order[row]);
        for (const std::uint32_t other : own) columns_.push_back(order[other]);
        row_starts_.push_back(columns_.size());
    }
}

std::size_t SystemShape::entry(std::size_t a, std::size_t b) const {
    const auto [row, other] = std::minmax(rows_[a], rows_[b]);
    const auto own = columns(row);
    const auto found =
        std::ranges::lower_bound(own, other, {}, [&](std::uint32_t column) { return rows_[column]; });
    return row_starts_[row] + static_cast<std::size_t>(found - own.begin());
}

}  // namespace spide
