#pragma once

#include "spide/linear/fit.hpp"

namespace spide::compare {

/// With fewer ions, the typical one could well be one that changes.
inline constexpr std::size_t least_balanced_features = 20;

/// Divides each sample's means by their typical ratio to the ions' medians over all samples: the
/// probabilistic quotient. A spectrum's median moves when some ions rise, and so
/// would make all others seem to fall. The typical ratio hardly does.
void balance_samples(linear::FeatureTable& means, std::size_t n_samples);

}  // namespace spide::compare
