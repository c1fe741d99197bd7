#pragma once

#include <span>

#include "model/glm/count_model.hpp"
#include "spide/model/fit.hpp"

namespace spide {

enum class ErrorModel {
    /// The inverse of the whole penalised information, times the Pearson scale.
    pearson,
    /// The published fixed mode: the inverse of the condition's columns alone, times ψ. Both are faults.
    published_fixed,
};

struct StandardErrorOptions {
    ErrorModel errors = ErrorModel::pearson;
    std::span<const double> penalties;         ///< One for each random column.
    std::span<const Floats> caps;              ///< Each gene's greatest η, tile by tile; empty for no cap.
    std::span<const double> df_satterthwaite;  ///< One for each fixed column.
    double df_between = 0;
};

/// Each gene's triplet estimates with their standard errors and Brown's sums, from its own weights.
/// The design must end with its triplet columns, in the order of `pairs`; a pair without one is not
/// estimable.
[[nodiscard]] BandwidthFit standard_errors(const CountModel& model, std::span<const TileFit> fits,
                                           std::span<const TypePair> pairs,
                                           const StandardErrorOptions& options);

}  // namespace spide
