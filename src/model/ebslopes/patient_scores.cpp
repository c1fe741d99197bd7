#include "model/ebslopes/patient_scores.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/blocks.hpp"
#include "numerics/lane_sums.hpp"
#include "numerics/symmetric.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

using Eigen::MatrixXd;

/// Sums of patients' weights over genes, in several ways at once.
class WeightMatrixSums {
public:
    WeightMatrixSums(const SlopeModel& model, std::size_t n_sums)
        : n_slopes_(model.n_slopes()),
          n_entries_(model.design().n_patients() * packed_size(n_slopes_)),
          groups_(blocks_for(tiles_for(model.n_genes()), SlopeModel::tiles_per_group),
                  std::vector<double>(n_sums * n_entries_)) {}

    /// Leaves out the genes whose factor is 0, whose weights need not be finite.
    void add(std::size_t sum, std::size_t tile, const WeightedPatients& patients, const Floats& factors) {
        double* const totals = &groups_[tile / SlopeModel::tiles_per_group][sum * n_entries_];
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            const double factor = factors[lane];
            if (factor == 0) continue;
            for (std::size_t i = 0; i < n_entries_; ++i) totals[i] += factor * patients.weights[i][lane];
        }
    }

    /// One matrix for each patient.
    [[nodiscard]] std::vector<MatrixXd> total(std::size_t sum) const {
        std::vector<double> entries(n_entries_);
        for (const std::vector<double>& group : groups_) {
            for (std::size_t i = 0; i < n_entries_; ++i) entries[i] += group[sum * n_entries_ + i];
        }
        std::vector<MatrixXd> matrices;
        for (std::size_t first = 0; first < n_entries_; first += packed_size(n_slopes_))
            matrices.push_back(unpack(std::span{entries}.subspan(first), n_slopes_));
        return matrices;
    }

private:
    std::size_t n_slopes_;
    std::size_t n_entries_;
    std::vector<std::vector<double>> groups_;
};

/// Returns the factors that turn the genes' weights into their parts of the typical ones.
Floats store_tile(std::size_t tile, LaneSet usable, const WeightedPatients& patients,
                  const Residuals& residuals, PatientScores& result) {
    const std::size_t n = result.n_slopes;
    const auto of_usable = [&](const auto& value) {
        Floats values = make_lanes<float>(value);
        if (!usable.all())
            values = make_lanes<float>([&](std::size_t i) { return usable[i] ? values[i] : 0; });
        return values;
    };
    const auto narrow = [&](const Doubles& values) {
        return of_usable([&](std::size_t lane) { return values[lane]; });
    };
    Doubles weight{};
    Doubles variance{};
    for (std::size_t k = 0; k < n; ++k) {
        for (std::size_t i = 0; i < result.design.n_patients(); ++i) {
            result.scores[i * n + k].tile(tile) = narrow(residuals.scores[i * n + k]);
            result.variances[i * n + k].tile(tile) = narrow(patients.variance(i)[packed(k, k)]);
            weight += patients.weight(i)[packed(k, k)];
        }
        for (std::size_t h = 0; h < result.design.strata().size(); ++h) {
            const Doubles& total = residuals.total_variances[h * packed_size(n) + packed(k, k)];
            result.inverse_variances[h * n + k].tile(tile) =
                of_usable([&](std::size_t lane) { return 1 / std::max(total[lane], 1e-30); });
            variance += total;
        }
    }
    result.usable.tile(tile) = narrow(Doubles::all(1));
    result.scale.tile(tile) = narrow(residuals.scale);
    result.sensitivity.tile(tile) =
        of_usable([&](std::size_t lane) { return weight[lane] / std::sqrt(variance[lane]); });
    return of_usable([&](std::size_t lane) { return 1 / weight[lane]; });
}

std::vector<double> bright_variances(const PatientScores& scores, std::span<const std::size_t> genes) {
    const std::size_t n = scores.n_slopes;
    std::vector<double> quartiles(n);
    parallel_for(n, [&](std::size_t k) {
        std::vector<double> totals(genes.size());
        for (std::size_t column = k; column < scores.inverse_variances.size(); column += n) {
            for (std::size_t g = 0; g < genes.size(); ++g)
                totals[g] += 1 / scores.inverse_variances[column][genes[g]];
        }
        quartiles[k] = quantile(totals, 0.75) / static_cast<double>(scores.design.n_patients());
    });
    return quartiles;
}

/// A patient with fewer cells than slopes, or without some niche, has directions that hold nothing.
void add_ridge(PatientScores& scores) {
    const auto n_patients = static_cast<double>(scores.design.n_patients());
    // Each gene adds 1 to the sum of the traces.
    const double ridge =
        1e-3 * static_cast<double>(scores.n_usable) / (n_patients * static_cast<double>(scores.n_slopes));
    double n_directions = 0;
    for (MatrixXd& weight : scores.typical_weights) {
        const Eigen::ArrayXd values = spectrum_of(weight).values;
        n_directions += (values / (values + ridge)).sum();
        weight.diagonal().array() += ridge;
    }
    scores.df = n_directions * static_cast<double>(scores.design.n_free()) / n_patients;
}

}  // namespace

PatientScores patient_scores(const SlopeModel& model, const TypeMeans& means) {
    const PatientDesign& design = model.design();
    PatientScores result{design, model.n_slopes(), model.n_genes(), model.usable_genes().size()};
    const GeneColumn zeros(model.n_genes());
    result.scores.assign(design.n_patients() * result.n_slopes, zeros);
    result.variances = result.scores;
    result.inverse_variances.assign(design.strata().size() * result.n_slopes, zeros);
    result.usable = result.scale = result.sensitivity = zeros;

    WeightMatrixSums typical(model, 1);
    model.for_each_tile([&](std::size_t tile, const PatientSlopes& slopes, const WeightedPatients& patients) {
        Residuals residuals;
        find_residuals(slopes, patients, design, residuals);
        typical.add(0, tile, patients, store_tile(tile, model.usable(tile), patients, residuals, result));
    });
    result.leaks = means.leaks(model.type(), result.sensitivity, model.usable_genes());
    result.bright_variances = bright_variances(result, model.usable_genes());
    result.typical_weights = typical.total(0);
    add_ridge(result);
    return result;
}

std::vector<std::vector<MatrixXd>> pooled_weights(const SlopeModel& model, ColumnSpan factors) {
    WeightMatrixSums sums(model, factors.size());
    model.for_each_tile(
        [&](std::size_t tile, const PatientSlopes& /*slopes*/, const WeightedPatients& patients) {
            for (std::size_t j = 0; j < factors.size(); ++j)
                sums.add(j, tile, patients, factors[j].tile(tile));
        });
    std::vector<std::vector<MatrixXd>> totals(factors.size());
    for (std::size_t j = 0; j < factors.size(); ++j) totals[j] = sums.total(j);
    return totals;
}

}  // namespace spide
