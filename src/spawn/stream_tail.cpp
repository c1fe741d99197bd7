#include "spawn/stream_tail.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace spide::spawn {
namespace {

/// fmt's escaped form, less the quotes around it and the escapes of quotes and backslashes.
std::string printable(std::string line) {
    std::ranges::replace(line, '\t', ' ');
    const std::string quoted = fmt::format("{:?}", line);
    std::string text;
    for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
        if (quoted[i] == '\\' && (quoted[i + 1] == '"' || quoted[i + 1] == '\\')) ++i;
        text += quoted[i];
    }
    return text;
}

}  // namespace

void StreamTail::append(std::string_view bytes) {
    bytes_ += bytes;
    if (bytes_.size() > max_bytes) bytes_.erase(0, bytes_.size() - max_bytes);
}

std::vector<std::string> StreamTail::lines() const {
    std::vector<std::string> lines;
    for (std::size_t begin = 0; begin < bytes_.size();) {
        const std::size_t end = std::min(bytes_.find_first_of("\r\n", begin), bytes_.size());
        if (bytes_.find_first_not_of(" \t", begin) < end)
            lines.push_back(printable(bytes_.substr(begin, end - begin)));
        begin = end + 1;
    }
    lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(std::min(lines.size(), max_lines)));
    return lines;
}

}  // namespace spide::spawn
