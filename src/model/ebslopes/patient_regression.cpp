#include "model/ebslopes/patient_regression.hpp"

#include <hwy/cache_control.h>

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/ebslopes/patient_regression.cpp"
#include <hwy/foreach_target.h>

#include "numerics/small_matrix-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

using Stratum = PatientDesign::Stratum;

/// The given one of a run of parts of equal size.
template <class Entries>
auto part(Entries& entries, std::size_t number, std::size_t size) {
    return std::span{entries}.subspan(number * size, size);
}

template <class Size>
Matrix<Size> load_between(Size n, const Between& between, std::size_t lane) {
    return make_symmetric(n, [&](std::size_t a, std::size_t b) {
        return splat(between.shared[packed(a, b)]) * load(between.multiplier, lane);
    });
}

/// Slopes that were kept from an earlier pass have long left the cache. Unless this is inlined, GCC drops it
/// as having no effect.
HWY_INLINE void prefetch(const PatientSlopes& slopes, std::size_t patient, std::size_t lane) {
    for (const Doubles& entry : part(slopes.entries, patient, PatientSlope<Doubles>::size(slopes.n_slopes)))
        hwy::Prefetch(&entry[lane]);
}

template <class Size>
void weigh(Size n, const PatientSlopes& slopes, const Between& between, WeightedPatients& patients) {
    const std::size_t n_patients = slopes.n_patients();
    for (std::size_t lane = 0; lane < tile_width; lane += double_step)
        store(hn::Neg(load(slopes.idle_variance, lane)), patients.expected_squares, lane);
    for (std::size_t i = 0; i < n_patients; ++i) {
        const PatientSlope own = slopes[i];
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            prefetch(slopes, std::min(i + 1, n_patients - 1), lane);
            const auto covariance = load_between(n, between, lane);
            const auto weight = inverse(load_packed(n, own.model_variance, lane) + covariance);
            const auto ratio = weight * (load_packed(n, own.variance, lane) + covariance);
            store_packed(weight, part(patients.weights, i, packed_size(n)), lane);
            store_vector(weight * load_vector(n, own.slope, lane), part(patients.scores, i, n), lane);
            store_packed(symmetric_product(ratio, weight), part(patients.variances, i, packed_size(n)), lane);
            add_to(trace(ratio), patients.expected_squares, lane);
        }
    }
}

/// Σ factor(i) · entries(i) over a stratum's patients.
template <class Size, class Entries, class Factor>
Matrix<Size> packed_sum(Size n, const Stratum& stratum, const Entries& entries, const Factor& factor,
                        std::size_t lane) {
    return make_symmetric(n, [&](std::size_t a, std::size_t b) {
        auto sum = splat(0.0);
        for (const std::size_t i : stratum)
            sum = hn::MulAdd(splat(factor(i)), load(entries[i * packed_size(n) + packed(a, b)], lane), sum);
        return sum;
    });
}

template <class Factor>
Vector<std::size_t> score_sum(const WeightedPatients& patients, const Stratum& stratum, const Factor& factor,
                              std::size_t lane) {
    return make_vector(patients.n_slopes, [&](std::size_t a) {
        auto sum = splat(0.0);
        for (const std::size_t i : stratum)
            sum = hn::MulAdd(splat(factor(i)), load(patients.score(i)[a], lane), sum);
        return sum;
    });
}

constexpr auto unit = [](std::size_t /*patient*/) { return 1.0; };

/// What turns a stratum's total score into its mean.
template <class Size>
Matrix<Size> inverse_for_mean(const PatientDesign& design, const Matrix<Size>& total_weight) {
    return design.has_means() ? inverse(total_weight) : zeros(total_weight.n_rows(), total_weight.n_rows());
}

/// The normal equations of the columns, net of the strata, in blocks of one column's slopes. They are formed
/// once for each gene, and not for each patient, so constant sizes would gain little.
class NormalEquations {
public:
    NormalEquations(const PatientDesign& design, std::size_t n_slopes, std::size_t n_columns)
        : design_(&design),
          n_(n_slopes),
          information_(zeros(n_ * n_columns, n_ * n_columns)),
          variance_(zeros(n_ * n_columns, n_ * n_columns)),
          score_(zeros(n_ * n_columns)) {}

