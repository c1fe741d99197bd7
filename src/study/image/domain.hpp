#pragma once

#include "study/domain.hpp"

namespace spide::planning {

/// Mass-spectrometry images. A job draws its 16 samples one at a time, so it holds one image.
[[nodiscard]] const Domain& image_domain();

}  // namespace spide::planning
