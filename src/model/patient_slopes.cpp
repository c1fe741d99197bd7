#include "model/patient_slopes.hpp"

#include <algorithm>

namespace spide {
namespace {

/// The share of the model's variance in the blend. It keeps the variance of a gene with a handful of counts
/// away from 0, and bounds what one cell can add to a statistic's square by 1 / (1 − this).
constexpr double model_share = 0.5;

/// A ridge, relative to the uncentred information, for densities that do not vary within a patient.
constexpr double ridge = 1e-8;

LaneMatrix regular_information(const PatientMoments& patient) {
    LaneMatrix information = patient.information;
    for (std::size_t k = 0; k < information.n_rows(); ++k) {
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            const double centre = patient.centre(k)[lane];
            information(k, k)[lane] += ridge * patient.weight[lane] * (1 + centre * centre);
        }
    }
    return information;
}

/// Σ e² / Σ w over all patients.
Doubles pearson_scale(std::span<const PatientMoments> moments) {
    return make_lanes<double>([&](std::size_t lane) {
        double squares = 0;
        double weights = 0;
        for (const PatientMoments& patient : moments) {
            squares += patient.squared_error[lane];
            weights += patient.weight[lane];
        }
        // Constant counts would give 0.
        return std::max(squares / weights, 1e-3);
    });
}

}  // namespace

TileSlopes patient_slopes(const IndexModel& index, std::span<const PatientMoments> moments) {
    const Doubles scale = pearson_scale(moments);
    TileSlopes slopes;
    for (std::size_t h = 0; const PatientMoments& patient : moments) {
        const Stratum& stratum = index.model().strata().strata()[h++];
        // The patient's intercept takes one degree of freedom from the squared errors.
        const double inflation =
            static_cast<double>(stratum.size()) / static_cast<double>(stratum.size() - 1);
        const LaneMatrix inverse = regular_information(patient).inverse();
        LaneMatrix variance(inverse.n_rows(), inverse.n_rows());
        variance.add(inverse * patient.spread * inverse, Doubles::all(inflation * (1 - model_share)));
        variance.add(inverse, make_lanes<double>(
                                  [&](std::size_t lane) { return inflation * model_share * scale[lane]; }));
        slopes.push_back({index.model().cohort().samples[stratum.sample].responder, inverse * patient.score,
                          inverse, std::move(variance)});
    }
    return slopes;
}

ConditionMeans::ConditionMeans(const TileSlopes& patients, const LaneMatrix& between) : between_(&between) {
    const std::size_t n = between.n_rows();
    struct Sums {
        LaneMatrix weight;
        LaneMatrix slope;
        LaneMatrix variance;
    };
    std::array<Sums, 2> sums;
    sums.fill({{n, n}, {n, 1}, {n, n}});
    patients_.reserve(patients.size());
    for (const PatientSlope& own : patients) {
        LaneMatrix inverse_weight = own.model_variance + between;
        LaneMatrix weight = inverse_weight.inverse();
        LaneMatrix weighted_variance = weight * (own.variance + between) * weight;
        Sums& sum = sums[own.responder ? 1 : 0];
        sum.weight += weight;
        sum.slope += weight * own.slope;
        sum.variance += weighted_variance;
        patients_.push_back(
            {&own, std::move(inverse_weight), std::move(weight), std::move(weighted_variance)});
    }
    for (std::size_t condition = 0; condition < 2; ++condition) {
        const LaneMatrix inverse = sums[condition].weight.inverse();
        groups_[condition] = {inverse, inverse * sums[condition].slope,
                              inverse * sums[condition].variance * inverse};
    }
}

ConditionMeans::Residuals ConditionMeans::residuals() const {
    const std::size_t n = groups_[0].mean.n_rows();
    Residuals result{{n, n}, {n, n}};
    Doubles observed{};
    Doubles expected{};
    for (const Patient& patient : patients_) {
        const Group& group = groups_[patient.own->responder ? 1 : 0];
        const LaneMatrix residual = patient.own->slope - group.mean;
        const LaneMatrix weighted = patient.weight * residual;
        const LaneMatrix leverage = patient.weight * group.inverse_weight;
        const LaneMatrix shared = leverage * patient.weighted_variance;
        const LaneMatrix variance = patient.weight * group.variance * patient.weight +
                                    patient.weighted_variance - shared - shared.transposed();
        result.excess += weighted * weighted.transposed() - variance;
        result.sensitivity += variance * patient.weight;
        const Doubles square = inner(residual, weighted);
        const Doubles expected_square = inner(patient.inverse_weight, variance);
        const Doubles scatter = inner(*between_, variance);
        const Doubles scatter_change = inner(*between_ * variance, patient.weight * *between_);
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            result.expected_scatter[lane] += scatter[lane];
            result.scatter_sensitivity[lane] += scatter_change[lane];
            observed[lane] += square[lane];
            expected[lane] += expected_square[lane];
        }
    }
    result.scale = make_lanes<double>([&](std::size_t lane) { return observed[lane] / expected[lane]; });
    return result;
}

}  // namespace spide
