#include "model/slopes/scoring_step.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/slopes/scoring_step.cpp"
#include <hwy/foreach_target.h>

#include "model/patients/patient_moments-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

/// Of positive semi-definite matrices, as the limit of ‖Mⁿ‖^(1/n).
template <class Size>
DoubleVec largest_eigenvalue(const Matrix<Size>& matrix) {
    std::array<DoubleVec, 16> squared_norms;
    auto power = matrix * splat(1.0);
    for (DoubleVec& squared_norm : squared_norms) {
        squared_norm = inner(power, power);
        power = symmetric_product(power, power) * (splat(1.0) / squared_norm);
    }
    auto root = splat(1.0);
    for (std::size_t i = squared_norms.size(); i-- > 0;) root = hn::Sqrt(squared_norms[i] * root);
    return root;
}

/// The genes whose matrix, with a unit diagonal, has a condition number below 10⁸.
template <class Size>
hn::Mask<DoubleTag> well_conditioned(const Matrix<Size>& matrix, const Matrix<Size>& inverted) {
    const auto limit = splat(1e8);
    auto regular = hn::IsFinite(trace(inverted));
    for (std::size_t k = 0; k < matrix.n_rows(); ++k) regular = hn::And(regular, inverted(k, k) > splat(0.0));
    // No eigenvalue exceeds the trace.
    const auto in_doubt = hn::And(regular, trace(matrix) * trace(inverted) >= limit);
    if (hn::AllFalse(DoubleTag{}, in_doubt)) return regular;
    const auto condition = largest_eigenvalue(matrix) * largest_eigenvalue(inverted);
    return hn::And(regular, hn::Or(hn::Not(in_doubt), condition < limit));
}

/// The inverse of a patient's information. It has zeros for a niche that does not vary in the patient, and
/// only zeros if the others are collinear.
template <class Size>
Matrix<Size> slope_covariance(const PatientMoments<Size>& patient) {
    const Size n = patient.centre.n_rows();
    const auto scales = make_vector(n, [&](std::size_t k) {
        const auto centred = patient.information(k, k);
        const auto uncentred = centred + patient.weight * patient.centre(k) * patient.centre(k);
        return hn::IfThenElseZero(centred > splat(1e-12) * uncentred, splat(1.0) / hn::Sqrt(centred));
    });
    const auto correlation = make_symmetric(n, [&](std::size_t a, std::size_t b) {
        return a == b ? splat(1.0) : patient.information(a, b) * scales(a) * scales(b);
    });
    const auto inverted = inverse(correlation);
    const auto usable = well_conditioned(correlation, inverted);
    return make_symmetric(n, [&](std::size_t a, std::size_t b) {
        return hn::IfThenElseZero(usable, inverted(a, b) * scales(a) * scales(b));
    });
}

}  // namespace

void scoring_steps(const PopulationSums& sums, std::size_t patient, std::span<const Doubles> square_scores,
                   std::span<ScoringStep> steps) {
    const std::size_t n_squares = square_scores.size() / sums.n_terms;
    with_size(steps.size(), [&](auto n) {
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            const auto moments = population_moments(sums, patient, n, lane);
            const auto covariance = slope_covariance(moments);
            const auto step = covariance * moments.score;
            const auto mean_score = moments.score * splat(1 / static_cast<double>(n_squares));
            auto squares = zeros(n);
            for (std::size_t t = 0; t < n_squares; ++t) {
                const auto part =
                    covariance *
                    (centred_score(&square_scores[t * sums.n_terms], moments.centre, lane) - mean_score);
                for (std::size_t k = 0; k < n; ++k) squares(k) = hn::MulAdd(part(k), part(k), squares(k));
            }
            for (std::size_t k = 0; k < n; ++k) {
                store(step(k), steps[k].step, lane);
                store(covariance(k, k), steps[k].variance, lane);
                store(squares(k), steps[k].sandwich, lane);
            }
        }
    });
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(scoring_steps);

void scoring_steps(const PopulationSums& sums, std::size_t patient, std::span<const Doubles> square_scores,
                   std::span<ScoringStep> steps) {
    HWY_DYNAMIC_DISPATCH(scoring_steps)(sums, patient, square_scores, steps);
}

}  // namespace spide
#endif
