#include "spide/work/duration_text.hpp"

#include <fmt/format.h>

#include <cmath>

namespace spide {

std::string duration_text(double seconds) {
    if (seconds < 9.95) return fmt::format("{:.1f} s", seconds);
    const auto whole = std::llround(seconds);
    if (whole < 60) return fmt::format("{} s", whole);
    if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
    return fmt::format("{} h {:02} min", whole / 3600, whole % 3600 / 60);
}

std::string duration_text(double least, double most) {
    const std::string low = duration_text(least);
    const std::string high = duration_text(most);
    return low == high ? low : low + " to " + high;
}

}  // namespace spide
