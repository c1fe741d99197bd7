#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "spide/io/gzip_handle.hpp"

namespace spide {

/// Reads UTF-8 text, gzipped or plain, line by line. Lines end in LF, CRLF or CR; a byte-order mark
/// is dropped. A missing, damaged or binary file is an InputError.
class LineReader {
public:
    /// Room for a row of a million numbers.
    static constexpr std::size_t max_line_bytes = std::size_t{32} << 20;

    explicit LineReader(std::filesystem::path path);

    /// The next line without its ending, valid until the next call.
    [[nodiscard]] std::optional<std::string_view> next();
    /// Replaces `text` with the next few thousand lines, endings included, unless there are none.
    [[nodiscard]] bool next_lines(std::string& text);
    /// Keeps all text from the start, so that even a pipe can be read again. Call it before any reading.
    void hold() { holding_ = true; }
    /// Goes back to the first line, and ends the holding.
    void rewind();
    /// The number of the last line that was given, from 1.
    [[nodiscard]] std::size_t line() const { return line_; }
    /// Whether no line break ended the last line that next() gave.
    [[nodiscard]] bool ends_in_mid_line() const { return in_mid_line_; }
    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    /// Throws InputError("PATH, line N: message").
    [[noreturn]] void fail(std::string_view message) const;

private:
    void refill();

    std::filesystem::path path_;
    detail::GzipHandle file_;
    std::string buffer_;
    std::size_t position_ = 0;
    std::size_t line_ = 0;
    bool exhausted_ = false;
    bool holding_ = false;
    bool in_mid_line_ = false;
};

/// Throws InputError("PATH, line N: message").
[[noreturn]] void fail_at_line(const std::filesystem::path& path, std::size_t line, std::string_view message);

}  // namespace spide
