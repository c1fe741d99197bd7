#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "spide/compare/measurements.hpp"
#include "spide/linear/sample_size.hpp"

namespace spide::compare {

/// The subjects that a further study would need, for a feature with this one's median variances and mean.
struct SubjectsNeeded {
    linear::Comparison comparison;
    double percent = 0;  ///< The difference, of the reference mean.
    std::optional<std::size_t> by_t{};
    double by_normal = 0;
};

struct Results {
    Sheet sheet;
    Options options;
    Measurements measured;
    linear::FeatureTable values{};  ///< The means on the scale of the tests.
    linear::Fits fits{};
    std::vector<SubjectsNeeded> needed{};

    [[nodiscard]] bool is_called(const linear::ContrastTest& test) const { return test.q < options.fdr; }
    /// The estimate as a percentage of the earlier level; NaN for a difference of differences.
    [[nodiscard]] double percent(const linear::ContrastTest& test) const;
    [[nodiscard]] std::size_t n_tested(std::size_t contrast) const;
    [[nodiscard]] std::size_t n_called(std::size_t contrast) const;
};

/// Fits the model that the sheet calls for. The notes gain what a reader should know of design and fits.
[[nodiscard]] Results test_means(Sheet sheet, Options options, Measurements measured);

}  // namespace spide::compare
