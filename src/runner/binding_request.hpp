#pragma once

#include <string_view>

namespace spide {

/// Whether a word of mpirun's command line, or an environment variable as NAME=VALUE, tells Open MPI 4 or 5
/// where to put the ranks.
[[nodiscard]] bool is_binding_request(std::string_view word);

}  // namespace spide
