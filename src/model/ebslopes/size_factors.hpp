#pragma once

#include <vector>

#include "model/glm/count_model.hpp"

namespace spide {

/// A log size factor for each of the model's rows, relative to their mean. It is the cell's total count with
/// each gene weighted by 1 / (1 + its mean), so that no few bright genes decide it.
[[nodiscard]] std::vector<float> log_size_factors(const CountModel& model);

}  // namespace spide
