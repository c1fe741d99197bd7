#include "model/strata.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

namespace spide {
namespace {

std::vector<std::uint32_t> every_cell(const Cohort& cohort) {
    std::vector<std::uint32_t> cells(cohort.cells.size());
    std::iota(cells.begin(), cells.end(), 0);
    return cells;
}

}  // namespace

Strata::Strata(const Cohort& cohort, const NicheDensities& covariates, std::span<const std::uint32_t> cells)
    : n_covariates_(covariates.n_types),
      cells_(cells.begin(), cells.end()),
      centred_(n_covariates_ * (cells.size() + tile_width)) {
    const auto key = [&](std::uint32_t cell) {
        return std::pair{cohort.cells[cell].sample, cohort.cells[cell].type};
    };
    std::ranges::stable_sort(cells_, {}, key);
    for (std::size_t begin = 0, end = 0; begin < cells_.size(); begin = end) {
        const auto own = key(cells_[begin]);
        while (end < cells_.size() && key(cells_[end]) == own) ++end;
        add_stratum({own.first, own.second, begin, end}, covariates);
    }
}

Strata::Strata(const Cohort& cohort, const NicheDensities& covariates)
    : Strata(cohort, covariates, every_cell(cohort)) {}

void Strata::add_stratum(const Stratum& stratum, const NicheDensities& covariates) {
    const std::size_t n_runs = (stratum.size() + Run::max_size - 1) / Run::max_size;
    for (std::size_t run = 0; run < n_runs; ++run) {
        const std::size_t begin = run * stratum.size() / n_runs;
        runs_.push_back({strata_.size(), stratum.begin + begin, (run + 1) * stratum.size() / n_runs - begin});
    }
    strata_.push_back(stratum);

    for (std::size_t row = stratum.begin; row < stratum.end; ++row) {
        terms_.push_back(1);
        for (std::size_t k = 0; k < n_covariates_; ++k) terms_.push_back(covariates.at(cells_[row], k));
    }
    for (std::size_t k = 0; k < n_covariates_; ++k) {
        double sum = 0;
        for (std::size_t row = stratum.begin; row < stratum.end; ++row) sum += covariates.at(cells_[row], k);
        const double centre = centres_.emplace_back(sum / static_cast<double>(stratum.size()));
        for (std::size_t row = stratum.begin; row < stratum.end; ++row) {
            centred_[k * (n_rows() + tile_width) + row] =
                static_cast<float>(covariates.at(cells_[row], k) - centre);
        }
    }
}

std::vector<double> type_sizes(const Strata& strata, std::size_t n_types) {
    std::vector<double> sizes(n_types);
    for (const Stratum& stratum : strata.strata()) sizes[stratum.type] += static_cast<double>(stratum.size());
    return sizes;
}

bool has_contrast(const Strata& strata, std::span<const Sample> samples, TypePair pair) {
    std::array<std::optional<double>, 2> seen;
    std::array<bool, 2> varies{};
    for (const Stratum& stratum : strata.strata()) {
        if (stratum.type != pair.index) continue;
        const std::size_t condition = samples[stratum.sample].responder ? 1 : 0;
        for (std::size_t row = stratum.begin; row < stratum.end && !varies[condition]; ++row) {
            const double density = strata.terms(row)[1 + pair.niche];
            varies[condition] = seen[condition].value_or(density) != density;
            seen[condition] = density;
        }
    }
    return varies[0] && varies[1];
}

}  // namespace spide
