#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

/// When a design point has had enough replicates. docs/scenarios.md states the rule.
namespace spide::study {

/// The standard error of the mean of the values that are not NaN, as if two more had been as far from it as
/// the furthest. Until eight of them differ from the rest, that distance is at least 1: an event that has
/// seldom happened has not yet shown how large it can be. NaN for fewer than two values.
///
/// The plain standard error is 0 before the first rare event, and is lowest just when a skewed sample lacks
/// its tail. To stop by it is to stop where the interval misses.
[[nodiscard]] double cautious_se(std::span<const double> values);

/// The values behind one mean that has a target, for each replicate from the first.
struct WatchedMean {
    double target = 0;
    std::vector<double> values;  ///< NaN where there is none.
    std::vector<bool> ended;     ///< As long as `values`. No replicate past their end has ended.
};

struct Stop {
    enum class Reason : std::uint8_t {
        undecided,  ///< It needs at least so many replicates.
        precise,
        reached_max,
    };

    std::size_t replicates = 0;
    Reason reason = Reason::undecided;
};

/// Looks at the first `min` replicates, then at a fifth more each time, and last at `max`. It stops at the
/// first look at which every mean meets its target; a mean of no values does. So the outcome follows from
/// those replicates alone, in whatever order they end. A look is passed over as soon as it is sure to fail,
/// whatever its remaining replicates give, so that those of the next can run beside them.
[[nodiscard]] Stop find_stop(std::span<const WatchedMean> means, std::size_t min, std::size_t max);

}  // namespace spide::study
