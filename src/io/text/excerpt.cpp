#include "spide/io/excerpt.hpp"

#include <fmt/format.h>

namespace spide {

std::string excerpt(std::string_view text) {
    constexpr std::size_t longest = 60;
    return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

}  // namespace spide
