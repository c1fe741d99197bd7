#include "model/ebslopes/patient_regression.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/ebslopes/patient_regression.cpp"
#include <hwy/foreach_target.h>

#include "numerics/small_matrix-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

template <class Size>
Matrix<Size> load_between(Size n, const Between& between, std::size_t lane) {
    return make_symmetric(n, [&](std::size_t a, std::size_t b) {
        return splat(between.shared[packed(a, b)]) * load(between.multiplier, lane);
    });
}

/// x · middle · xᵀ, for a symmetric middle.
template <class Size>
Matrix<Size> transformed(const Matrix<Size>& x, const Matrix<Size>& middle) {
    return symmetric_product(x * middle, transposed(x));
}

/// The regression, for the vector of genes that starts at `lane`. V is the variance of a patient's slope,
/// with B.
template <class Size>
class Regression {
public:
    Regression(Size n, const PatientSlopes& slopes, std::span<const PatientLabel> labels,
               const Between& between, std::size_t lane)
        : between_(load_between(n, between, lane)),
          model_variance_(n, n),
          variance_(n, n),
          difference_(n, {}),
          slopes_(slopes),
          labels_(labels),
          lane_(lane),
          n_(n) {
        weigh_patients();
        solve();
    }

    void store_contrast(ConditionContrast& contrast) const {
        store_vector(difference_, contrast.difference, lane_);
        store_packed(variance_, contrast.variance, lane_);
        store_packed(inverse(variance_), contrast.precision, lane_);

        auto observed = splat(0.0);
        auto total = splat(0.0);
        for (std::size_t i = 0; i < patients_.size(); ++i) {
            const auto residual = residual_of(i);
            observed += inner(residual, patients_[i].weight * residual);
            total += trace(patients_[i].variance_ratio);
        }
        // What the idle directions and the fit take from the expectation.
        auto fitted = load(slopes_.idle_variance, lane_);
        for (const Stratum& stratum : strata_) {
            for (const Group& group : stratum.groups)
                fitted += inner(group.leverage, group.weighted_variance);
        }
        const auto n_residuals = static_cast<double>((patients_.size() - strata_.size() - 1) * n_);
        const auto one = splat(1.0);
        const auto df = hn::Max(splat(n_residuals) - load(slopes_.n_idle, lane_), one);
        store(df, contrast.df, lane_);
        store(hn::IfThenElse(hn::Or(df <= one, total <= fitted), one, observed / (total - fitted)),
              contrast.scale, lane_);
    }

    void store_residuals(bool has_scatter, ContrastResiduals& residuals) {
        for (Stratum& stratum : strata_) set_fitted_variances(stratum);
        auto observed = zeros(n_, n_);
        auto expected = zeros(n_, n_);
        auto sensitivity = zeros(n_, n_);
        auto scatter_sensitivity = splat(0.0);
        for (std::size_t i = 0; i < patients_.size(); ++i) {
            const auto& [weight, variance_ratio] = patients_[i];
            const Group& group = group_of(i);
            observed += outer(weight * residual_of(i));
            // Var r = V + Var fitted − both of their covariances.
            const auto weighted_variance =
                sandwich(weight, variance_of(i) + group.fitted_variance -
                                     plus_transposed(group.leverage * variance_ratio));
            expected += weighted_variance;
            sensitivity += weighted_variance * weight;
            if (has_scatter) scatter_sensitivity += inner(weighted_variance, sandwich(between_, weight));
        }
        store_packed(observed - expected, residuals.excess, lane_);
        store_packed(plus_transposed(sensitivity) * splat(0.5), residuals.sensitivity, lane_);
        store(inner(between_, observed), residuals.scatter.observed, lane_);
        store(inner(between_, expected), residuals.scatter.expected, lane_);
        store(scatter_sensitivity, residuals.scatter.sensitivity, lane_);
    }

private:
    struct Weights {
        Weights(const Matrix<Size>& model_variance, const Matrix<Size>& variance)
            : weight(inverse(model_variance)), variance_ratio(weight * variance) {}

        Matrix<Size> weight;
        Matrix<Size> variance_ratio;  ///< W V
    };
    /// The patients of one stratum and condition.
    struct Group {
        explicit Group(Size n)
            : weight(zeros(n, n)),
              weighted_slope(zeros(n)),
              weighted_variance(zeros(n, n)),
              effect(n, n),
              fitted(n, {}),
              leverage(n, n),
              fitted_variance(n, n) {}

        Matrix<Size> weight;             ///< Σ W
        Vector<Size> weighted_slope;     ///< Σ W · slope
        Matrix<Size> weighted_variance;  ///< Σ W V W
        /// Their fitted slope is the stratum's weighted mean plus this times the difference.
        Matrix<Size> effect;
        Vector<Size> fitted;
        Matrix<Size> leverage;  ///< How the fitted slope follows a patient's W · slope.
        Matrix<Size> fitted_variance;
    };
    struct Stratum {
        explicit Stratum(Size n) : groups{Group(n), Group(n)}, inverse_weight(n, n) {}

        std::array<Group, 2> groups;
        Matrix<Size> inverse_weight;
    };

    [[nodiscard]] const Group& group_of(std::size_t patient) const {
        return strata_[labels_[patient].stratum].groups[labels_[patient].responder ? 1 : 0];
    }
    [[nodiscard]] Matrix<Size> variance_of(std::size_t patient) const {
        return load_packed(n_, slopes_[patient].variance, lane_) + between_;
    }
    [[nodiscard]] Vector<Size> residual_of(std::size_t patient) const {
        return load_vector(n_, slopes_[patient].slope, lane_) - group_of(patient).fitted;
    }

