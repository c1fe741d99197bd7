#include "io/counts/dense_csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "io/table/metadata_table.hpp"
#include "io/text/parse_number.hpp"
#include "io/text/read_ahead.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {

class DenseCsvCounts::Parser {
public:
    static_assert(max_genes <= 1U << (32 - count_bits) && std::endian::native == std::endian::little);

    Parser(CsvReader& csv, std::span<const std::size_t> label_columns, const OnRow& on_row)
        : path_(csv.lines().path()),
          header_(csv.header()),
          label_columns_(label_columns),
          on_row_(on_row),
          delimiter_(csv.delimiter()),
          line_(csv.lines().line()),
          labels_(label_columns.size()),
          row_(2 * header_.size()) {
        const std::string zeros = fmt::format("0{0}0{0}0{0}0{0}", delimiter_);
        std::memcpy(&four_zeros_, zeros.data(), sizeof four_zeros_);
    }

    /// `text` is whole lines, and then a word of padding.
    Run read_lines(std::string_view text) {
        run_.entries.clear();
        run_.ends.clear();
        const char* const end = text.data() + text.size() - sizeof four_zeros_;
        for (at_ = text.data(); at_ != end; at_ += at_[0] == '\r' && at_[1] == '\n' ? 2 : 1) {
            ++line_;
            const char* const start = at_;
            while (*at_ == delimiter_ || *at_ == ' ' || *at_ == '\t') ++at_;
            if (at_line_end()) continue;
            at_ = start;
            read_row();
        }
        return run_;
    }

private:
    [[nodiscard]] bool at_line_end() const { return *at_ == '\n' || *at_ == '\r'; }

    void read_row() {
        n_entries_ = 0;
        std::size_t column = 0;
        for (std::size_t n_labels = 0;; ++n_labels, ++column) {
            const bool is_last = n_labels == labels_.size();
            const std::size_t stop = is_last ? header_.size() : label_columns_[n_labels];
            read_counts(column, stop, n_labels);
            column = stop;
            if (is_last) break;
            labels_[n_labels] = take_field(column);
        }
        while (*at_ == delimiter_ || *at_ == ' ') ++at_;
        if (!at_line_end())
            fail(fmt::format("the row has more fields than the header's {}. Name every column.",
                             header_.size()));
        if (!on_row_(labels_)) return;
        if (++n_cells_ > max_cells) fail(fmt::format("the limit is {} cells. Keep fewer.", max_cells));
        run_.entries.insert(run_.entries.end(), row_.data(), row_.data() + n_entries_);
        run_.ends.push_back(static_cast<std::uint32_t>(run_.entries.size()));
    }

    /// Nearly every field is 0, and those are skipped four at a time. Nearly every other is one digit.
    void read_counts(std::size_t column, std::size_t stop, std::size_t n_labels) {
        const std::size_t fast_stop = std::min(stop, header_.size() - 1);
        while (column < stop) {
            const char* at = at_;
            while (column + 4 < fast_stop) {
                std::uint64_t word = 0;
                std::memcpy(&word, at, sizeof word);
                if (word == four_zeros_) {
                    at += sizeof word;
                    column += 4;
                    continue;
                }
                const auto n_zeros = static_cast<std::size_t>(std::countr_zero(word ^ four_zeros_)) / 16;
                at += 2 * n_zeros;
                column += n_zeros;
                const auto digit = static_cast<std::uint32_t>(at[0] - '0');
                if (digit > 9 || at[1] != delimiter_) break;
                row_[n_entries_++] = static_cast<std::uint32_t>(column++ - n_labels) << count_bits | digit;
                at += 2;
            }
            at_ = at;
            add(column - n_labels, take_count(column));
            ++column;
        }
    }

    void add(std::size_t feature, std::uint32_t count) {
        if (count == 0) return;
        const bool fits = count < 1U << count_bits;
        row_[n_entries_++] = static_cast<std::uint32_t>(feature) << count_bits | (fits ? count : 0);
        if (!fits) row_[n_entries_++] = count;
    }

