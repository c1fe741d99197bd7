#include "study/cohort/estimation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "spide/stats/distributions.hpp"

namespace spide::study {
namespace {

using Rank = std::pair<double, double>;

Rank rank_of(const TripletTest& test) {
    return {std::isnan(test.q) ? HUGE_VAL : test.q, std::isnan(test.p) ? HUGE_VAL : test.p};
}

/// By the 95% t interval.
bool covers(const TripletTest& test, double effect) {
    const double t = std::abs(test.estimate - effect) / test.se;
    // No such interval is narrower than the normal one.
    return t < 1.959 || student_two_sided_p(t, test.df) >= 0.05;
}

/// The mean over `n_true` effects of the precision at their rank. Ties are called together, and an effect
/// that is not among `hits` is never found.
double average_precision(std::vector<Rank> hits, std::span<const Rank> misses, double n_true) {
    std::ranges::sort(hits);
    std::vector<double> misses_before(hits.size() + 1);
    for (const Rank& miss : misses)
        ++misses_before[static_cast<std::size_t>(std::ranges::lower_bound(hits, miss) - hits.begin())];
    std::partial_sum(misses_before.begin(), misses_before.end(), misses_before.begin());
    double sum = 0;
    for (std::size_t i = 0; i < hits.size(); ++i) {
        const auto found = static_cast<double>(std::ranges::upper_bound(hits, hits[i]) - hits.begin());
        sum += found / (found + misses_before[i]);
    }
    return n_true > 0 ? sum / n_true : 0;
}

}  // namespace

std::vector<double> spread_effects(std::span<const TrueEffect> effects, std::size_t n_genes,
                                   std::span<const TypePair> pairs) {
    std::vector<double> spread(n_genes * pairs.size());
    for (const TrueEffect& each : effects) {
        const auto place = static_cast<std::size_t>(std::ranges::find(pairs, each.pair) - pairs.begin());
        if (place < pairs.size()) spread.at(each.gene * pairs.size() + place) = each.effect;
    }
    return spread;
}

bool ranks_before(const TripletTest& a, const TripletTest& b) {
    return rank_of(a) < rank_of(b);
}

std::array<float, 3> count_other_effects(const Truth& truth) {
    std::array<float, 3> counts{};
    for (const TrueEffect& each : truth.effects) {
        if (each.pair != truth.pair) ++counts.at(static_cast<std::size_t>(truth.genes[each.gene].category));
    }
    return counts;
}

EstimationSums sum_estimation(std::span<const TypePair> pairs, std::span<const TripletTest> tests,
                              const Truth& truth, std::span<const double> effects) {
    // A float would stop counting at 2²⁴ triplets.
    double n_effects = 0, error = 0, squared_error = 0;
    std::array<double, 2> n_intervals{}, covered{};  // Of the other triplets, then of effects.
    std::vector<Rank> hits;
    std::vector<Rank> misses;
    for (std::size_t i = 0; i < tests.size(); ++i) {
        const TripletTest& test = tests[i];
        if (test.status != TripletStatus::ok) continue;
        const Verdict verdict = truth.verdict(i / pairs.size(), pairs[i % pairs.size()]);
        const bool is_effect = verdict == Verdict::true_call;
        if (verdict != Verdict::neither) (is_effect ? hits : misses).push_back(rank_of(test));

        if (effects.empty() || !std::isfinite(test.estimate)) continue;
        if (is_effect) {
            const double difference = test.estimate - effects[i];
            ++n_effects;
            error += effects[i] < 0 ? -difference : difference;
            squared_error += difference * difference;
        }
        if (!(test.se > 0 && test.df > 0)) continue;
        ++n_intervals[is_effect];
        covered[is_effect] += covers(test, effects[i]) ? 1 : 0;
    }
    const auto others = count_other_effects(truth);
    const double n_true =
        std::accumulate(others.begin(), others.end(),
                        static_cast<double>(std::ranges::count_if(truth.genes, &GeneTruth::responds)));
    const auto narrow = [](double value) { return static_cast<float>(value); };
    return {narrow(n_effects),
            narrow(error),
            narrow(squared_error),
            narrow(n_intervals[1]),
            narrow(covered[1]),
            narrow(n_intervals[0] + n_intervals[1]),
            narrow(covered[0] + covered[1]),
            narrow(n_true),
            narrow(average_precision(std::move(hits), misses, n_true))};
}

}  // namespace spide::study
