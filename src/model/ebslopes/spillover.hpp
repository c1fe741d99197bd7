#pragma once

#include <span>
#include <vector>

#include "model/ebslopes/gene_columns.hpp"
#include "spide/data/cohort.hpp"

namespace spide {

/// Each gene's mean count in each type, which says what transcripts that leak between cells would do to it.
class TypeMeans {
public:
    explicit TypeMeans(const Cohort& cohort);

    /// Whether another type expresses the gene so much more highly that spillover could explain a call.
    [[nodiscard]] bool is_foreign(std::size_t gene, std::uint32_t index) const;

    /// The patterns over genes along which more spillover would move an index type's z-scores. They are
    /// orthonormal, and orthogonal to `sensitivity`. Only `genes` have a part in them.
    [[nodiscard]] GeneColumns leaks(std::uint32_t index, const GeneColumn& sensitivity,
                                    std::span<const std::size_t> genes) const;

private:
    [[nodiscard]] double mean(std::size_t gene, std::size_t type) const {
        return means_[gene / tile_width * n_types_ + type][gene % tile_width];
    }

    std::size_t n_genes_;
    std::size_t n_types_;
    std::vector<Doubles> means_;  ///< tiles × types
};

}  // namespace spide
