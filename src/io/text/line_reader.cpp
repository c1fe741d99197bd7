#include "spide/io/line_reader.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "spide/error.hpp"

namespace spide {
namespace {

constexpr unsigned chunk_bytes = 1U << 18;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// In runs whose count fits a byte, which vectorises four times as wide as one that needs an int.
std::size_t count_line_feeds(std::string_view text) {
    constexpr std::size_t run = 240;
    std::size_t total = 0;
    for (; text.size() >= run; text.remove_prefix(run)) {
        std::uint8_t n = 0;
#pragma omp simd reduction(+ : n)
        for (std::size_t i = 0; i < run; ++i) n += text[i] == '\n';
        total += n;
    }
    return total + static_cast<std::size_t>(std::ranges::count(text, '\n'));
}

}  // namespace

void detail::GzipCloser::operator()(gzFile_s* file) const {
    gzclose(file);
}

void fail_at_line(const std::filesystem::path& path, std::size_t line, std::string_view message) {
    throw InputError(fmt::format("{}, line {}: {}", path.string(), line, message));
}

LineReader::LineReader(std::filesystem::path path)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), "rbe")) {
    if (!file_) {
        throw InputError(fmt::format("{}: cannot open it ({}). Check the path.", path_.string(),
                                     std::generic_category().message(errno)));
    }
    refill();
    rewind();
}

void LineReader::rewind() {
    position_ = buffer_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    line_ = 0;
    holding_ = false;
}

bool LineReader::next_lines(std::string& text) {
    if (!exhausted_ && buffer_.size() - position_ < chunk_bytes) refill();
    // A CR at the very end could be half of a CRLF, so a file with no LF goes line by line.
    const std::string_view rest = std::string_view{buffer_}.substr(position_);
    text = rest.substr(0, rest.rfind('\n') + 1);
    position_ += text.size();
    line_ += count_line_feeds(text);
    for (const std::size_t least = text.empty() ? chunk_bytes : 0; text.size() < least;) {
        const auto line = next();
        if (!line) break;
        text.append(*line).push_back('\n');
    }
    return !text.empty();
}

std::optional<std::string_view> LineReader::next() {
    for (std::size_t length = 0;; refill()) {
        const std::string_view rest = std::string_view{buffer_}.substr(position_);
        while (length < rest.size() && rest[length] != '\n' && rest[length] != '\r') ++length;
        if (length > max_line_bytes) {
            fail_at_line(path_, line_ + 1,
                         fmt::format("the line is longer than the limit of {} MiB. Is this the right file?",
                                     max_line_bytes >> 20));
        }
        // One byte past the ending must be in view, to tell CR from CRLF.
        if (length + 1 >= rest.size() && !exhausted_) continue;
        if (rest.empty()) return std::nullopt;
        const std::size_t ending = rest.substr(length).starts_with("\r\n") ? 2 : 1;
        position_ += std::min(length + ending, rest.size());
        ++line_;
        in_mid_line_ = length == rest.size();
        return rest.substr(0, length);
    }
}

void LineReader::fail(std::string_view message) const {
    fail_at_line(path_, line_, message);
}

void LineReader::refill() {
    if (!holding_) buffer_.erase(0, std::exchange(position_, 0));
    const std::size_t kept = buffer_.size();
    buffer_.resize(kept + chunk_bytes);
    const int n_read = gzread(file_.get(), buffer_.data() + kept, chunk_bytes);
    buffer_.resize(kept + static_cast<std::size_t>(std::max(n_read, 0)));
    exhausted_ = n_read <= 0;

    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) {
        throw InputError(fmt::format("{}: cannot read it ({}). Check the path.", path_.string(),
                                     std::generic_category().message(errno)));
    }
    const auto line_at = [&](std::size_t offset) {
        const auto unread = std::string_view{buffer_}.substr(position_, offset - position_);
        return line_ + 1 + static_cast<std::size_t>(std::ranges::count(unread, '\n'));
    };
    // This cannot wait for the end of the file: zlib 1.3.2 forgets a truncation at the next read.
    if (status != Z_OK) {
        fail_at_line(path_, line_at(buffer_.size()),
                     fmt::format("the compressed data {}. Copy or export the file again.",
                                 status == Z_BUF_ERROR ? "end here; the file is truncated" : "are damaged"));
    }
    if (const std::size_t nul = buffer_.find('\0', kept); nul != std::string::npos) {
        fail_at_line(path_, line_at(nul),
                     "found a NUL byte, as in UTF-16 or a binary file. Save it as UTF-8 text (\"CSV UTF-8\" "
                     "in a spreadsheet).");
    }
}

}  // namespace spide
