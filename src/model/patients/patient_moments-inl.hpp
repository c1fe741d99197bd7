// A patient's sums about the means of its covariates. Highway compiles this once for each target.

#if defined(SPIDE_MODEL_PATIENT_MOMENTS_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIDE_MODEL_PATIENT_MOMENTS_INL_HPP
#undef SPIDE_MODEL_PATIENT_MOMENTS_INL_HPP
#else
#define SPIDE_MODEL_PATIENT_MOMENTS_INL_HPP
#endif

#include "model/patients/index_model.hpp"
#include "numerics/small_matrix-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

/// The weights w and the residuals e are as in PopulationSums, and z̃ is the covariates less their w-weighted
/// mean in their population.
template <class Size>
struct PatientMoments {
    DoubleVec weight;          ///< Σ w
    Vector<Size> centre;       ///< Σ w z / Σ w
    Vector<Size> score;        ///< Σ e z̃
    Matrix<Size> information;  ///< Σ w z̃ z̃ᵀ
};

/// Σ e z̃, from Σ e x.
template <class Size>
Vector<Size> centred_score(const Doubles* scores, const Vector<Size>& centre, std::size_t lane) {
    return make_vector(centre.n_rows(), [&](std::size_t a) {
        return hn::NegMulAdd(centre(a), load(scores[0], lane), load(scores[1 + a], lane));
    });
}

/// Of one population, on its first `n` covariates.
template <class Size>
PatientMoments<Size> population_moments(const PopulationSums& sums, std::size_t population, Size n,
                                        std::size_t lane) {
    const auto weighted = [lane, own = &sums.weighted[population * packed_size(sums.n_terms)]](
                              std::size_t a, std::size_t b) { return load(own[packed(a, b)], lane); };
    const auto scale = splat(1.0) / weighted(0, 0);
    auto centre = make_vector(n, [&](std::size_t a) { return weighted(1 + a, 0) * scale; });
    auto score = centred_score(&sums.scores[population * sums.n_terms], centre, lane);
    auto information = make_symmetric(n, [&](std::size_t a, std::size_t b) {
        return hn::NegMulAdd(weighted(1 + a, 0), centre(b), weighted(1 + a, 1 + b));
    });
    return {weighted(0, 0), std::move(centre), std::move(score), std::move(information)};
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
