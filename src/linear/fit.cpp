#include "spide/linear/fit.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numbers>
#include <numeric>
#include <stdexcept>

#include "linear/projection.hpp"
#include "linear/reml.hpp"
#include "numerics/blocks.hpp"
#include "spide/stats/distributions.hpp"
#include "spide/stats/multiple_testing.hpp"

namespace spide::linear {
namespace {

/// Residuals whose squares are below this share of the values' are rounding errors.
constexpr double least_squares_share = 1e-26;

double inner(std::span<const double> a, std::span<const double> b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double mean_of_sections(const Unit& unit, std::span<const double> values) {
    double sum = 0;
    double n = 0;
    for (const std::size_t sample : unit.samples) {
        if (std::isnan(values[sample])) continue;
        sum += values[sample];
        ++n;
    }
    return sum / n;
}

/// Features that have values in the same units.
struct Group {
    std::vector<std::size_t> units;
    std::vector<std::size_t> features;
};

/// A large group is split, so that threads share it. No result depends on its group.
std::vector<Group> groups_of(const Design& design, const FeatureTable& values) {
    const std::size_t max_features = std::max(genes_per_block, 8 * design.subjects.size());
    std::vector<Group> groups;
    std::map<std::vector<std::size_t>, std::size_t> latest;
    std::vector<std::size_t> units;
    for (std::size_t feature = 0; feature < values.n_features(); ++feature) {
        units.clear();
        for (std::size_t unit = 0; unit < design.units.size(); ++unit) {
            if (!std::isnan(mean_of_sections(design.units[unit], values.of(feature)))) units.push_back(unit);
        }
        const auto [place, is_new] = latest.try_emplace(units);
        if (is_new || groups[place->second].features.size() == max_features) {
            place->second = groups.size();
            groups.push_back({units, {}});
        }
        groups[place->second].features.push_back(feature);
    }
    return groups;
}

class GroupFitter {
public:
    GroupFitter(const Design& design, std::span<const std::size_t> units, const FitOptions& options)
        : design_(design),
          units_(units),
          options_(options),
          projection_(project(design, units, options.ignore_subjects, options.n_copies)),
          search_(projection_.lambda),
          y_(units.size()),
          t_(projection_.lambda.size()) {}

    void fit(std::size_t feature, std::span<const double> values, Fits& fits) {
        FeatureFit& fit = fits.features[feature];
        fit.n_units = units_.size();
        if (projection_.can_be_fitted()) fit.status = estimate_variances(feature, values, fit);
        const bool is_fitted = fit.status == Status::ok || fit.status == Status::singular;
        for (std::size_t c = 0; c < design_.contrasts.size(); ++c) {
            fits.contrasts[c][feature] = is_fitted ? test(c, fit) : ContrastTest{fit.status};
        }
    }

private:
    /// Sets y_ and t_, and returns the sum of squares that is left.
    double decompose(std::span<const double> values) {
        const double scale = std::sqrt(static_cast<double>(options_.n_copies));
        origin_ = mean_of_sections(design_.units[units_.front()], values);
        for (std::size_t i = 0; i < y_.size(); ++i)
            y_[i] = scale * (mean_of_sections(design_.units[units_[i]], values) - origin_);
        rest_ = y_;
        for (std::size_t k = 0; k < projection_.rank + t_.size(); ++k) {
            const auto column = std::span(projection_.basis).subspan(k * y_.size(), y_.size());
            const double coordinate = inner(column, rest_);
            for (std::size_t i = 0; i < y_.size(); ++i) rest_[i] -= coordinate * column[i];
            if (k >= projection_.rank) t_[k - projection_.rank] = coordinate;
        }
        return inner(rest_, rest_);
    }

    Status estimate_variances(std::size_t feature, std::span<const double> values, FeatureFit& fit) {
        const double within =
            decompose(values) + (options_.squares_within.empty() ? 0 : options_.squares_within[feature]);
        if (within + inner(t_, t_) <= least_squares_share * (inner(y_, y_) + origin_ * origin_))
            return Status::constant;
        nu_ = static_cast<double>(y_.size() * options_.n_copies - projection_.rank);
        const RemlProfile profile{projection_.lambda, t_, within, nu_};
        const std::optional<double> best = projection_.has_subjects ? search_.best_ratio(profile) : 0.0;
        if (!best) return Status::no_minimum;

        ratio_ = *best < least_ratio ? 0 : *best;
        point_ = profile.at(ratio_);
        fit.var_residual = point_.squares / nu_;
        if (!projection_.has_subjects) return Status::ok;
        fit.var_subject = ratio_ * fit.var_residual;
        fit.reml =
            profile.deviance(ratio_) + projection_.log_det + nu_ * (1 + std::log(2 * std::numbers::pi / nu_));
        return ratio_ > 0 ? Status::ok : Status::singular;
    }

    [[nodiscard]] double estimate(const Functional& functional) const {
        double sum = inner(functional.weights, y_);
        for (std::size_t k = 0; k < t_.size(); ++k)
            sum -= functional.coupling[k] * t_[k] * ratio_ / (1 + ratio_ * projection_.lambda[k]);
        return sum;
    }

    [[nodiscard]] ContrastTest test(std::size_t contrast, const FeatureFit& fit) const {
        const std::optional<Functional>& functional = projection_.contrasts[contrast];
        if (!functional) return {};
        double variance = functional->fixed_variance + ratio_ * functional->subject_variance;
        double derivative = functional->subject_variance;
        for (std::size_t k = 0; k < t_.size(); ++k) {
            const double shrunken = 1 / (1 + ratio_ * projection_.lambda[k]);
            const double term = std::pow(functional->coupling[k], 2) / projection_.lambda[k] * shrunken;
            variance += term * ratio_;
            derivative += term * shrunken;
        }

        ContrastTest test{fit.status, estimate(*functional), std::sqrt(fit.var_residual * variance), nu_};
        if (ratio_ > 0)
            test.df = 1 / (1 / nu_ + std::pow(derivative / variance - point_.fall, 2) / point_.curvature);
        test.p = student_two_sided_p(test.estimate / test.se, test.df);
        if (const auto& cell = design_.contrasts[contrast].reference) {
            if (const auto& mean = projection_.cell_means[*cell])
                test.reference_mean = origin_ + estimate(*mean);
        }
        return test;
    }

    const Design& design_;
    std::span<const std::size_t> units_;
    const FitOptions& options_;
    Projection projection_;
    RatioSearch search_;

    // Of the feature in hand.
    double origin_ = 0;  ///< Taken off its values, so that a large mean costs no digits.
    std::vector<double> y_;
    std::vector<double> t_;
    std::vector<double> rest_;
    double nu_ = 0;
    double ratio_ = 0;
    RemlProfile::Point point_;
};

}  // namespace

std::string_view name_of(Status status) {
    constexpr std::array names{"ok", "singular", "constant", "no_minimum", "not_estimable"};
    return names.at(static_cast<std::size_t>(status));
}

Fits fit_features(const Design& design, const FeatureTable& values, const FitOptions& options) {
    if (values.n_samples() != design.n_samples) throw std::logic_error("the values are not the design's");
    Fits fits{std::vector<FeatureFit>(values.n_features()),
              {design.contrasts.size(), std::vector<ContrastTest>(values.n_features())}};
    const std::vector<Group> groups = groups_of(design, values);
    parallel_for(groups.size(), [&](std::size_t i) {
        GroupFitter fitter(design, groups[i].units, options);
        for (const std::size_t feature : groups[i].features) fitter.fit(feature, values.of(feature), fits);
    });

    parallel_for(fits.contrasts.size(), [&](std::size_t c) {
        std::vector<ContrastTest>& tests = fits.contrasts[c];
        std::vector<double> q(tests.size());
        std::ranges::transform(tests, q.begin(), &ContrastTest::p);
        adjust_bh(q);
        for (std::size_t feature = 0; feature < q.size(); ++feature) tests[feature].q = q[feature];
    });
    return fits;
}

}  // namespace spide::linear
