#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "spide/segment/methods.hpp"
#include "spide/simulate/image.hpp"

namespace spide::study {

/// Samples of each condition that go into the tests.
inline constexpr std::size_t n_kept_per_condition = 4;
/// Pairs of feature and class whose features a Venn diagram compares.
inline constexpr std::size_t n_top_pairs = 100;

/// The class of a sample that stands for its region of interest.
struct Roi {
    std::size_t fit = 0;
    std::vector<std::size_t> pixels{};
    /// The share of the true ROI that it covers, less the share of the rest: from -1 to 1.
    double score = 0;
};

[[nodiscard]] Roi roi_of(const Labels& labels, Label label, const std::vector<bool>& in_roi);

/// The class of best score among all the fits. Ties go to the earlier fit, then the lower class.
[[nodiscard]] Roi best_roi(std::span<const Segmentation> fits, const std::vector<bool>& in_roi);

/// The controls, then the treated.
using KeptSamples = std::array<std::vector<std::size_t>, 2>;

/// The samples of best score in each condition, best first. Ties go to the earlier sample.
[[nodiscard]] KeptSamples keep_best(std::span<const double> scores);

/// For each feature.
struct ConditionTests {
    std::vector<double> estimate;  ///< Treated less control.
    std::vector<double> q;         ///< The two-sided p-value, adjusted by Benjamini and Hochberg.
};

/// Regresses the kept samples' ROI means on the condition, which is the pooled t test.
/// `means` holds, for each sample, a value for each feature. Both conditions keep as many.
[[nodiscard]] ConditionTests test_condition(std::span<const std::vector<double>> means,
                                            const KeptSamples& kept);

struct Confusion {
    double tp = 0;
    double fp = 0;
    double fn = 0;
    double tn = 0;
};

/// A feature is called where q is below `fdr`, and differential where its effect is not 0.
[[nodiscard]] Confusion count_calls(std::span<const double> q, std::span<const double> effects, double fdr);

}  // namespace spide::study
