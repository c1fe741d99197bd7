#pragma once

#include <string>
#include <string_view>

#include "spide/work/record.hpp"

namespace spide {

/// 16 hexadecimal digits.
[[nodiscard]] std::string to_string(JobId id);

/// The reverse, in either letter case. Throws InputError for any other text.
[[nodiscard]] JobId parse_job_id(std::string_view text);

}  // namespace spide
