#pragma once

#include "study/plan/domain.hpp"

namespace spide::study {

/// Mass-spectrometry images. A job draws its 16 samples one at a time, so it holds one image.
[[nodiscard]] const Domain& image_domain();

}  // namespace spide::study
