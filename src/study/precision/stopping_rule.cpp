#include "study/precision/stopping_rule.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "spide/stats/summary.hpp"

namespace spide::study {
namespace {

constexpr double n_imagined_extremes = 2;
/// Below the default minimum of replicates, so that a metric without ties is never held back.
constexpr std::ptrdiff_t n_events_to_trust = 8;
/// Each look is another chance to stop on a lucky sample, and a pause for the ranks.
constexpr std::size_t growth_divisor = 5;

std::vector<double> present_values(std::span<const double> values) {
    std::vector<double> present;
    std::ranges::copy_if(values, std::back_inserter(present),
                         [](double value) { return !std::isnan(value); });
    return present;
}

double sum_of_squares(std::span<const double> values) {
    return values.size() < 2 ? 0 : variance(values) * static_cast<double>(values.size() - 1);
}

double se_from_squares(double squares, std::size_t n) {
    return std::sqrt(squares / static_cast<double>(n) / static_cast<double>(n - 1));
}

enum class LookOutcome : std::uint8_t { met, unknown, missed };

LookOutcome look_at(const WatchedMean& watched, std::size_t n) {
    const std::size_t n_known = std::min(n, watched.values.size());
    const auto n_ended = static_cast<std::size_t>(std::count(
        watched.ended.begin(), watched.ended.begin() + static_cast<std::ptrdiff_t>(n_known), true));
    const std::vector<double> present = present_values(std::span(watched.values).first(n_known));
    if (n_ended == n)
        return present.empty() || cautious_se(present) <= watched.target ? LookOutcome::met
                                                                         : LookOutcome::missed;
    // Further values cannot lower a sum of squares.
    const double at_best = se_from_squares(sum_of_squares(present), present.size() + n - n_ended);
    return at_best > watched.target ? LookOutcome::missed : LookOutcome::unknown;
}

}  // namespace

double cautious_se(std::span<const double> values) {
    const std::vector<double> present = present_values(values);
    if (present.size() < 2) return NAN;
    const auto [lowest, highest] = std::ranges::minmax(present);
    const double centre = mean(present);
    const auto n_alike = std::max(std::ranges::count(present, lowest), std::ranges::count(present, highest));
    const bool is_rare = std::ssize(present) - n_alike < n_events_to_trust;
    const double furthest = std::max({centre - lowest, highest - centre, is_rare ? 1.0 : 0.0});
    return se_from_squares(sum_of_squares(present) + n_imagined_extremes * furthest * furthest,
                           present.size());
}

Stop find_stop(std::span<const WatchedMean> means, std::size_t min, std::size_t max) {
    for (std::size_t n = min;; n = std::min(n + (n + growth_divisor - 1) / growth_divisor, max)) {
        LookOutcome worst = LookOutcome::met;
        for (auto each = means.begin(); each != means.end() && worst != LookOutcome::missed; ++each)
            worst = std::max(worst, look_at(*each, n));
        if (worst == LookOutcome::met) return {n, Stop::Reason::precise};
        if (worst == LookOutcome::unknown) return {n, Stop::Reason::undecided};
        if (n == max) return {n, Stop::Reason::reached_max};
    }
}

}  // namespace spide::study
