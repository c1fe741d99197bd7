#include "model/ebslopes/spillover.hpp"

#include <algorithm>

#include "model/ebslopes/constants.hpp"
#include "numerics/symmetric.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

template <class Count>
Doubles mean_counts(const std::vector<Lanes<Count>>& counts, std::span<const std::uint32_t> cells) {
    // Short runs fit in narrow sums, of which a vector holds more.
    constexpr std::size_t run = 256;
    using Sum = std::conditional_t<sizeof(Count) == 1, std::uint16_t, std::uint64_t>;
    Doubles means{};
    for (std::size_t first = 0; first < cells.size(); first += run) {
        std::array<Sum, tile_width> sums{};
        for (const std::uint32_t cell : cells.subspan(first, std::min(run, cells.size() - first))) {
            const Lanes<Count> own = counts[cell];
#pragma omp simd
            for (std::size_t lane = 0; lane < tile_width; ++lane)
                sums[lane] = static_cast<Sum>(sums[lane] + own[lane]);
        }
        for (std::size_t lane = 0; lane < tile_width; ++lane) means[lane] += static_cast<double>(sums[lane]);
    }
    for (double& mean : means) mean /= static_cast<double>(std::max<std::size_t>(cells.size(), 1));
    return means;
}

}  // namespace

TypeMeans::TypeMeans(const Cohort& cohort)
    : n_genes_(cohort.counts.n_genes()),
      n_types_(cohort.types.size()),
      means_(cohort.counts.n_tiles() * n_types_) {
    std::vector<std::vector<std::uint32_t>> cells(n_types_);
    for (std::uint32_t i = 0; const Cell& cell : cohort.cells) cells[cell.type].push_back(i++);
    parallel_for(cohort.counts.n_tiles(), [&](std::size_t tile) {
        for (std::size_t type = 0; type < n_types_; ++type) {
            means_[tile * n_types_ + type] =
                std::visit([&](const auto& counts) { return mean_counts(counts, cells[type]); },
                           cohort.counts.tile(tile));
        }
    });
}

bool TypeMeans::is_foreign(std::size_t gene, std::uint32_t index) const {
    double largest = 0;
    for (std::size_t type = 0; type < n_types_; ++type) largest = std::max(largest, mean(gene, type));
    return largest > ebslopes_constants.foreign_ratio * mean(gene, index);
}

GeneColumns TypeMeans::leaks(std::uint32_t index, const GeneColumn& sensitivity,
                             std::span<const std::size_t> genes) const {
    GeneColumn usable(n_genes_);
    GeneColumns changes(n_types_, usable);
    for (const std::size_t gene : genes) {
        usable[gene] = 1;
        const double own = mean(gene, index);
        for (std::size_t type = 0; type < n_types_; ++type) {
            const double other = mean(gene, type);
            changes[type][gene] = static_cast<float>(sensitivity[gene] * std::max(other - own, 0.0) /
                                                     (own + ebslopes_constants.typical_leak * other));
        }
    }
    const ColumnSpan shift{&sensitivity, 1};
    const double squares = cross_products(shift, usable, shift)(0);
    combine(shift, -cross_products(shift, usable, changes) / squares, changes, changes);

    // Types that are alike leave directions that hold only rounding.
    const Spectrum spectrum = spectrum_of(cross_products(changes, usable, changes));
    const Eigen::Index rank =
        std::min((spectrum.values > 1e-4 * std::max(squares, spectrum.values[0])).count(),
                 static_cast<Eigen::Index>(genes.size() / ebslopes_constants.genes_per_leak));
    GeneColumns leaks(static_cast<std::size_t>(rank), usable);
    combine(changes,
            spectrum.vectors.leftCols(rank) * spectrum.values.head(rank).rsqrt().matrix().asDiagonal(),
            leaks);
    return leaks;
}

}  // namespace spide
