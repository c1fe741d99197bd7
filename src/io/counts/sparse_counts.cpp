#include "io/counts/sparse_counts.hpp"

#include <algorithm>
#include <numeric>

namespace spide {

std::vector<std::uint64_t> sparse_offsets(const CountMatrix& counts) {
    std::vector<std::uint64_t> offsets(counts.n_cells() + 1);
    const auto add = [&](const auto& cells) {
        for (std::size_t cell = 0; cell < cells.size(); ++cell) {
            std::uint8_t n = 0;
#pragma omp simd reduction(+ : n)
            for (std::size_t lane = 0; lane < tile_width; ++lane) n += cells[cell][lane] != 0;
            offsets[cell + 1] += n;
        }
    };
    for (std::size_t tile = 0; tile < counts.n_tiles(); ++tile) std::visit(add, counts.tile(tile));
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    return offsets;
}

SparseCounts sparse_counts(const CountMatrix& counts, std::size_t first, std::size_t last) {
    const std::size_t room = (last - first) * counts.n_tiles() * tile_width;
    SparseCounts sparse{std::vector<std::uint32_t>(room), std::vector<std::uint32_t>(room)};
    std::size_t n = 0;
    for (std::size_t cell = first; cell < last; ++cell) {
        for (std::size_t tile = 0; tile < counts.n_tiles(); ++tile) {
            // Zeros are written and then overwritten, since no branch on them could be predicted.
            const auto append = [&](const auto& cells) {
                for (std::size_t lane = 0; lane < tile_width; ++lane) {
                    sparse.genes[n] = static_cast<std::uint32_t>(tile * tile_width + lane);
                    sparse.counts[n] = cells[cell][lane];
                    n += cells[cell][lane] != 0;
                }
            };
            std::visit(append, counts.tile(tile));
        }
    }
    sparse.genes.resize(n);
    sparse.counts.resize(n);
    return sparse;
}

std::size_t cells_in_run(const CountMatrix& counts) {
    return std::max<std::size_t>(1, (std::size_t{1} << 18) / (counts.n_genes() + 1));
}

}  // namespace spide
