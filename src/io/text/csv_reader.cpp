#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "io/text/csv_formula.hpp"
#include "io/text/parse_number.hpp"
#include "io/text/spelling.hpp"
#include "spide/error.hpp"
#include "spide/io/csv.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {

/// Gathers one row's fields from its lines, by RFC 4180. Beyond it, blanks may surround a quoted field, and
/// a quote that neither opens nor closes a field is text.
class CsvReader::Splitter {
public:
    explicit Splitter(char delimiter) : delimiter_(delimiter), blanks_(delimiter == '\t' ? " " : " \t") {}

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

CsvReader::CsvReader(const std::filesystem::path& path, const std::vector<std::string_view>& required)
    : lines_(path) {
    find_header(required);
    if (!row_) {
        throw InputError(fmt::format("{}: the file is empty. It needs a header with the columns {}.",
                                     path.string(), fmt::join(required, ", ")));
    }
    for (const std::string_view name : required) std::ignore = column(name);
}

CsvReader::CsvReader(char delimiter, const std::filesystem::path& path)
    : lines_(path), row_(std::make_unique<Splitter>(delimiter)) {}

CsvReader::CsvReader(const std::vector<std::string_view>& likely, const std::filesystem::path& path)
    : lines_(path) {
    lines_.hold();
    find_header(likely);
    if (!row_)
        throw InputError(fmt::format("{}: the file is empty. It needs a header and rows.", path.string()));
    lines_.rewind();
    while (lines_.line() < header_line_) std::ignore = lines_.next();
}

CsvReader CsvReader::with_likely_columns(const std::filesystem::path& path,
                                         const std::vector<std::string_view>& names) {
    return {names, path};
}

CsvReader CsvReader::without_header(const std::filesystem::path& path, char delimiter) {
    return {delimiter, path};
}

CsvReader::~CsvReader() = default;

/// Keeps the row and delimiter that show most of the names, so that a message can name the rest.
void CsvReader::find_header(const std::vector<std::string_view>& names) {
    std::vector<std::string> keys(names.size());
    std::ranges::transform(names, keys.begin(), folded);
    std::size_t most_found = 0;
    while (lines_.line() <= max_title_rows && (!row_ || most_found < names.size())) {
        const auto line = lines_.next();
        if (!line) break;
        for (const char delimiter : {',', ';', '\t'}) {
            auto row = std::make_unique<Splitter>(delimiter);
            if (!row->add_line(*line) || row->size() == 0) continue;
            std::vector<std::string> fields(row->size());
            for (std::size_t i = 0; i < fields.size(); ++i) fields[i] = folded((*row)[i]);
            const auto found = static_cast<std::size_t>(std::ranges::count_if(
                keys, [&](const std::string& key) { return std::ranges::count(fields, key) > 0; }));
            const bool wider = row_ && header_line_ == lines_.line() && row->size() > row_->size();
            if (!row_ || found > most_found || (found == most_found && wider)) {
                row_ = std::move(row);
                most_found = found;
                line_ = header_line_ = lines_.line();
            }
        }
    }
    for (std::size_t i = 0; row_ && i < row_->size(); ++i) header_.emplace_back((*row_)[i]);
}

std::optional<std::size_t> CsvReader::find_column(std::string_view name) const {
    const std::string key = folded(name);
    for (const bool exact : {true, false}) {
        std::optional<std::size_t> found;
        for (std::size_t i = 0; i < header_.size(); ++i) {
            if (exact ? header_[i] != name : folded(header_[i]) != key) continue;
            if (found) {
                fail_at_line(lines_.path(), header_line_,
                             fmt::format("columns {} and {} are both named {}. Rename or remove one.",
                                         *found + 1, i + 1, excerpt(name)));
            }
            found = i;
        }
        if (found) return found;
    }
    return std::nullopt;
}

std::size_t CsvReader::column(std::string_view name) const {
    if (const auto found = find_column(name)) return *found;
    fail_at_line(lines_.path(), header_line_,
                 fmt::format("the header {} has no column {}. Add it, or rename the column that holds it.",
                             excerpt(fmt::to_string(fmt::join(header_, ","))), excerpt(name)));
}

bool CsvReader::next() {
    while (auto line = lines_.next()) {
        line_ = lines_.line();
        for (std::size_t n_bytes = 0; !row_->add_line(*line);) {
            n_bytes += line->size() + 1;
            line = lines_.next();
            if (!line || n_bytes > LineReader::max_line_bytes) {
                fail("a quote opens here and never closes. Close it, or remove it.");
            }
        }
        if (!header_.empty() && row_->size() > header_.size()) {
            fail(
                fmt::format("the row has {} fields but the header has {}. Name every column, and put "
                            "quotes around any value that holds a {:?}.",
                            row_->size(), header_.size(), row_->delimiter()));
        }
        if (row_->size() > 0) return true;
    }
    return false;
}

std::string_view CsvReader::text(std::size_t column) const {
    return (*row_)[column];
}

bool CsvReader::missing(std::size_t column) const {
    return is_missing(text(column));
}

double CsvReader::number(std::size_t column) {
    const double value = number_or_nan(column);
    if (!std::isfinite(value)) fail_field(column, "It needs a finite number.");
    return value;
}

double CsvReader::number_or_nan(std::size_t column) {
    std::string_view field = text(column);
    const auto mark = std::ranges::find_if(field, [](char c) { return c == '.' || c == ','; });
    const char decimal_mark = mark == field.end() ? '\0' : *mark;
    std::string with_point;
    if (decimal_mark == ',') {
        with_point = field;
        with_point[field.find(',')] = '.';
        field = with_point;
    }
    if (field.starts_with('+') && !field.starts_with("+-")) field.remove_prefix(1);

    double value = 0;
    const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value);
    if (error != std::errc{} || end != field.data() + field.size()) {
        if (missing(column)) return std::numeric_limits<double>::quiet_NaN();
        fail_field(column, "It needs a plain number such as -1234.5, with no unit or thousands separator.");
    }
    if (decimal_mark != '\0' && decimal_mark != decimal_mark_) note_decimal_mark(column, decimal_mark);
    return value;
}

void CsvReader::note_decimal_mark(std::size_t column, char mark) {
    if (decimal_mark_ != '\0') {
        fail_field(column, fmt::format("Earlier numbers have {:?}, so one of the two may group thousands. "
                                       "Use one decimal mark and no thousands separator.",
                                       decimal_mark_));
    }
    // Semicolons are the delimiter of locales that have a decimal comma.
    if (mark == ',' && row_->delimiter() != ';' &&
        may_group_thousands(text(column), text(column).find(','))) {
        fail_field(column,
                   "The comma may be a decimal mark or group thousands. Save the file with decimal points "
                   "and no thousands separator, or with semicolons between the fields.");
    }
    decimal_mark_ = mark;
}

void CsvReader::fail(std::string_view message) const {
    fail_at_line(lines_.path(), line_, message);
}

void CsvReader::fail_field(std::size_t column, std::string_view remedy) const {
    const bool named = column < header_.size() && !header_[column].empty();
    fail(fmt::format("column {} {}. {}", named ? excerpt(header_[column]) : std::to_string(column + 1),
                     text(column).empty() ? "is empty" : "holds " + excerpt(text(column)), remedy));
}

}  // namespace spide