    /// Slopes that were kept from an earlier pass have long left the cache. Unless this is inlined, GCC drops
    /// it as having no effect.
    HWY_INLINE void prefetch(std::size_t patient) const {
        const std::size_t size = PatientSlope<Doubles>::size(n_);
        for (const Doubles& entry : std::span{slopes_.entries}.subspan(patient * size, size))
            hwy::Prefetch(&entry[lane_]);
    }

    void weigh_patients() {
        const std::size_t n_strata = count_strata(labels_);
        strata_.reserve(n_strata);
        while (strata_.size() < n_strata) strata_.emplace_back(n_);
        patients_.reserve(labels_.size());
        for (std::size_t i = 0; i < labels_.size(); ++i) {
            prefetch(std::min(i + 3, labels_.size() - 1));
            const auto& [weight, variance_ratio] = patients_.emplace_back(
                load_packed(n_, slopes_[i].model_variance, lane_) + between_, variance_of(i));
            Group& group = strata_[labels_[i].stratum].groups[labels_[i].responder ? 1 : 0];
            group.weight += weight;
            group.weighted_slope += weight * load_vector(n_, slopes_[i].slope, lane_);
            group.weighted_variance += symmetric_product(variance_ratio, weight);
        }
    }

    void solve() {
        auto information = zeros(n_, n_);
        auto score = zeros(n_);
        auto score_variance = zeros(n_, n_);
        for (auto& [groups, inverse_weight] : strata_) {
            inverse_weight = inverse(groups[0].weight + groups[1].weight);
            groups[0].effect = inverse_weight * groups[1].weight * splat(-1.0);
            groups[1].effect = inverse_weight * groups[0].weight;
            for (const Group& group : groups) {
                const auto design = transposed(group.effect);
                information += transformed(design, group.weight);
                score += design * group.weighted_slope;
                score_variance += transformed(design, group.weighted_variance);
            }
        }
        model_variance_ = inverse(information);
        difference_ = model_variance_ * score;
        variance_ = sandwich(model_variance_, score_variance);
        for (auto& [groups, inverse_weight] : strata_) {
            const auto mean = inverse_weight * (groups[0].weighted_slope + groups[1].weighted_slope);
            for (Group& group : groups) {
                group.fitted = mean + group.effect * difference_;
                group.leverage = inverse_weight + transformed(group.effect, model_variance_);
            }
        }
    }

    void set_fitted_variances(Stratum& stratum) const {
        auto& [groups, inverse_weight] = stratum;
        const auto of_mean =
            sandwich(inverse_weight, groups[0].weighted_variance + groups[1].weighted_variance);
        const auto with_difference = inverse_weight *
                                     (groups[0].weighted_variance * groups[0].effect +
                                      groups[1].weighted_variance * groups[1].effect) *
                                     model_variance_;
        for (Group& group : groups) {
            group.fitted_variance = of_mean + plus_transposed(with_difference * transposed(group.effect)) +
                                    transformed(group.effect, variance_);
        }
    }

    Matrix<Size> between_;
    Matrix<Size> model_variance_;  ///< Of the difference, if each W were the inverse of V.
    Matrix<Size> variance_;
    Vector<Size> difference_;
    const PatientSlopes& slopes_;
    std::span<const PatientLabel> labels_;
    std::vector<Weights> patients_;
    std::vector<Stratum> strata_;
    std::size_t lane_;
    Size n_;
};

}  // namespace

void contrast_conditions(const PatientSlopes& slopes, std::span<const PatientLabel> labels,
                         const Between& between, ConditionContrast& contrast, ContrastResiduals* residuals) {
    with_size(slopes.n_slopes, [&](auto n) {
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            Regression regression(n, slopes, labels, between, lane);
            regression.store_contrast(contrast);
            if (residuals != nullptr) regression.store_residuals(!between.is_zero(), *residuals);
        }
    });
}

void difference_scatter(const ConditionContrast& contrast, std::span<const double> usual,
                        const Between& between, double share, Scatter& scatter) {
    with_size(usual.size(), [&](auto n) {
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            const auto covariance = load_between(n, between, lane) * splat(share);
            const auto precision = load_packed(n, contrast.precision, lane);
            const auto score = precision * make_vector(n, [&](std::size_t a) {
                                   return load(contrast.difference[a], lane) - splat(usual[a]);
                               });
            store(inner(score, covariance * score), scatter.observed, lane);
            store(inner(covariance, precision), scatter.expected, lane);
            store(inner(covariance, sandwich(precision, covariance)), scatter.sensitivity, lane);
        }
    });
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(contrast_conditions);
HWY_EXPORT(difference_scatter);

void contrast_conditions(const PatientSlopes& slopes, std::span<const PatientLabel> labels,
                         const Between& between, ConditionContrast& contrast, ContrastResiduals* residuals) {
    const std::size_t n_entries = packed_size(slopes.n_slopes);
    contrast.difference.resize(slopes.n_slopes);
    contrast.variance.resize(n_entries);
    contrast.precision.resize(n_entries);
    if (residuals != nullptr) {
        residuals->excess.resize(n_entries);
        residuals->sensitivity.resize(n_entries);
    }
    HWY_DYNAMIC_DISPATCH(contrast_conditions)(slopes, labels, between, contrast, residuals);
}

Scatter difference_scatter(const ConditionContrast& contrast, std::span<const double> usual,
                           const Between& between, double share) {
    Scatter scatter;
    HWY_DYNAMIC_DISPATCH(difference_scatter)(contrast, usual, between, share, scatter);
    return scatter;
}

}  // namespace spide
#endif
