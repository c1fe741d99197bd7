#pragma once

#include <span>

#include "spide/data/truth.hpp"
#include "spide/model/testing.hpp"

namespace spide::study {

/// The array "estimation": one for each DfMethod. An effect is a triplet whose call would be true.
struct EstimationSums {
    static constexpr const char* array = "estimation";
    float n_effects = 0;  ///< Those that have an estimate.
    float error = 0;      ///< Their estimates less the truth, in the direction of the truth.
    float squared_error = 0;
    float n_effect_intervals = 0;
    float effects_covered = 0;
    float n_intervals = 0;  ///< Of all triplets.
    float covered = 0;
    float n_true = 0;  ///< Effects, tested or not.
    float average_precision = 0;
};

/// The true effect of each of genes × `pairs`, gene after gene.
[[nodiscard]] std::vector<double> spread_effects(std::span<const TrueEffect> effects, std::size_t n_genes,
                                                 std::span<const TypePair> pairs);

/// Whether a method ranks `a` before `b`: by q, then by p, with those that lack one last.
[[nodiscard]] bool ranks_before(const TripletTest& a, const TripletTest& b);

/// `effects` is as spread_effects gives it, or empty where the estimates aim at something else.
[[nodiscard]] EstimationSums sum_estimation(std::span<const TypePair> pairs,
                                            std::span<const TripletTest> tests, const Truth& truth,
                                            std::span<const double> effects);

/// The triplets whose call would be true, by GeneCategory, but for those of Truth::pair.
[[nodiscard]] std::array<float, 3> count_other_effects(const Truth& truth);

}  // namespace spide::study
