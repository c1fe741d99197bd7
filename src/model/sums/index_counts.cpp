#include "model/sums/index_counts.hpp"

#include <algorithm>
#include <numeric>

#include "numerics/blocks.hpp"

namespace spide {
namespace {

std::pair<std::uint32_t, std::uint32_t> section_of(const Cohort& cohort, std::uint32_t cell) {
    return {cohort.cells[cell].sample, cohort.cells[cell].section};
}

std::vector<std::uint32_t> accompanied_cells(const Cohort& cohort, std::vector<std::uint32_t> candidates,
                                             std::size_t min_cells) {
    const auto section = [&](std::uint32_t cell) { return section_of(cohort, cell); };
    if (!std::ranges::is_sorted(candidates, {}, section)) std::ranges::stable_sort(candidates, {}, section);
    std::vector<std::uint32_t> cells;
    std::vector<std::size_t> n_cells(cohort.samples.size());
    for (std::size_t i = 0; i < candidates.size(); ++i) {
        const auto own = section(candidates[i]);
        if ((i > 0 && section(candidates[i - 1]) == own) ||
            (i + 1 < candidates.size() && section(candidates[i + 1]) == own)) {
            cells.push_back(candidates[i]);
            ++n_cells[own.first];
        }
    }
    std::erase_if(cells, [&](std::uint32_t cell) { return n_cells[cohort.cells[cell].sample] < min_cells; });
    return cells;
}

/// Their rows are empty, so no entry moves.
void drop_silent_samples(const Cohort& cohort, IndexCounts& index) {
    std::vector<std::uint64_t>& starts = index.counts.starts;
    std::vector<bool> has_counts(cohort.samples.size());
    for (std::size_t row = 0; row < index.n_rows(); ++row) {
        if (starts[row + 1] > starts[row]) has_counts[cohort.cells[index.cells[row]].sample] = true;
    }
    std::size_t n_kept = 0;
    for (std::size_t row = 0; row < index.n_rows(); ++row) {
        if (!has_counts[cohort.cells[index.cells[row]].sample]) continue;
        index.cells[n_kept] = index.cells[row];
        starts[++n_kept] = starts[row + 1];
    }
    index.cells.resize(n_kept);
    starts.resize(n_kept + 1);
}

void find_sections(const Cohort& cohort, IndexCounts& index) {
    for (std::size_t row = 0; row < index.n_rows(); ++row) {
        const auto own = section_of(cohort, index.cells[row]);
        if (index.patients.empty() || index.patients.back().sample != own.first) {
            index.patients.push_back({own.first, row});
            index.first_sections.push_back(index.sections.size());
        }
        if (row == 0 || section_of(cohort, index.cells[row - 1]) != own) {
            index.sections.push_back({row, row, 0, 0, {}});
            ++index.patients.back().n_intercepts;
        }
        index.patients.back().end = index.sections.back().end = row + 1;
    }
}

/// Returns each section's Σ y(y − 1) for each gene.
std::vector<std::vector<float>> add_up_genes(IndexCounts& index) {
    std::vector<std::vector<float>> pairs(index.sections.size());
    parallel_for(index.sections.size(), [&](std::size_t h) {
        SectionRows& section = index.sections[h];
        std::vector<std::array<double, 2>> sums(index.n_genes);
        const auto& [starts, genes, counts] = index.counts;
        for (std::size_t i = starts[section.begin]; i < starts[section.end]; ++i) {
            const double count = counts[i];
            sums[genes[i]][0] += count;
            sums[genes[i]][1] += count * (count - 1);
        }
        section.totals.resize(index.n_tiles());
        pairs[h].resize(index.n_genes);
        for (std::size_t gene = 0; gene < index.n_genes; ++gene) {
            section.totals[gene / tile_width][gene % tile_width] = static_cast<float>(sums[gene][0]);
            pairs[h][gene] = static_cast<float>(sums[gene][1]);
        }
    });
    index.totals.resize(index.n_genes);
    for (const SectionRows& section : index.sections) {
        for (std::size_t gene = 0; gene < index.n_genes; ++gene)
            index.totals[gene] += section.totals[gene / tile_width][gene % tile_width];
    }
    return pairs;
}

void find_size_factors(IndexCounts& index) {
    std::vector<double> weights(index.n_genes);
    std::ranges::transform(index.totals, weights.begin(), [&](double total) {
        return 1 / (1 + total / static_cast<double>(index.n_rows()));
    });
    std::vector<double> depths(index.n_rows());
    for_blocks(index.n_rows(), 256, [&](std::size_t begin, std::size_t end) {
        const auto& [starts, genes, counts] = index.counts;
        for (std::size_t row = begin; row < end; ++row) {
            // The 1 keeps an empty cell's factor above 0.
            double depth = 1;
            for (std::size_t i = starts[row]; i < starts[row + 1]; ++i)
                depth += weights[genes[i]] * counts[i];
            depths[row] = depth;
        }
    });
    const double mean =
        std::accumulate(depths.begin(), depths.end(), 0.0) / static_cast<double>(depths.size());
    index.sizes.resize(index.n_rows());
    for (SectionRows& section : index.sections) {
        for (std::size_t row = section.begin; row < section.end; ++row) {
            const double size = index.sizes[row] = static_cast<float>(depths[row] / mean);
            section.size += size;
            section.squared_size += size * size;
        }
        const auto n_cells = static_cast<double>(section.end - section.begin);
        const double variation = n_cells * section.squared_size / (section.size * section.size) - 1;
        index.size_variation += std::max(variation, 0.0) * n_cells / static_cast<double>(index.n_rows());
    }
}

/// Given a section's total Y, the pairs of counts that share a cell number about (1 + ψ) Y(Y − 1) Σs² /
/// (Σs)².
void find_dispersions(IndexCounts& index, std::span<const std::vector<float>> pairs) {
    std::vector<double> observed(index.n_genes);
    std::vector<double> expected(index.n_genes);
    for (std::size_t h = 0; const SectionRows& section : index.sections) {
        const double chance = section.squared_size / (section.size * section.size);
        for (std::size_t gene = 0; gene < index.n_genes; ++gene) {
            const double total = section.totals[gene / tile_width][gene % tile_width];
            observed[gene] += pairs[h][gene];
            expected[gene] += total * (total - 1) * chance;
        }
        ++h;
    }
    index.psi.assign(index.n_tiles(), Floats::all(least_psi));
    for (std::size_t gene = 0; gene < index.n_genes; ++gene) {
        if (expected[gene] == 0) continue;
        index.psi[gene / tile_width][gene % tile_width] =
            std::clamp(static_cast<float>(observed[gene] / expected[gene] - 1), least_psi, most_psi);
    }
}

}  // namespace

IndexCounts::IndexCounts(const Cohort& cohort, std::vector<std::uint32_t> candidates, std::size_t min_cells)
    : n_genes(cohort.counts.n_genes()),
      cells(accompanied_cells(cohort, std::move(candidates), min_cells)),
      counts(sparse_counts(cohort, cells)) {
    drop_silent_samples(cohort, *this);
    find_sections(cohort, *this);
    const auto pairs = add_up_genes(*this);
    find_size_factors(*this);
    find_dispersions(*this, pairs);
}

}  // namespace spide
