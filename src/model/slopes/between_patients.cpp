#include "model/slopes/between_patients.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "numerics/blocks.hpp"
#include "spide/stats/distributions.hpp"
#include "spide/stats/variance_prior.hpp"

namespace spide {
namespace {

constexpr std::size_t fewest_pooled = 6;
/// In each condition, as effective patients.
constexpr double fewest_compared = 3;

struct WeightedSlope {
    double slope;
    double weight;
    PatientLabel label;
};

struct WeightSums {
    double total = 0;
    double squares = 0;

    void add(double weight) {
        total += weight;
        squares += weight * weight;
    }
    [[nodiscard]] double effective_size() const { return total * total / squares; }
};

struct WeightedMean {
    WeightSums weights;
    double mean = 0;
    double rss = 0;
};

WeightedMean weighted_mean(std::span<const WeightedSlope> patients) {
    WeightedMean result;
    for (const auto& patient : patients) {
        result.weights.add(patient.weight);
        result.mean += patient.weight * patient.slope;
    }
    result.mean /= result.weights.total;
    for (const auto& patient : patients)
        result.rss += patient.weight * (patient.slope - result.mean) * (patient.slope - result.mean);
    return result;
}

/// Adds τ² to the variances behind the weights, and scales those to a mean of 1. Returns Cochran's Q.
double allow_for_heterogeneity(std::span<WeightedSlope> patients) {
    const auto m = static_cast<double>(patients.size());
    const auto [weights, mean, q] = weighted_mean(patients);
    const double excess = (q - (m - 1)) / (weights.total - weights.squares / weights.total);
    const double tau2 = std::isfinite(excess) ? std::max(excess, 0.0) : 0;
    double total = 0;
    for (auto& patient : patients) total += patient.weight = 1 / (1 / patient.weight + tau2);
    for (auto& patient : patients) patient.weight *= m / total;
    return q;
}

TripletEstimate checked(double estimate, double se, double df) {
    if (std::isfinite(estimate + se + df) && se > 0 && df > 0) return {estimate, se, df, df};
    return TripletEstimate::untested(TripletStatus::failed);
}

/// The weighted regression of the slopes on the condition and the populations. Centring within strata absorbs
/// them, so that with r̃ the centred condition the hat matrix is H_st = [same population] / its weight + r̃_s
/// r̃_t / Σ W r̃², and no sum runs over pairs of patients.
TripletEstimate compare_conditions(std::span<const WeightedSlope> patients, std::size_t n_populations) {
    struct Sums {
        double weight = 0;
        double responders = 0;  ///< Their weight.
        double slopes = 0;      ///< Σ W b
        double k = 0;
        double k_r = 0;  ///< Σ k r̃
    };
    std::vector<Sums> populations(n_populations);
    std::array<WeightSums, 2> conditions;
    for (const auto& [slope, weight, label] : patients) {
        conditions[label.responder ? 1 : 0].add(weight);
        populations[label.stratum].weight += weight;
        populations[label.stratum].responders += label.responder ? weight : 0;
        populations[label.stratum].slopes += weight * slope;
    }
    if (!(conditions[0].effective_size() >= fewest_compared &&
          conditions[1].effective_size() >= fewest_compared))
        return TripletEstimate::untested(TripletStatus::too_few_samples);

    const auto centred = [&](PatientLabel label) {
        return (label.responder ? 1 : 0) -
               populations[label.stratum].responders / populations[label.stratum].weight;
    };
    double information = 0;
    double score = 0;
    for (const auto& [slope, weight, label] : patients) {
        information += weight * centred(label) * centred(label);
        score += weight * centred(label) * slope;
    }
    const double estimate = score / information;

    // With S = W⁻¹ − H: the traces of K S and of (K S)².
    double variance = 0;
    double trace = 0;
    double trace_of_square = 0;
    double k_r_r = 0;
    for (const auto& [slope, weight, label] : patients) {
        Sums& population = populations[label.stratum];
        const double r = centred(label);
        const double leverage = weight * (1 / population.weight + r * r / information);
        if (!(leverage < 1 - 1e-8)) return TripletEstimate::untested(TripletStatus::not_estimable);
        const double influence = weight * r / information;
        const double k = influence * influence / (1 - leverage);
        const double residual = slope - population.slopes / population.weight - estimate * r;
        variance += k * residual * residual;
        trace += k * (1 - leverage) / weight;
        trace_of_square += k * k * (1 - 2 * leverage) / (weight * weight);
        population.k += k;
        population.k_r += k * r;
        k_r_r += k * r * r;
    }
    trace_of_square += k_r_r * k_r_r / (information * information);
    for (const Sums& population : populations) {
        if (population.weight == 0) continue;
        trace_of_square += (population.k * population.k / population.weight +
                            2 * population.k_r * population.k_r / information) /
                           population.weight;
    }
    return checked(estimate, std::sqrt(variance), trace * trace / trace_of_square);
}

/// Fills in the pooled tests, from each gene's mean slope under weights with a mean of 1.
void moderate(std::span<const WeightedMean> means, std::span<const double> abundances,
              std::span<SlopeTests> tests) {
    std::vector<double> df(tests.size());
    std::vector<double> s2(tests.size());
    for (std::size_t g = 0; g < tests.size(); ++g) {
        if (tests[g].n_patients < 2) continue;
        df[g] = static_cast<double>(tests[g].n_patients - 1);
        s2[g] = means[g].rss / df[g];
    }
    const VariancePrior prior = fit_variance_prior(s2, df, abundances);
    const bool needs_prior = std::ranges::count_if(df, [](double d) { return d > 0; }) >= 3;
    const double all_df = std::accumulate(df.begin(), df.end(), 0.0);
    for (std::size_t g = 0; g < tests.size(); ++g) {
        if (tests[g].n_patients < fewest_pooled) continue;
        const double m = df[g] + 1;
        const double moderated = std::lerp(prior.variance[g], s2[g], df[g] / (df[g] + prior.df[g]));
        tests[g].pooled =
            needs_prior && !(prior.variance[g] > 0)
                ? TripletEstimate::untested(TripletStatus::failed)
                : checked(means[g].mean, std::sqrt(moderated / m),
                          std::min(df[g] + prior.df[g], all_df) * means[g].weights.effective_size() / m);
    }
}

}  // namespace

std::vector<SlopeTests> test_slopes(const NicheSlopes& niche, std::span<const PatientLabel> patients,
                                    std::span<const double> abundances) {
    constexpr auto too_few = TripletEstimate::untested(TripletStatus::too_few_samples);
    const std::size_t n_populations = count_strata(patients);
    std::vector<SlopeTests> tests(abundances.size(), {too_few, too_few, 0, NAN});
    std::vector<WeightedMean> means(tests.size());
    for_blocks(tests.size(), genes_per_block, [&](std::size_t begin, std::size_t end) {
        std::vector<WeightedSlope> usable;
        for (std::size_t g = begin; g < end; ++g) {
            usable.clear();
            for (std::size_t s = 0, i = g * patients.size(); s < patients.size(); ++s, ++i) {
                const double weight = 1.0 / niche.variances[i];
                if (weight > 0 && std::isfinite(weight + niche.slopes[i]))
                    usable.push_back({niche.slopes[i], weight, patients[s]});
            }
            tests[g].n_patients = usable.size();
            if (usable.size() < 2) continue;
            tests[g].p_heterogeneity = chi_squared_upper_tail(allow_for_heterogeneity(usable),
                                                              static_cast<double>(usable.size() - 1));
            tests[g].condition = compare_conditions(usable, n_populations);
            means[g] = weighted_mean(usable);
        }
    });
    moderate(means, abundances, tests);
    return tests;
}

}  // namespace spide
