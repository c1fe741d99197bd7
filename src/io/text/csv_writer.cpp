#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>

#include <fmt/compile.h>

#include "io/text/csv_formula.hpp"
#include "spide/io/csv.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {

void CsvRows::field(std::string_view text) {
    std::string guarded;
    if (looks_like_formula(text)) text = guarded.append("'").append(text);
    // Every delimiter is quoted, not ours alone: a spreadsheet splits at the one of its locale.
    const auto needs_quotes = [](char c) {
        return c == '"' || c == ',' || c == ';' || c == '\t' || c == '\r' || c == '\n';
    };
    if (std::ranges::none_of(text, needs_quotes) && !text.starts_with(' ') && !text.ends_with(' ')) {
        append(text);
        return;
    }
    append('"' + boost::replace_all_copy(std::string(text), "\"", "\"\"") + '"');
}

template <class Number>
void CsvRows::append_number(Number number) {
    if (std::isnan(number)) return append("NA");
    if (std::isinf(number)) return append(number > 0 ? "Inf" : "-Inf");
    constexpr std::size_t longest_number = 32;
    char* const end = fmt::format_to(room_for(longest_number), FMT_COMPILE("{}"), number);
    *end = delimiter_;
    size_ = static_cast<std::size_t>(end + 1 - text_.data());
}

void CsvRows::field(double number) {
    append_number(number);
}

void CsvRows::field(float number) {
    append_number(number);
}

char* CsvRows::room_for(std::size_t n) {
    if (size_ + n > text_.size()) text_.resize(2 * (size_ + n));
    return &text_[size_];
}

void CsvRows::spelled_fields(std::string_view text) {
    text.copy(room_for(text.size()), text.size());
    size_ += text.size();
}

void CsvRows::append(std::string_view field) {
    *std::ranges::copy(field, room_for(field.size() + 1)).out = delimiter_;
    size_ += field.size() + 1;
}

void CsvRows::end_row() {
    if (size_ == 0 || text_[size_ - 1] != delimiter_) append("");
    text_[size_ - 1] = '\n';
}

CsvWriter::CsvWriter(std::filesystem::path path, char delimiter)
    : CsvRows(delimiter), file_(std::move(path)) {}

void CsvWriter::end_row() {
    CsvRows::end_row();
    file_.write(text());
    clear();
}

void CsvWriter::write_blocks(std::size_t n, const std::function<void(std::size_t, CsvRows&)>& spell) {
    // One batch is written while the next is spelled.
    const std::size_t batch_size = 4 * thread_count();
    std::vector<CsvRows> spelling(batch_size, *this);
    std::vector<CsvRows> writing = spelling;
    for (std::size_t first = 0; first < n + batch_size; first += batch_size) {
        parallel_for(1 + std::min(batch_size, n - std::min(first, n)), [&](std::size_t task) {
            if (task > 0) return spell(first + task - 1, spelling[task - 1]);
            for (CsvRows& rows : writing) {
                file_.write(rows.text());
                rows.clear();
            }
        });
        std::swap(spelling, writing);
    }
}

void CsvWriter::close() {
    file_.close();
}

}  // namespace spide
