#pragma once

#include <cstddef>

#include "spide/data/image.hpp"
#include "spide/numerics/random.hpp"
#include "spide/segment/classes.hpp"
#include "spide/segment/neighbourhoods.hpp"

namespace spide {

/// Spatial k-means (Alexandrov and Kobarg 2011): k-means, from one random start, on k components of
/// spatial FastMap, or on as many as there are features. There are k clusters unless fewer pixels differ.
[[nodiscard]] Labels spatial_kmeans(const Image& image, const Neighbourhoods& neighbourhoods, std::size_t k,
                                    Stream& stream);

/// Pearson's correlation, over the pixels, of each feature with membership of each class. It is 0 where
/// either is constant.
[[nodiscard]] ClassProfiles class_correlations(const Classes& classes);

}  // namespace spide
