#include "model/ebslopes/spillover.hpp"

#include <algorithm>

#include "model/ebslopes/constants.hpp"
#include "numerics/symmetric.hpp"
#include "spide/data/count_summary.hpp"

namespace spide {

TypeMeans type_means(const Cohort& cohort) {
    std::vector<double> n_cells(cohort.types.size());
    for (const Cell& cell : cohort.cells) ++n_cells[cell.type];
    const CountSummary summary = summarise_counts(cohort);
    TypeMeans means(n_cells.size());
    for (std::size_t type = 0; type < means.size(); ++type) {
        for (const std::uint64_t total : summary.totals[type])
            means[type].push_back(static_cast<double>(total) / std::max(n_cells[type], 1.0));
    }
    return means;
}

bool Spillover::is_foreign(std::size_t gene) const {
    return std::ranges::any_of(*means_, [&](const std::vector<double>& other) {
        return other[gene] > ebslopes_constants.foreign_ratio * (*means_)[index_][gene];
    });
}

GeneColumns Spillover::leaks(const GeneColumn& sensitivity, std::span<const std::size_t> genes) const {
    const std::vector<double>& own = (*means_)[index_];
    GeneColumn usable(own.size());
    GeneColumns changes(means_->size(), usable);
    for (const std::size_t gene : genes) usable[gene] = 1;
    for (std::size_t type = 0; const std::vector<double>& other : *means_) {
        for (const std::size_t gene : genes) {
            changes[type][gene] =
                static_cast<float>(sensitivity[gene] * std::max(other[gene] - own[gene], 0.0) /
                                   (own[gene] + ebslopes_constants.typical_leak * other[gene]));
        }
        ++type;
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
