#include "model/glm/count_model.hpp"

#include <algorithm>

#include "spide/numerics/parallel.hpp"

namespace spide {

CountModel::CountModel(const Cohort& cohort, const NicheDensities& covariates, Populations populations,
                       std::vector<DesignColumn> columns)
    : cohort_(&cohort),
      covariates_(&covariates),

      populations_(std::move(populations)),
      design_(std::move(columns), populations_, cohort.samples),
      histograms_(n_tiles()) {
    parallel_for(n_tiles(), [&](std::size_t tile) {
        histograms_[tile] = {counts().tile(tile), populations_};
    });
}

CountModel CountModel::subset(std::span<const std::size_t> rows) const {
    if (rows.size() == n_rows()) return *this;
    std::vector<std::uint32_t> cells(rows.size());
    std::ranges::transform(rows, cells.begin(), [&](std::size_t row) { return populations_.cells()[row]; });
    return {*cohort_, *covariates_, {*cohort_, *covariates_, cells}, design_.columns()};
}

}  // namespace spide
