#include "model/patient_slopes.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/lane_sums.hpp"

namespace spide {
namespace {

/// The share of the model's variance in the blend. It keeps the variance of a gene with a handful of counts
/// away from 0, and bounds what one cell can add to a statistic's square by 1 / (1 − this).
constexpr double model_share = 0.5;

/// For densities that do not vary within a patient. It is well above the rounding of single-precision sums.
Doubles ridge(const PatientMoments& patient, std::size_t k) {
    return make_lanes<double>([&](std::size_t lane) {
        return 1e-6 * patient.weight[lane] * (1 + patient.centre(k)[lane] * patient.centre(k)[lane]);
    });
}

/// Σ e² / Σ w over all patients.
Doubles pearson_scale(std::span<const PatientMoments> moments) {
    Doubles squares{};
    Doubles weights{};
    for (const PatientMoments& patient : moments) {
        squares += patient.squared_error;
        weights += patient.weight;
    }
    // Constant counts would give 0.
    return make_lanes<double>(
        [&](std::size_t lane) { return std::max(squares[lane] / weights[lane], 1e-3); });
}

std::vector<PatientSlope> slopes_from(const IndexModel& index, std::span<const PatientMoments> moments) {
    const Doubles scale = pearson_scale(moments);
    std::vector<PatientSlope> slopes;
    slopes.reserve(moments.size());
    // The shared slopes take their degrees of freedom from the squared errors, as each intercept does below.
    const Strata& strata = index.model().strata();
    const auto n_left = static_cast<double>(strata.n_rows() - strata.strata().size());
    const double shared_inflation = n_left / (n_left - static_cast<double>(strata.n_covariates()));
    std::vector<Doubles> ridges(strata.n_covariates());
    for (const PatientMoments& patient : moments) {
        const Patient& cells = index.patients()[slopes.size()];
        const double inflation =
            shared_inflation * static_cast<double>(cells.size()) / static_cast<double>(cells.n_free());
        LaneMatrix information = patient.information;
        for (std::size_t k = 0; k < ridges.size(); ++k) {
            ridges[k] = ridge(patient, k);
            information(k, k) += ridges[k];
        }
        PatientSlope& own = slopes.emplace_back();
        own.model_variance = information.inverse();
        own.slope = own.model_variance * patient.score;
        own.idle_variance =
            make_lanes<double>([&](std::size_t lane) { return inflation * model_share * scale[lane]; });
        LaneMatrix score_variance = patient.spread * Doubles::all(inflation * (1 - model_share));
        score_variance += information * own.idle_variance;
        own.variance = own.model_variance * score_variance * own.model_variance;
        for (std::size_t k = 0; k < ridges.size(); ++k) {
            own.n_idle = make_lanes<double>([&](std::size_t lane) {
                return own.n_idle[lane] + ridges[k][lane] * own.model_variance(k, k)[lane];
            });
        }
    }
    return slopes;
}

}  // namespace

std::vector<PatientSlope> patient_slopes(const IndexModel& index, std::size_t tile, const TileFit& fit) {
    return slopes_from(index, index.moments(tile, fit));
}

std::vector<Lanes<SampleSlope>> reported_slopes(const IndexModel& index, std::size_t tile,
                                                const TileFit& fit) {
    // Past this the ridge, not the patient's cells, would set the slope.
    constexpr double largest_shrinkage = 0.1;
    const auto moments = index.moments(tile, fit);
    const auto shared = std::span{fit.coefficients}.last(index.model().strata().n_covariates());
    std::vector<Lanes<SampleSlope>> reported;
    for (std::size_t h = 0; const PatientSlope& own : slopes_from(index, moments)) {
        for (std::size_t k = 0; k < shared.size(); ++k) {
            const Doubles own_ridge = ridge(moments[h], k);
            reported.push_back(make_lanes<SampleSlope>([&](std::size_t lane) {
                if (!(own_ridge[lane] * own.model_variance(k, k)[lane] < largest_shrinkage))
                    return SampleSlope{};
                return SampleSlope{static_cast<float>(shared[k][lane] + own.slope(k)[lane]),
                                   static_cast<float>(std::sqrt(own.variance(k, k)[lane]))};
            }));
        }
        ++h;
    }
    return reported;
}

}  // namespace spide
