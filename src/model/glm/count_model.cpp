#include "model/glm/count_model.hpp"

#include <algorithm>

#include "spide/numerics/parallel.hpp"

namespace spide {

CountModel::CountModel(const Cohort& cohort, const NicheDensities& covariates, Populations populations,
                       std::vector<DesignColumn> columns, HistogramMemo* memo)
    : cohort_(&cohort),
      covariates_(&covariates),
      populations_(std::move(populations)),
      design_(std::move(columns), populations_, cohort.samples) {
    const auto tally = [&] {
        auto histograms = std::make_shared<std::vector<CountHistogram>>(n_tiles());
        parallel_for(n_tiles(), [&](std::size_t tile) {
            (*histograms)[tile] = {counts().tile(tile), populations_};
        });
        return Histograms(std::move(histograms));
    };
    const auto cells = populations_.cells();
    histograms_ = memo ? memo->recall({cells.begin(), cells.end()}, tally) : tally();
}

std::vector<std::uint32_t> CountModel::cells_of(std::span<const std::size_t> rows) const {
    std::vector<std::uint32_t> cells(rows.size());
    std::ranges::transform(rows, cells.begin(), [&](std::size_t row) { return populations_.cells()[row]; });
    return cells;
}

CountModel CountModel::subset(std::span<const std::size_t> rows, HistogramMemo* memo) const {
    if (rows.size() == n_rows()) return *this;
    return {*cohort_, *covariates_, {*cohort_, *covariates_, cells_of(rows)}, design_.columns(), memo};
}

}  // namespace spide
