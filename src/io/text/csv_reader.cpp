#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "io/text/csv_header.hpp"
#include "io/text/parse_number.hpp"
#include "io/text/spelling.hpp"
#include "spide/error.hpp"
#include "spide/io/csv.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {

CsvReader::CsvReader(const std::filesystem::path& path, const std::vector<std::string_view>& required)
    : lines_(path) {
    read_header(required);
    if (!row_) {
        throw InputError(fmt::format("{}: the file is empty. It needs a header with the columns {}.",
                                     path.string(), fmt::join(required, ", ")));
    }
    for (const std::string_view name : required) std::ignore = column(name);
}

CsvReader::CsvReader(char delimiter, const std::filesystem::path& path)
    : lines_(path), row_(std::make_unique<CsvRow>(delimiter)) {}

CsvReader::CsvReader(const std::vector<std::string_view>& likely, const std::filesystem::path& path)
    : lines_(path) {
    read_header(likely);
    if (!row_)
        throw InputError(fmt::format("{}: the file is empty. It needs a header and rows.", path.string()));
}

CsvReader CsvReader::with_likely_columns(const std::filesystem::path& path,
                                         const std::vector<std::string_view>& names) {
    return {names, path};
}

CsvReader CsvReader::without_header(const std::filesystem::path& path, char delimiter) {
    return {delimiter, path};
}

CsvReader::~CsvReader() = default;

void CsvReader::read_header(const std::vector<std::string_view>& names) {
    lines_.hold();
    auto found = find_header(lines_, names, max_title_rows);
    if (!found) return;
    row_ = std::make_unique<CsvRow>(std::move(found->row));
    line_ = header_line_ = found->line;
    for (std::size_t i = 0; i < row_->size(); ++i) header_.emplace_back((*row_)[i]);
    fewest_fields_ = n_fields_ = header_.size();
    lines_.rewind();
    while (lines_.line() < header_line_) std::ignore = lines_.next();
}

char CsvReader::delimiter() const {
    return row_->delimiter();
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
    const std::size_t last_line = line_;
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
                fmt::format("the row has {} fields but the header has {}. Name every column, and put quotes "
                            "around any value that holds a {:?}.",
                            row_->size(), header_.size(), row_->delimiter()));
        }
        if (row_->size() == 0) continue;
        fewest_fields_ = std::min(fewest_fields_, std::exchange(n_fields_, row_->n_fields()));
        return true;
    }
    // Some programs leave out empty fields at the end of a row, but then not in the last row alone.
    if (n_fields_ < fewest_fields_) {
        fail_at_line(lines_.path(), last_line,
                     fmt::format("the last row has only {} of {} fields, so the file seems to be cut off. "
                                 "Copy or export it again or, if it is whole, add the missing {:?}.",
                                 n_fields_, header_.size(), delimiter()));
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
