#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/csv_formula.hpp"
#include "io/text/spelling.hpp"

namespace spide {

/// Gathers one row's fields from its lines, by RFC 4180. Beyond it, blanks may surround a quoted field, and
/// a quote that neither opens nor closes a field is text.
class CsvRow {
public:
    explicit CsvRow(char delimiter) : delimiter_(delimiter), blanks_(delimiter == '\t' ? " " : " \t") {}

    /// Returns whether the line ends the row; it does not inside quotes.
    bool add_line(std::string_view line) {
        if (in_quotes_) {
            quoted_ += '\n';
        } else {
            bytes_.clear();
            ends_.clear();
            n_used_ = 0;
        }
        for (;; line.remove_prefix(1)) {
            if (!in_quotes_) {
                line = after_blanks(line);
                in_quotes_ = line.starts_with('"');
                if (in_quotes_) line.remove_prefix(1);
            }
            line = in_quotes_ ? take_quoted(line) : take_plain(line);
            if (line.empty()) return !in_quotes_;
        }
    }

    [[nodiscard]] char delimiter() const { return delimiter_; }
    [[nodiscard]] std::size_t n_fields() const { return ends_.size(); }
    /// Without the empty fields at the end.
    [[nodiscard]] std::size_t size() const { return n_used_; }
    [[nodiscard]] std::string_view operator[](std::size_t i) const {
        if (i >= n_used_) return {};
        const std::size_t begin = i == 0 ? 0 : ends_[i - 1];
        return std::string_view{bytes_}.substr(begin, ends_[i] - begin);
    }

private:
    [[nodiscard]] std::string_view after_blanks(std::string_view text) const {
        return text.substr(std::min(text.find_first_not_of(blanks_), text.size()));
    }

    /// Both return the rest of the line, from the delimiter that ends the field.
    std::string_view take_plain(std::string_view line) {
        const auto size = static_cast<std::size_t>(std::ranges::find(line, delimiter_) - line.begin());
        add_field(line.substr(0, size));
        return line.substr(size);
    }
    std::string_view take_quoted(std::string_view line) {
        for (auto quote = line.find('"'); quote != std::string_view::npos; quote = line.find('"')) {
            quoted_ += line.substr(0, quote);
            line.remove_prefix(quote + 1);
            if (const auto rest = after_blanks(line); rest.empty() || rest.front() == delimiter_) {
                add_field(quoted_);
                quoted_.clear();
                in_quotes_ = false;
                return rest;
            }
            quoted_ += '"';
            if (line.starts_with('"')) line.remove_prefix(1);
        }
        quoted_ += line;
        return {};
    }

    void add_field(std::string_view text) {
        text = trimmed(text);
        if (text.starts_with('\'') && looks_like_formula(text)) text.remove_prefix(1);
        ends_.push_back(bytes_.append(text).size());
        if (!text.empty()) n_used_ = ends_.size();
    }

    char delimiter_;
    std::string_view blanks_;
    std::string bytes_;
    std::vector<std::size_t> ends_;
    std::size_t n_used_ = 0;
    std::string quoted_;  ///< So far, of the field whose quotes are open.
    bool in_quotes_ = false;
};

}  // namespace spide
