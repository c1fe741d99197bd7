#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "spide/model/fit.hpp"

// For the estimators that fill Fit::patient_slopes.

namespace spide {

[[nodiscard]] inline PatientSlopes no_slopes_yet(const Cohort& cohort, std::size_t n_triplets) {
    return {std::vector(n_triplets, PatientSlopes::none),
            {},
            std::vector<float>(cohort.types.size() * cohort.samples.size(), 1)};
}

/// A bound that the `n` least p-values stay within, however they are rounded. NaN does not count.
[[nodiscard]] inline double limit_of_leading(std::vector<double> p, std::size_t n) {
    std::erase_if(p, [](double value) { return std::isnan(value); });
    if (n >= p.size()) return 1;
    std::nth_element(p.data(), p.data() + n, p.data() + p.size());
    return p[n] * (1 + 1e-6);
}

}  // namespace spide
