#pragma once

#include <algorithm>
#include <cstddef>

#include "spide/numerics/parallel.hpp"

namespace spide {

/// Calls `body(begin, end)` in parallel on runs of genes, for work too light to hand out gene by gene.
template <class Body>
void for_gene_blocks(std::size_t n_genes, const Body& body) {
    constexpr std::size_t block = 256;
    parallel_for((n_genes + block - 1) / block,
                 [&](std::size_t i) { body(i * block, std::min((i + 1) * block, n_genes)); });
}

}  // namespace spide
