#include "model/strata.hpp"

#include <algorithm>
#include <optional>

#include "model/cell_selection.hpp"

namespace spide {

Strata::Strata(const Cohort& cohort, const NicheDensities& covariates, std::span<const std::uint32_t> cells,
               Sections sections)
    : n_covariates_(covariates.n_types),
      cells_(cells.begin(), cells.end()),
      centred_(n_covariates_ * (cells.size() + tile_width)),
      offsets_(cells.size()) {
    auto& [narrow, wide] = terms_;
    wide.assign(n_rows() * n_terms(), 1);
    const auto key = [&](std::uint32_t cell) {
        const Cell& own = cohort.cells[cell];
        return std::array{own.sample, own.type, sections == Sections::apart ? own.section : 0};
    };
    std::ranges::stable_sort(cells_, {}, key);
    for (std::size_t begin = 0, end = 0; begin < cells_.size(); begin = end) {
        const auto own = key(cells_[begin]);
        while (end < cells_.size() && key(cells_[end]) == own) ++end;
        add_stratum({own[0], own[1], begin, end, own[2]}, covariates);
    }
    narrow.resize(wide.size());
    std::ranges::transform(wide, narrow.begin(), [](double term) { return static_cast<float>(term); });
}

Strata::Strata(const Cohort& cohort, const NicheDensities& covariates, Sections sections)
    : Strata(cohort, covariates, every_cell(cohort), sections) {}

void Strata::add_stratum(const Stratum& stratum, const NicheDensities& covariates) {
    const std::size_t n_runs = (stratum.size() + Run::max_size - 1) / Run::max_size;
    for (std::size_t run = 0; run < n_runs; ++run) {
        const std::size_t begin = run * stratum.size() / n_runs;
        runs_.push_back({strata_.size(), stratum.begin + begin, (run + 1) * stratum.size() / n_runs - begin});
    }
    strata_.push_back(stratum);

    for (std::size_t k = 0; k < n_covariates_; ++k) {
        double sum = 0;
        for (std::size_t row = stratum.begin; row < stratum.end; ++row) sum += covariates.at(cells_[row], k);
        const double centre = centres_.emplace_back(sum / static_cast<double>(stratum.size()));
        for (std::size_t row = stratum.begin; row < stratum.end; ++row) {
            const double centred = covariates.at(cells_[row], k) - centre;
            std::get<std::vector<double>>(terms_)[row * n_terms() + 1 + k] = centred;
            centred_[k * (n_rows() + tile_width) + row] = static_cast<float>(centred);
        }
    }
}

std::vector<double> type_sizes(const Strata& strata, std::size_t n_types) {
    std::vector<double> sizes(n_types);
    for (const Stratum& stratum : strata.strata()) sizes[stratum.type] += static_cast<double>(stratum.size());
    return sizes;
}

bool has_contrast(const Cohort& cohort, const NicheDensities& covariates, TypePair pair) {
    std::array<std::optional<double>, 2> seen;
    std::array<bool, 2> varies{};
    for (std::size_t cell = 0; cell < cohort.cells.size() && !(varies[0] && varies[1]); ++cell) {
        if (cohort.cells[cell].type != pair.index) continue;
        const std::size_t condition = cohort.samples[cohort.cells[cell].sample].responder ? 1 : 0;
        const double density = covariates.at(cell, pair.niche);
        varies[condition] = varies[condition] || seen[condition].value_or(density) != density;
        seen[condition] = density;
    }
    return varies[0] && varies[1];
}

}  // namespace spide
