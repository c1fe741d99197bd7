#pragma once

#include <span>
#include <string>

#include "spide/compare/results.hpp"
#include "spide/report/page.hpp"
#include "spide/segment/methods.hpp"

// The reports on a user's images. Their sizes are bounded whatever the input's.

namespace spide::report {

struct Invocation {
    std::string input;
    std::string command;  ///< The command line, as it was typed.
    std::string version;  ///< The version of spide.
};

[[nodiscard]] Page compare_page(const compare::Results& results, const Invocation& invocation);

/// `markers` are empty unless a fit came from them.
[[nodiscard]] Page segment_page(const Image& image, std::span<const Segmentation> fits,
                                const Markers& markers, const Invocation& invocation);

}  // namespace spide::report
