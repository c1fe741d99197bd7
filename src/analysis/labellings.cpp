#include "spide/analysis/labellings.hpp"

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

/// Exact while it is small enough to matter; it may be infinite.
double count_labellings(std::span<const MixedStratum> groups) {
    double count = 1;
    for (const MixedStratum& group : groups) {
        const std::size_t n = group.samples.size();
        for (std::size_t k = 0; k < std::min(group.n_responders, n - group.n_responders); ++k)
            count = std::round(count * static_cast<double>(n - k) / static_cast<double>(k + 1));
    }
    return count;
}

std::vector<bool> swapped(std::vector<bool> labels, std::span<const MixedStratum> groups) {
    for (const MixedStratum& group : groups) {
        for (const std::size_t sample : group.samples) labels[sample].flip();
    }
    return labels;
}

}  // namespace

Labellings other_labellings(std::span<const Sample> samples, std::size_t n_wanted, Stream stream) {
    const auto groups = mixed_strata(samples);
    const bool is_balanced = !groups.empty() && std::ranges::all_of(groups, [](const MixedStratum& group) {
        return 2 * group.n_responders == group.samples.size();
    });
    const double n_others = count_labellings(groups) / (is_balanced ? 2 : 1) - 1;
    Labellings result{{}, n_others <= static_cast<double>(n_wanted)};
    if (result.are_all) n_wanted = static_cast<std::size_t>(n_others);

    std::set<std::vector<bool>> seen;
    const auto is_new = [&](const std::vector<bool>& labels) {
        return seen.insert(is_balanced ? std::min(labels, swapped(labels, groups)) : labels).second;
    };
    std::vector<bool> labels;
    for (const Sample& sample : samples) labels.push_back(sample.responder);
    is_new(labels);
    // Even all n labellings take only about n log n draws, which is nothing beside n fits.
    while (result.labels.size() < n_wanted) {
        for (const MixedStratum& group : groups) {
            for (const std::size_t sample : group.samples) labels[sample] = false;
            for (const std::size_t place : stream.choose(group.samples.size(), group.n_responders))
                labels[group.samples[place]] = true;
        }
        if (is_new(labels)) result.labels.push_back(labels);
    }
    return result;
}

}  // namespace spide