    void add(const WeightedPatients& patients, const Stratum& stratum, const Eigen::MatrixXd& columns,
             std::size_t lane) {
        const auto column = [&](std::size_t a) {
            return [values = columns.col(static_cast<Eigen::Index>(a)).data()](std::size_t i) {
                return values[i];
            };
        };
        const auto weights = [&](const auto& x) {
            return packed_sum(n_, stratum, patients.weights, x, lane);
        };
        const auto variances = [&](const auto& x) {
            return packed_sum(n_, stratum, patients.variances, x, lane);
        };
        const Block inverse_weight = inverse_for_mean(*design_, weights(unit));
        const Block total_variance = variances(unit);
        const auto total_score = score_sum(patients, stratum, unit, lane);
        for (std::size_t a = 0; a * n_ < score_.n_rows(); ++a) {
            // In a patient's centred column, x I − mean, the weighted mean is a matrix. This is its
            // transpose.
            const Block mean = weights(column(a)) * inverse_weight;
            const Block centred_variance = variances(column(a)) - mean * total_variance;
            const auto score = score_sum(patients, stratum, column(a), lane) - mean * total_score;
            for (std::size_t k = 0; k < n_; ++k) score_(a * n_ + k) += score(k);
            for (std::size_t b = 0; b <= a; ++b) {
                const auto both = [&](std::size_t i) { return column(a)(i) * column(b)(i); };
                const Block other = weights(column(b));
                add_block(weights(both) - mean * other, a, b, information_);
                add_block(variances(both) - mean * variances(column(b)) -
                              centred_variance * (inverse_weight * other),
                          a, b, variance_);
            }
        }
    }

    void solve(Coefficients& coefficients, std::size_t lane) const {
        const Block model_covariance = inverse(information_);
        const auto last_block = [&](const Block& all) {
            const std::size_t first = all.n_rows() - n_;
            return make_symmetric(n_,
                                  [&](std::size_t a, std::size_t b) { return all(first + a, first + b); });
        };
        store_vector(model_covariance * score_, coefficients.estimates, lane);
        store_packed(last_block(model_covariance), coefficients.model_covariance, lane);
        store_packed(last_block(sandwich(model_covariance, variance_)), coefficients.covariance, lane);
    }

private:
    using Block = Matrix<std::size_t>;

    /// Keeps `sum` symmetric.
    void add_block(const Block& block, std::size_t row, std::size_t column, Block& sum) const {
        for_each_entry(n_, n_, [&](std::size_t k, std::size_t l) {
            const std::size_t a = row * n_ + k;
            const std::size_t b = column * n_ + l;
            if (b <= a) sum(b, a) = sum(a, b) += block(k, l);
        });
    }

    const PatientDesign* design_;
    std::size_t n_;
    Block information_;
    Block variance_;
    Vector<std::size_t> score_;
};

/// The share of the residuals' variance that the covariates leave, on average over the patients.
double share_left(const PatientDesign& design) {
    return static_cast<double>(design.n_free()) / static_cast<double>(design.n_patients() - design.n_means());
}

/// `residuals.scores` comes in as the slopes less the covariates' fit.
template <class Size>
void centre_strata(Size n, const WeightedPatients& patients, const PatientDesign& design,
                   Residuals& residuals) {
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        const auto slope = [&](std::size_t i) { return load_vector(n, part(residuals.scores, i, n), lane); };
        const auto weight = [&](std::size_t i) { return load_packed(n, patients.weight(i), lane); };
        auto observed = splat(0.0);
        auto expected = load(patients.expected_squares, lane);
        for (std::size_t h = 0; const Stratum& stratum : design.strata()) {
            auto total_weight = zeros(n, n);
            auto total_variance = zeros(n, n);
            auto total_score = zeros(n);
            for (const std::size_t i : stratum) {
                total_weight += weight(i);
                total_variance += load_packed(n, patients.variance(i), lane);
                total_score += weight(i) * slope(i);
            }
            const auto inverse_weight = inverse_for_mean(design, total_weight);
            const auto mean = inverse_weight * total_score;
            for (const std::size_t i : stratum) {
                const auto residual = slope(i) - mean;
                const auto score = weight(i) * residual;
                observed += inner(residual, score);
                store_vector(score, part(residuals.scores, i, n), lane);
            }
            expected -= inner(inverse_weight, total_variance);
            store_packed(inverse_weight, part(residuals.inverse_weights, h, packed_size(n)), lane);
            store_packed(total_variance, part(residuals.total_variances, h++, packed_size(n)), lane);
        }
        store(hn::IfThenElse(expected <= splat(0.0), splat(1.0),
                             observed / (expected * splat(share_left(design)))),
              residuals.scale, lane);
    }
}

