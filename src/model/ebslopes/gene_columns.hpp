#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "spide/numerics/lanes.hpp"

// Tall matrices with a row for each gene, and their products. Eigen has only the baseline instruction set,
// and these are where a permutation's time goes.

namespace spide {

/// One value for each gene, and zeros up to a whole number of strips.
class GeneColumn {
public:
    /// The tiles that a kernel holds in registers.
    static constexpr std::size_t strip = 4;

    GeneColumn() = default;
    /// All 0.
    explicit GeneColumn(std::size_t n_genes) : tiles_((tiles_for(n_genes) + strip - 1) / strip * strip) {}

    [[nodiscard]] std::size_t n_tiles() const { return tiles_.size(); }
    [[nodiscard]] Floats& tile(std::size_t number) { return tiles_[number]; }
    [[nodiscard]] const Floats& tile(std::size_t number) const { return tiles_[number]; }
    [[nodiscard]] float& operator[](std::size_t gene) { return tiles_[gene / tile_width][gene % tile_width]; }
    [[nodiscard]] float operator[](std::size_t gene) const {
        return tiles_[gene / tile_width][gene % tile_width];
    }

private:
    std::vector<Floats> tiles_;
};

using GeneColumns = std::vector<GeneColumn>;
using ColumnSpan = std::span<const GeneColumn>;

/// All 0, and made on all threads.
[[nodiscard]] GeneColumns blank_columns(std::size_t n_columns, std::size_t n_genes);

/// result = base + columns · coefficients, in as many columns as the coefficients have. An empty base is 0;
/// it may be the result itself.
void combine(ColumnSpan columns, const Eigen::MatrixXd& coefficients, std::span<GeneColumn> result,
             ColumnSpan base = {});

/// leftᵀ · diag(weights) · right
[[nodiscard]] Eigen::MatrixXd cross_products(ColumnSpan left, const GeneColumn& weights, ColumnSpan right);

/// columnsᵀ · diag(weights) · columns · vector, on all threads.
[[nodiscard]] Eigen::VectorXd gram_times(ColumnSpan columns, const GeneColumn& weights,
                                         const Eigen::VectorXd& vector);

}  // namespace spide
