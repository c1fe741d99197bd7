#include "spide/model/labellings.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <set>

namespace spide {
namespace {

using SampleGroups = std::map<std::uint32_t, std::vector<std::uint32_t>>;

std::vector<double> centred_values(std::span<const SampleLabel> samples, const SampleGroups& strata) {
    std::vector<double> centred(samples.size());
    for (const auto& [stratum, members] : strata) {
        double sum = 0;
        for (const std::uint32_t i : members) sum += samples[i].value;
        for (const std::uint32_t i : members)
            centred[i] = samples[i].value - sum / static_cast<double>(members.size());
    }
    return centred;
}

/// With the real one, and with mirror images. It may be infinite.
double count_labellings(std::span<const SampleLabel> samples, const SampleGroups& strata) {
    double count = 1;
    for (const auto& [stratum, members] : strata) {
        std::map<double, double> n_alike;
        for (double n = 0; const std::uint32_t i : members) count *= ++n / ++n_alike[samples[i].value];
    }
    return count;
}

/// What two samples with different values, on average, take from the sum of products with the real values
/// when they trade places.
double typical_trade(std::span<const SampleLabel> samples) {
    double sum = 0;
    double n_pairs = 0;
    for (std::size_t i = 0; i < samples.size(); ++i) {
        for (const SampleLabel& other : samples.first(i)) {
            sum += std::pow(samples[i].value - other.value, 2);
            n_pairs += samples[i].value != other.value ? 1 : 0;
        }
    }
    return sum / std::max(n_pairs, 1.0);
}

}  // namespace

Labellings other_labellings(std::span<const SampleLabel> samples, std::size_t n_wanted, Stream stream,
                            Shuffle shuffle) {
    SampleGroups strata;
    for (std::uint32_t i = 0; i < samples.size(); ++i) strata[samples[i].stratum].push_back(i);
    const std::vector<double> real = centred_values(samples, strata);
    // Halfway between two numbers of trades both count, whatever the rounding.
    const double largest_product = shuffle == Shuffle::any ? HUGE_VAL : (0.5 + 1e-9) * typical_trade(samples);

    std::set<std::vector<double>> seen;
    std::vector<double> mirror(real.size());
    const auto is_new = [&](const std::vector<double>& values) {
        std::ranges::transform(values, mirror.begin(), std::negate{});
        return seen.insert(std::min(values, mirror)).second;
    };
    is_new(real);

    // A labelling escapes 30 times as many draws as there are labellings with a chance of 10⁻¹³.
    const double patience = std::min(30 * count_labellings(samples, strata), 1e6);
    Labellings result;
    Donors donors(samples.size());
    std::iota(donors.begin(), donors.end(), 0);
    std::vector<double> values(real.size());
    for (double n_vain = 0; n_vain < patience; ++n_vain) {
        for (const auto& [stratum, members] : strata) {
            for (std::size_t n = members.size(); n > 1; --n)
                std::swap(donors[members[n - 1]], donors[members[stream.below(n)]]);
        }
        std::ranges::transform(donors, values.begin(), [&](std::uint32_t donor) { return real[donor]; });
        const double product = std::inner_product(values.begin(), values.end(), real.begin(), 0.0);
        if (std::abs(product) > largest_product || !is_new(values)) continue;
        if (result.donors.size() == n_wanted) return result;
        result.donors.push_back(donors);
        n_vain = 0;
    }
    result.are_all = true;
    return result;
}

}  // namespace spide