template <class Size>
void sum_moments(Size n, const WeightedPatients& patients, const Residuals& residuals,
                 const PatientDesign& design, const Between& between, BetweenMoments& moments) {
    const auto left = splat(share_left(design));
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        const auto covariance = load_between(n, between, lane);
        auto observed = zeros(n, n);
        auto expected = zeros(n, n);
        auto sensitivity = zeros(n, n);
        auto scatter_sensitivity = splat(0.0);
        for (std::size_t h = 0; const Stratum& stratum : design.strata()) {
            const auto inverse_weight =
                load_packed(n, part(residuals.inverse_weights, h, packed_size(n)), lane);
            const auto half_total =
                load_packed(n, part(residuals.total_variances, h++, packed_size(n)), lane) * splat(0.5);
            for (const std::size_t i : stratum) {
                const auto weight = load_packed(n, patients.weight(i), lane);
                const auto own = load_packed(n, patients.variance(i), lane);
                // e is the patient's score less `share` times its stratum's.
                const auto share = weight * inverse_weight;
                const auto variance = own + plus_transposed((share * half_total - own) * transposed(share));
                const auto weighted = variance * weight;
                observed += outer(load_vector(n, part(residuals.scores, i, n), lane));
                expected += variance;
                sensitivity += weighted;
                scatter_sensitivity += inner(covariance * variance, weight * covariance);
            }
        }
        store_packed(observed - expected * left, moments.excess, lane);
        store_packed(plus_transposed(sensitivity) * (left * splat(0.5)), moments.sensitivity, lane);
        store(inner(covariance, observed), moments.scatter.observed, lane);
        store(inner(covariance, expected) * left, moments.scatter.expected, lane);
        store(scatter_sensitivity * left, moments.scatter.sensitivity, lane);
    }
}

}  // namespace

void weigh_patients(const PatientSlopes& slopes, const Between& between, WeightedPatients& patients) {
    with_size(slopes.n_slopes, [&](auto n) { weigh(n, slopes, between, patients); });
}

void regress(const WeightedPatients& patients, const PatientDesign& design, const Eigen::MatrixXd& columns,
             Coefficients& coefficients) {
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        NormalEquations equations(design, patients.n_slopes, static_cast<std::size_t>(columns.cols()));
        for (const Stratum& stratum : design.strata()) equations.add(patients, stratum, columns, lane);
        equations.solve(coefficients, lane);
    }
}

void centre_residuals(const WeightedPatients& patients, const PatientDesign& design, Residuals& residuals) {
    with_size(patients.n_slopes, [&](auto n) { centre_strata(n, patients, design, residuals); });
}

void find_moments(const WeightedPatients& patients, const Residuals& residuals, const PatientDesign& design,
                  const Between& between, BetweenMoments& moments) {
    with_size(patients.n_slopes,
              [&](auto n) { sum_moments(n, patients, residuals, design, between, moments); });
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(weigh_patients);
HWY_EXPORT(regress);
HWY_EXPORT(centre_residuals);
HWY_EXPORT(find_moments);

void weigh_patients(const PatientSlopes& slopes, const Between& between, WeightedPatients& patients) {
    patients.n_slopes = slopes.n_slopes;
    patients.weights.resize(slopes.n_patients() * packed_size(slopes.n_slopes));
    patients.variances.resize(patients.weights.size());
    patients.scores.resize(slopes.n_patients() * slopes.n_slopes);
    HWY_DYNAMIC_DISPATCH(weigh_patients)(slopes, between, patients);
}

void regress(const WeightedPatients& patients, const PatientDesign& design, const Eigen::MatrixXd& columns,
             Coefficients& coefficients) {
    coefficients.estimates.resize(static_cast<std::size_t>(columns.cols()) * patients.n_slopes);
    coefficients.model_covariance.resize(packed_size(patients.n_slopes));
    coefficients.covariance.resize(packed_size(patients.n_slopes));
    HWY_DYNAMIC_DISPATCH(regress)(patients, design, columns, coefficients);
}

void find_residuals(const PatientSlopes& slopes, const WeightedPatients& patients,
                    const PatientDesign& design, Residuals& residuals) {
    const std::size_t n = slopes.n_slopes;
    residuals.scores.resize(patients.scores.size());
    residuals.inverse_weights.resize(design.strata().size() * packed_size(n));
    residuals.total_variances.resize(residuals.inverse_weights.size());

    const Eigen::MatrixXd& covariates = design.covariates();
    Coefficients fitted;
    if (covariates.cols() > 0) regress(patients, design, covariates, fitted);
    for (std::size_t i = 0; i < design.n_patients(); ++i) {
        const auto slope = std::span{residuals.scores}.subspan(i * n, n);
        std::ranges::copy(slopes[i].slope, slope.begin());
        for (std::size_t j = 0; j < fitted.estimates.size(); ++j) {
            const double x = covariates(static_cast<Eigen::Index>(i), static_cast<Eigen::Index>(j / n));
            for (std::size_t lane = 0; lane < tile_width; ++lane)
                slope[j % n][lane] -= x * fitted.estimates[j][lane];
        }
    }
    HWY_DYNAMIC_DISPATCH(centre_residuals)(patients, design, residuals);
}

void find_moments(const WeightedPatients& patients, const Residuals& residuals, const PatientDesign& design,
                  const Between& between, BetweenMoments& moments) {
    moments.excess.resize(packed_size(patients.n_slopes));
    moments.sensitivity.resize(moments.excess.size());
    HWY_DYNAMIC_DISPATCH(find_moments)(patients, residuals, design, between, moments);
}

}  // namespace spide
#endif
