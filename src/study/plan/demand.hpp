#pragma once

#include <fmt/format.h>

#include "spide/error.hpp"

namespace spide::study {

/// What one job takes, roughly.
struct Demand {
    double seconds = 0;  ///< On one core.
    double bytes = 0;
};

/// Throws InputError for a size that is more likely a slip than a wish.
inline void check_memory(double bytes) {
    constexpr double gibibyte = 0x1p30;
    constexpr double limit = 256;
    if (bytes > limit * gibibyte) {
        throw InputError(fmt::format(
            "one data set would need {:.0f} GiB of memory; the limit is {} GiB. Make the data smaller.",
            bytes / gibibyte, limit));
    }
}

}  // namespace spide::study
