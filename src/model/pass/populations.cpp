#include "model/pass/populations.hpp"

#include <algorithm>
#include <array>

namespace spide {

Populations::Populations(const Cohort& cohort, const NicheDensities& covariates,
                         std::span<const std::uint32_t> cells, Sections sections)
    : n_covariates_(covariates.n_types),
      cells_(cells.begin(), cells.end()),
      centred_(n_covariates_ * (cells.size() + tile_width)) {
    terms_.assign(n_rows() * n_terms(), 1);
    const auto key = [&](std::uint32_t cell) {
        const Cell& own = cohort.cells[cell];
        return std::array{own.sample, own.type, sections == Sections::apart ? own.section : 0};
    };
    std::ranges::stable_sort(cells_, {}, key);
    for (std::size_t begin = 0, end = 0; begin < cells_.size(); begin = end) {
        const auto own = key(cells_[begin]);
        while (end < cells_.size() && key(cells_[end]) == own) ++end;
        add_population({own[0], own[1], begin, end, own[2]}, covariates);
    }
}

Populations::Populations(const Cohort& cohort, const NicheDensities& covariates, Sections sections)
    : Populations(cohort, covariates, every_cell(cohort), sections) {}

void Populations::add_population(const Population& population, const NicheDensities& covariates) {
    const std::size_t n_chunks = (population.size() + Chunk::max_size - 1) / Chunk::max_size;
    for (std::size_t chunk = 0; chunk < n_chunks; ++chunk) {
        const std::size_t begin = chunk * population.size() / n_chunks;
        chunks_.push_back({populations_.size(), population.begin + begin,
                           (chunk + 1) * population.size() / n_chunks - begin});
    }
    populations_.push_back(population);

    for (std::size_t k = 0; k < n_covariates_; ++k) {
        double sum = 0;
        for (std::size_t row = population.begin; row < population.end; ++row)
            sum += covariates.at(cells_[row], k);
        const double centre = centres_.emplace_back(sum / static_cast<double>(population.size()));
        for (std::size_t row = population.begin; row < population.end; ++row) {
            const double centred = covariates.at(cells_[row], k) - centre;
            terms_[row * n_terms() + 1 + k] = centred;
            centred_[k * (n_rows() + tile_width) + row] = static_cast<float>(centred);
        }
    }
}

std::vector<double> type_sizes(const Populations& populations, std::size_t n_types) {
    std::vector<double> sizes(n_types);
    for (const Population& population : populations.all())
        sizes[population.type] += static_cast<double>(population.size());
    return sizes;
}

}  // namespace spide