    std::uint32_t take_count(std::size_t column) {
        // Whole numbers, also as pandas writes them in a table of floats.
        std::uint32_t count = 0;
        const char* at = at_;
        for (; *at >= '0' && *at <= '9' && at - at_ < 9; ++at)
            count = 10 * count + static_cast<std::uint32_t>(*at - '0');
        if (at != at_ && at[0] == '.' && at[1] == '0') at += 2;
        if (at != at_ && *at == delimiter_ && column + 1 < header_.size()) {
            at_ = at + 1;
            return count;
        }
        const std::string_view field = take_field(column);
        std::string number(field);
        const std::size_t mark = number.find_first_of(".,");
        const bool is_ambiguous = mark != std::string::npos && may_group_thousands(number, mark) &&
                                  (number[mark] == ',' || delimiter_ == ';');
        if (mark != std::string::npos) number[mark] = '.';
        const auto value = parse_number<double>(number);
        if (value && is_whole(*value, 0, max_count) && !is_ambiguous)
            return static_cast<std::uint32_t>(*value);
        fail(fmt::format(
            "column {} {}, but counts are plain whole numbers from 0 to {}. Export the raw counts of RNA, "
            "not normalised values or the intensities of proteins.",
            excerpt(header_[column]), field.empty() ? "is empty" : "holds " + excerpt(field), max_count));
    }

    /// Without blanks or quotes. Moves past the delimiter that follows any field but the last.
    std::string_view take_field(std::size_t column) {
        const char* const start = at_;
        for (bool in_quotes = false; !at_line_end() && (in_quotes || *at_ != delimiter_); ++at_)
            in_quotes ^= *at_ == '"';
        std::string_view field = trimmed({start, at_});
        if (field.size() > 1 && field.front() == '"' && field.back() == '"')
            field = trimmed(field.substr(1, field.size() - 2));
        if (column + 1 == header_.size()) return field;
        if (at_line_end()) {
            fail(fmt::format(
                "the row has only {} of {} fields, so the file seems to be cut off. Copy or export it again.",
                column + 1, header_.size()));
        }
        ++at_;
        return field;
    }

    [[noreturn]] void fail(std::string_view message) const { fail_at_line(path_, line_, message); }

    const std::filesystem::path& path_;
    const std::vector<std::string>& header_;
    std::span<const std::size_t> label_columns_;
    const OnRow& on_row_;
    char delimiter_;
    std::uint64_t four_zeros_ = 0;
    std::size_t line_;
    std::size_t n_cells_ = 0;
    const char* at_ = nullptr;
    std::vector<std::string_view> labels_;
    std::vector<std::uint32_t> row_;  ///< The entries of the row at hand.
    std::size_t n_entries_ = 0;
    Run run_;
};

DenseCsvCounts::DenseCsvCounts(CsvReader& csv, std::span<const std::size_t> label_columns,
                               const OnRow& on_row) {
    if (csv.header().size() > max_genes)
        csv.fail(fmt::format("the limit is {} columns. Keep fewer.", max_genes));
    Parser parser(csv, label_columns, on_row);
    const auto next_lines = [&](std::string& text) {
        if (!csv.lines().next_lines(text)) return false;
        text.append(sizeof(std::uint64_t), '\0');
        return true;
    };
    read_ahead<std::string>(next_lines,
                            [&](const std::string& text) { runs_.push_back(parser.read_lines(text)); });
}

void DenseCsvCounts::add_to(CountSink& sink) const {
    std::size_t cell = 0;
    for (const auto& [entries, ends] : runs_) {
        for (std::size_t i = 0; const std::uint32_t end : ends) {
            while (i < end) {
                const std::uint32_t entry = entries[i++];
                const std::uint32_t count = entry & ((1U << count_bits) - 1);
                sink.add(entry >> count_bits, cell, count != 0 ? count : entries[i++]);
            }
            ++cell;
        }
    }
}

}  // namespace spide
