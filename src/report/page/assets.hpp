#pragma once

#include <string_view>

namespace spide::report {

/// The files of src/report/page/ and Plotly.js, which the build puts into the library.
struct Assets {
    std::string_view html;
    std::string_view style;
    std::string_view plotly;
    std::string_view script;
};

[[nodiscard]] Assets assets();

}  // namespace spide::report
