#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "spide/linear/design.hpp"

namespace spide::linear {

/// One value for each feature and sample, feature after feature. NaN is missing.
class FeatureTable {
public:
    FeatureTable() = default;
    FeatureTable(std::size_t n_features, std::size_t n_samples)
        : n_features_(n_features), n_samples_(n_samples), values_(n_features * n_samples, NAN) {}

    [[nodiscard]] std::size_t n_features() const { return n_features_; }
    [[nodiscard]] std::size_t n_samples() const { return n_samples_; }
    [[nodiscard]] std::span<const double> of(std::size_t feature) const {
        return std::span(values_).subspan(feature * n_samples_, n_samples_);
    }
    [[nodiscard]] std::span<double> of(std::size_t feature) {
        return std::span(values_).subspan(feature * n_samples_, n_samples_);
    }

private:
    std::size_t n_features_ = 0;
    std::size_t n_samples_ = 0;
    std::vector<double> values_;
};

enum class Status {
    ok,
    singular,       ///< The subjects' variance is estimated as 0, so the tests are those of least squares.
    constant,       ///< Nothing varies, or nothing but what the fixed effects explain.
    no_minimum,     ///< The residual variance is estimated as 0.
    not_estimable,  ///< Too many values are missing.
};

[[nodiscard]] std::string_view name_of(Status status);

/// What has no result is NaN.
struct FeatureFit {
    Status status = Status::not_estimable;
    std::size_t n_units = 0;   ///< The units in which the feature has a value.
    double var_subject = NAN;  ///< NaN for least squares.
    double var_residual = NAN;
    double reml = NAN;  ///< −2 × the restricted log-likelihood.
};

struct ContrastTest {
    Status status = Status::not_estimable;
    double estimate = NAN;
    double se = NAN;
    double df = NAN;  ///< Satterthwaite's degrees of freedom.
    double p = NAN;   ///< Two-sided.
    double q = NAN;   ///< By Benjamini and Hochberg, over the features that have a p in this contrast.
    double reference_mean = NAN;  ///< As fitted, at the mean covariates.
};

struct Fits {
    std::vector<FeatureFit> features;
    std::vector<std::vector<ContrastTest>> contrasts;  ///< For each contrast, then each feature.
};

struct FitOptions {
    /// Least squares, though subjects repeat.
    bool ignore_subjects = false;
    /// Each unit counts as this many observations, whose mean is its value.
    std::size_t n_copies = 1;
    /// For each feature, the sum of squares of those observations about their units' means. Empty for none.
    std::span<const double> squares_within{};
};

/// Fits each feature by REML, on any number of threads with the same bits. A missing value drops its unit for
/// that feature.
[[nodiscard]] Fits fit_features(const Design& design, const FeatureTable& values,
                                const FitOptions& options = {});

}  // namespace spide::linear
