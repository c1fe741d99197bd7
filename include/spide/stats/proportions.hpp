#pragma once

#include <cstddef>

namespace spide {

/// So many successes in so many trials.
struct Proportion {
    std::size_t count = 0;
    std::size_t total = 0;

    /// NaN without a trial.
    [[nodiscard]] double share() const { return static_cast<double>(count) / static_cast<double>(total); }
};

struct Interval {
    double low = 0;
    double high = 0;
};

/// Clopper and Pearson's exact interval, which misses on each side with probability `tail` at most.
[[nodiscard]] Interval exact_interval(Proportion proportion, double tail);

/// Fisher's exact test of equal shares: the probability, given the margins, of all tables that are no more
/// likely than this one.
[[nodiscard]] double fisher_exact_p(Proportion a, Proportion b);

}  // namespace spide
