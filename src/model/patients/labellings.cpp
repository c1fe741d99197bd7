#include "spide/model/labellings.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace spide {
namespace {

/// A stratum that holds both conditions. Nothing moves in the others.
struct MixedStratum {
    std::vector<std::size_t> samples;
    std::size_t n_responders = 0;
};

std::vector<MixedStratum> mixed_strata(std::span<const Sample> samples) {
    std::map<std::uint32_t, MixedStratum> strata;
    for (std::size_t i = 0; i < samples.size(); ++i) {
        MixedStratum& group = strata[samples[i].stratum];
        group.samples.push_back(i);
        group.n_responders += samples[i].responder ? 1 : 0;
    }
    std::vector<MixedStratum> mixed;
    for (auto& [stratum, group] : strata) {
        if (group.n_responders > 0 && group.n_responders < group.samples.size())
            mixed.push_back(std::move(group));
    }
    return mixed;
}

/// The number of pairs of samples that trade conditions, on average over all labellings. A labelling with
/// just so many has no correlation with the real one.
double even_trades(std::span<const MixedStratum> groups) {
    double sum = 0;
    for (const MixedStratum& group : groups) {
        const std::size_t n = group.samples.size();
        sum += static_cast<double>(group.n_responders * (n - group.n_responders)) / static_cast<double>(n);
    }
    return sum;
}

/// The labellings with 0, 1, 2 and more trades. Exact while small enough to matter; they may be infinite.
std::vector<double> count_by_trades(std::span<const MixedStratum> groups) {
    std::vector<double> counts{1};
    for (const MixedStratum& group : groups) {
        const std::size_t n_others = group.samples.size() - group.n_responders;
        const std::size_t most = std::min(group.n_responders, n_others);
        std::vector<double> next(counts.size() + most);
        double ways = 1;  // C(n_responders, k) · C(n_others, k)
        for (std::size_t k = 0; k <= most; ++k) {
            for (std::size_t before = 0; before < counts.size(); ++before)
                next[before + k] += counts[before] * ways;
            ways = std::round(ways * static_cast<double>((group.n_responders - k) * (n_others - k)) /
                              static_cast<double>((k + 1) * (k + 1)));
        }
        counts = std::move(next);
    }
    return counts;
}

std::vector<bool> swapped(std::vector<bool> labels, std::span<const MixedStratum> groups) {
    for (const MixedStratum& group : groups) {
        for (const std::size_t sample : group.samples) labels[sample].flip();
    }
    return labels;
}

}  // namespace

Labellings other_labellings(std::span<const Sample> samples, std::size_t n_wanted, Stream stream,
                            Shuffle shuffle) {
    const auto groups = mixed_strata(samples);
    const bool has_mirrors = !groups.empty() && std::ranges::all_of(groups, [](const MixedStratum& group) {
        return 2 * group.n_responders == group.samples.size();
    });
    // Halfway between two numbers both count, whatever the rounding.
    const auto is_allowed = [shuffle, even = even_trades(groups)](std::size_t n_trades) {
        return shuffle == Shuffle::any || std::abs(static_cast<double>(n_trades) - even) < 0.5 + 1e-9;
    };
    double n_allowed = 0;
    for (std::size_t n_trades = 0; const double count : count_by_trades(groups))
        n_allowed += is_allowed(n_trades++) ? count : 0;
    const double n_others = n_allowed / (has_mirrors ? 2 : 1) - (is_allowed(0) ? 1 : 0);
    Labellings result{{}, n_others <= static_cast<double>(n_wanted)};
    if (result.are_all) n_wanted = static_cast<std::size_t>(n_others);

    std::set<std::vector<bool>> seen;
    const auto is_new = [&](const std::vector<bool>& labels) {
        return seen.insert(has_mirrors ? std::min(labels, swapped(labels, groups)) : labels).second;
    };
    std::vector<bool> labels;
    for (const Sample& sample : samples) labels.push_back(sample.responder);
    is_new(labels);
    // About one draw in √samples is balanced, and all n take n log n of those: nothing beside n fits.
    while (result.labels.size() < n_wanted) {
        std::size_t n_trades = 0;
        for (const MixedStratum& group : groups) {
            for (const std::size_t sample : group.samples) labels[sample] = false;
            for (const std::size_t place : stream.choose(group.samples.size(), group.n_responders)) {
                labels[group.samples[place]] = true;
                n_trades += samples[group.samples[place]].responder ? 0 : 1;
            }
        }
        if (is_allowed(n_trades) && is_new(labels)) result.labels.push_back(labels);
    }
    return result;
}

}  // namespace spide
