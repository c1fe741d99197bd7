#pragma once

#include <span>
#include <vector>

#include "model/ebslopes/gene_columns.hpp"
#include "spide/data/cohort.hpp"

namespace spide {

/// types × genes: each gene's mean count in each type.
using TypeMeans = std::vector<std::vector<double>>;

[[nodiscard]] TypeMeans type_means(const Cohort& cohort);

/// What transcripts that leak between cells would do to the genes of one index type.
class Spillover {
public:
    /// The means must outlive it.
    Spillover(const TypeMeans& means, std::uint32_t index) : means_(&means), index_(index) {}

    [[nodiscard]] std::uint32_t index() const { return index_; }

    /// Whether another type expresses the gene so much more highly that spillover could explain a call.
    [[nodiscard]] bool is_foreign(std::size_t gene) const;

    /// The patterns over genes along which more spillover would move the z-scores. They are orthonormal, and
    /// orthogonal to `sensitivity`. Only `genes` have a part in them.
    [[nodiscard]] GeneColumns leaks(const GeneColumn& sensitivity, std::span<const std::size_t> genes) const;

private:
    const TypeMeans* means_;
    std::uint32_t index_;
};

}  // namespace spide
