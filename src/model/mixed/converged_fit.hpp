#pragma once

#include <span>

#include "model/glm/count_model.hpp"

namespace spide {

/// The per-gene stage of spiDE 0.99.17: takes each gene from the shared fit to its own penalised maximum,
/// then twice re-estimates its dispersion by maximum likelihood and refits. A gene whose fit fails, also from
/// a fresh start, keeps the shared fit's values. Returns the number of those.
[[nodiscard]] std::size_t converge_genes(const CountModel& model, std::span<const double> penalties,
                                         std::span<TileFit> fits);

}  // namespace spide
