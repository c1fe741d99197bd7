#include "model/ebslopes/patient_slopes.hpp"

#include <cmath>

#include "model/ebslopes/constants.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/ebslopes/patient_slopes.cpp"
#include <hwy/foreach_target.h>

#include "model/patients/patient_moments-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

/// Σ e² / Σ w over all patients.
Doubles pearson_scale(const PopulationSums& sums) {
    Doubles scale;
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        auto squares = splat(0.0);
        auto weights = splat(0.0);
        for (std::size_t i = 0; i < sums.weighted.size(); i += packed_size(sums.n_terms)) {
            squares += load(sums.squared[i], lane);
            weights += load(sums.weighted[i], lane);
        }
        // Constant counts would give 0.
        store(hn::Max(squares / weights, splat(1e-3)), scale, lane);
    }
    return scale;
}

/// Adds a ridge to the information, for densities that do not vary within a patient, and returns it. It is
/// well above the rounding of single-precision sums.
template <class Size>
Vector<Size> add_ridge(PatientMoments<Size>& patient) {
    return make_vector(patient.centre.n_rows(), [&](std::size_t k) {
        const auto ridge =
            splat(1e-6) * patient.weight * hn::MulAdd(patient.centre(k), patient.centre(k), splat(1.0));
        patient.information(k, k) += ridge;
        return ridge;
    });
}

template <class Size>
void solve_patients(const IndexModel& index, const PopulationSums& sums, Size n, PatientSlopes& slopes,
                    std::span<Doubles> shrinkages) {
    constexpr double model_share = ebslopes_constants.model_share;
    const Doubles scale = pearson_scale(sums);
    // The shared slopes take their degrees of freedom from the squared errors, as each intercept does below.
    const Populations& populations = index.model().populations();
    const auto n_left = static_cast<double>(populations.n_rows() - populations.all().size());
    const double shared_inflation = n_left / (n_left - static_cast<double>(n));
    for (std::size_t i = 0, population = 0; const Patient& cells : index.patients()) {
        const double inflation =
            shared_inflation * static_cast<double>(cells.size()) / static_cast<double>(cells.n_free());
        const PatientSlope own = slopes[i];
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            auto patient = population_moments(sums, population, n, lane);
            for (std::size_t h = 1; h < cells.n_intercepts; ++h)
                patient.add(population_moments(sums, population + h, n, lane));
            const auto ridge = add_ridge(patient);
            const auto model_variance = inverse(patient.information);
            const auto model_factor = splat(inflation * model_share) * load(scale, lane);
            const auto score_variance =
                patient.spread * splat(inflation * (1 - model_share)) + patient.information * model_factor;
            store_vector(model_variance * patient.score, own.slope, lane);
            store_packed(model_variance, own.model_variance, lane);
            store_packed(sandwich(model_variance, score_variance), own.variance, lane);

            auto n_idle = splat(0.0);
            for_each_index<Size>(n, [&](std::size_t k) {
                const auto shrinkage = ridge(k) * model_variance(k, k);
                n_idle += shrinkage;
                if (!shrinkages.empty()) store(shrinkage, shrinkages[i * n + k], lane);
            });
            add_to(n_idle * model_factor, slopes.idle_variance, lane);
        }
        ++i;
        population += cells.n_intercepts;
    }
}

}  // namespace

/// Unless `shrinkages` is empty, it gets the share of each patient's each slope that the ridge takes away.
void slopes_from(const IndexModel& index, const PopulationSums& sums, PatientSlopes& slopes,
                 std::span<Doubles> shrinkages) {
    slopes.n_slopes = index.model().populations().n_covariates();
    slopes.entries.resize(index.patients().size() * PatientSlope<Doubles>::size(slopes.n_slopes));
    slopes.idle_variance = {};
    with_size(slopes.n_slopes, [&](auto n) { solve_patients(index, sums, n, slopes, shrinkages); });
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(slopes_from);

void patient_slopes(const IndexModel& index, std::size_t tile, const TileFit& fit, PatientSlopes& slopes) {
    HWY_DYNAMIC_DISPATCH(slopes_from)(index, index.sums(tile, fit), slopes, {});
}

std::vector<Lanes<SampleSlope>> reported_slopes(const IndexModel& index, std::size_t tile,
                                                const TileFit& fit) {
    // Past this the ridge, not the patient's cells, would set the slope.
    constexpr double largest_shrinkage = 0.1;
    const std::size_t n = index.model().populations().n_covariates();
    const auto shared = std::span{fit.coefficients}.last(n);
    PatientSlopes slopes;
    std::vector<Doubles> shrinkages(index.patients().size() * n);
    HWY_DYNAMIC_DISPATCH(slopes_from)(index, index.sums(tile, fit), slopes, shrinkages);

    std::vector<Lanes<SampleSlope>> reported;
    for (std::size_t i = 0; i < index.patients().size(); ++i) {
        const PatientSlope own = slopes[i];
        for (std::size_t k = 0; k < n; ++k) {
            reported.push_back(make_lanes<SampleSlope>([&](std::size_t lane) {
                if (!(shrinkages[i * n + k][lane] < largest_shrinkage)) return SampleSlope{};
                return SampleSlope{static_cast<float>(shared[k][lane] + own.slope[k][lane]),
                                   static_cast<float>(std::sqrt(own.variance[packed(k, k)][lane]))};
            }));
        }
    }
    return reported;
}

}  // namespace spide
#endif
