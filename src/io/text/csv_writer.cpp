#include <fmt/compile.h>

#include <boost/algorithm/string/replace.hpp>
#include <cmath>

#include "io/text/csv_formula.hpp"
#include "spide/io/csv.hpp"

namespace spide {
namespace {

template <std::floating_point Number>
std::string spelled(Number number) {
    if (std::isnan(number)) return "NA";
    if (std::isinf(number)) return number > 0 ? "Inf" : "-Inf";
    return fmt::format(FMT_COMPILE("{}"), number);
}

}  // namespace

CsvWriter::CsvWriter(std::filesystem::path path, char delimiter)
    : file_(std::move(path)), delimiter_(delimiter) {}

void CsvWriter::field(std::string_view text) {
    std::string guarded;
    if (looks_like_formula(text)) text = guarded.append("'").append(text);
    // Every delimiter is quoted, not ours alone: a spreadsheet splits at the one of its locale.
    if (text.find_first_of("\",;\t\r\n") == std::string_view::npos && !text.starts_with(' ') &&
        !text.ends_with(' ')) {
        append(text);
        return;
    }
    append('"' + boost::replace_all_copy(std::string(text), "\"", "\"\"") + '"');
}

void CsvWriter::field(double number) {
    append(spelled(number));
}

void CsvWriter::field(float number) {
    append(spelled(number));
}

void CsvWriter::append(std::string_view field) {
    row_.append(field).push_back(delimiter_);
}

void CsvWriter::end_row() {
    if (!row_.empty()) row_.pop_back();
    row_.push_back('\n');
    file_.write(row_);
    row_.clear();
}

void CsvWriter::close() {
    file_.close();
}

}  // namespace spide
