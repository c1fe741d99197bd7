#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "spide/numerics/random.hpp"
#include "spide/segment/classes.hpp"

namespace spide {

/// For each dimension, each point's coordinate.
using Coordinates = std::vector<std::vector<double>>;

/// `k` random points at distinct places, in random order; fewer if there are fewer places.
[[nodiscard]] std::vector<std::size_t> random_starts(const Coordinates& points, std::size_t k,
                                                     Stream& stream);

/// k-means by the algorithm of Hartigan and Wong (1979). Point `starts[c]` founds cluster c, and the starts
/// lie at distinct places, so no cluster is ever empty. After 10 iterations the labels are returned as
/// they stand, which is what the published methods do.
[[nodiscard]] Labels kmeans(const Coordinates& points, std::span<const std::size_t> starts);

}  // namespace spide
