#include "compare/balance.hpp"

#include <algorithm>
#include <cmath>

#include "spide/stats/summary.hpp"

namespace spide::compare {
namespace {

/// The median, taken again without the values that lie far from it, which may all be on one side.
double typical_value(std::vector<double> values) {
    constexpr double reach_in_deviations = 3.5;  // Median absolute ones: 2.4 SD of a normal distribution.
    for (int round = 0; round < 2; ++round) {
        const double centre = median(values);
        std::vector<double> distances(values.size());
        std::ranges::transform(values, distances.begin(),
                               [&](double value) { return std::abs(value - centre); });
        const double reach = reach_in_deviations * median(distances);
        std::erase_if(values, [&](double value) { return std::abs(value - centre) > reach; });
    }
    return median(values);
}

}  // namespace

void balance_samples(linear::FeatureTable& means, std::size_t n_samples) {
    std::vector<double> usual(means.n_features());
    for (std::size_t j = 0; j < usual.size(); ++j) {
        std::vector<double> logs;
        for (const double value : means.of(j)) {
            if (value > 0) logs.push_back(std::log(value));
        }
        usual[j] = median(logs);
    }
    for (std::size_t sample = 0; sample < n_samples; ++sample) {
        std::vector<double> log_ratios;
        for (std::size_t j = 0; j < usual.size(); ++j) {
            if (const double value = means.of(j)[sample]; value > 0)
                log_ratios.push_back(std::log(value) - usual[j]);
        }
        if (log_ratios.size() < least_balanced_features) continue;
        const double factor = std::exp(-typical_value(std::move(log_ratios)));
        for (std::size_t j = 0; j < usual.size(); ++j) means.of(j)[sample] *= factor;
    }
}

}  // namespace spide::compare
