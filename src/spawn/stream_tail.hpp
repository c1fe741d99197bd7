#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spide::spawn {

/// The end of what a program has printed, in bounded memory.
class StreamTail {
public:
    static constexpr std::size_t max_bytes = 2'000;
    static constexpr std::size_t max_lines = 20;

    void append(std::string_view bytes);

    /// The last lines that are not blank, as UTF-8 with whatever is not printable escaped.
    [[nodiscard]] std::vector<std::string> lines() const;

private:
    std::string bytes_;
};

}  // namespace spide::spawn
