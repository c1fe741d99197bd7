#include "io/counts/matrix_market.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <sstream>

#include "io/text/read_ahead.hpp"
#include "io/text/spelling.hpp"
#include "spide/data/sparse_counts.hpp"
#include "spide/io/excerpt.hpp"
#include "spide/io/output_file.hpp"

namespace spide {
namespace {

/// A size line or an entry: row, column, value.
using Triple = std::array<double, 3>;

const char* skip_blanks(const char* at, const char* end) {
    while (at != end && (*at == ' ' || *at == '\t')) ++at;
    return at;
}

std::optional<Triple> parse_triple(std::string_view line) {
    const char* at = line.data();
    const char* const end = at + line.size();
    Triple triple{};
    for (double& value : triple) {
        const auto [next, error] = std::from_chars(skip_blanks(at, end), end, value);
        if (error != std::errc{} || (next != end && *next != ' ' && *next != '\t')) return std::nullopt;
        at = next;
    }
    return skip_blanks(at, end) == end ? std::optional{triple} : std::nullopt;
}

/// Takes one to nine digits and then `separator`, or returns false. The text must go on to a line's end.
bool take_number(const char*& at, char separator, std::uint32_t& value) {
    const char* const first = at;
    value = 0;
    for (; *at >= '0' && *at <= '9'; ++at) value = 10 * value + static_cast<std::uint32_t>(*at - '0');
    return at != first && at - first <= 9 && *at++ == separator;
}

bool is_blank_or_comment(std::string_view line) {
    const std::size_t first = line.find_first_not_of(" \t");
    return first == std::string_view::npos || line[first] == '%';
}

std::string not_a_triple(std::string_view line) {
    return fmt::format(
        "found {} where three numbers belong. The file is truncated or damaged; export it again.",
        excerpt(line));
}

void check_banner(LineReader& lines) {
    const std::string banner{lines.next().value_or("")};
    std::string words;
    std::istringstream stream(banner);
    for (std::string word; stream >> word;) words.append(lower_case(word)).push_back(' ');
    for (const std::string_view field : {"integer", "unsigned-integer", "real"}) {
        if (words == fmt::format("%%matrixmarket matrix coordinate {} general ", field)) return;
    }
    fail_at_line(lines.path(), 1,
                 fmt::format("found {}, not \"%%MatrixMarket matrix coordinate integer general\". "
                             "Save the counts as a sparse Matrix Market file.",
                             excerpt(banner)));
}

/// Returns the number of entries that the file declares.
std::uint64_t read_size_line(LineReader& lines, const ExpectedSize& genes, const ExpectedSize& cells) {
    auto line = lines.next();
    while (line && is_blank_or_comment(*line)) line = lines.next();
    if (!line) lines.fail("the file ends before the matrix's size. It is truncated; export it again.");
    const auto sizes = parse_triple(*line);
    if (!sizes) lines.fail(not_a_triple(*line));
    const auto [n_rows, n_columns, n_entries] = *sizes;
    const auto n_genes = static_cast<double>(genes.size);
    const auto n_cells = static_cast<double>(cells.size);
    if (n_rows != n_genes || n_columns != n_cells) {
        lines.fail(fmt::format(
            "the matrix has {} rows and {} columns, but {} lists {} genes and {} lists {} cells. {}", n_rows,
            n_columns, genes.source.filename().string(), n_genes, cells.source.filename().string(), n_cells,
            n_rows == n_cells && n_columns == n_genes
                ? "Transpose it: genes are the rows."
                : "Export the three together, with no header in the two lists."));
    }
    if (!is_whole(n_entries, 0, n_genes * n_cells)) {
        lines.fail(fmt::format("a matrix of this size cannot have {} entries. Export it again.", n_entries));
    }
    return static_cast<std::uint64_t>(n_entries);
}

}  // namespace

MatrixMarketReader::MatrixMarketReader(const std::filesystem::path& path, const ExpectedSize& genes,
                                       const ExpectedSize& cells)
    : lines_(path), n_genes_(genes.size), n_cells_(cells.size) {
    check_banner(lines_);
    n_declared_ = read_size_line(lines_, genes, cells);
    line_ = lines_.line();
}

void MatrixMarketReader::read(CountSink& sink) {
    sink.forbid_repeats();
    read_ahead<std::string>([&](std::string& text) { return lines_.next_lines(text); },
                            [&](const std::string& text) { read_lines(text, sink); });
    if (n_read_ < n_declared_) {
        fail(fmt::format("the file ends after {} of its {} entries. It is truncated; export it again.",
                         n_read_, n_declared_));
    }
}

inline void MatrixMarketReader::add(std::uint32_t row, std::uint32_t column, std::uint32_t count,
                                    CountSink& sink) {
    if (++n_read_ > n_declared_)
        fail(fmt::format("there are more than the {} entries declared. Export it again.", n_declared_));
    if (sink.add(row - 1, column - 1, count) != 0)
        fail(fmt::format("row {}, column {} has a count already. Keep one entry for it.", row, column));
}

/// `text` ends with a line's end.
void MatrixMarketReader::read_lines(std::string_view text, CountSink& sink) {
    for (const char *at = text.data(), *const end = at + text.size(); at != end;) {
        ++line_;
        const char* const start = at;
        std::uint32_t row = 0;
        std::uint32_t column = 0;
        std::uint32_t count = 0;
        // Nearly every line is three plain integers, which parse many times faster than reals.
        if (take_number(at, ' ', row) && take_number(at, ' ', column) && take_number(at, '\n', count) &&
            row - 1 < n_genes_ && column - 1 < n_cells_) {
            add(row, column, count, sink);
            continue;
        }
        at = std::find_if(start, end, [](char c) { return c == '\n' || c == '\r'; });
        read_unusual_line({start, at}, sink);
        at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
    }
}

void MatrixMarketReader::read_unusual_line(std::string_view line, CountSink& sink) {
    if (is_blank_or_comment(line)) return;
    const auto entry = parse_triple(line);
    if (!entry) fail(not_a_triple(line));
    const auto [row, column, count] = *entry;
    if (!is_whole(row, 1, static_cast<double>(n_genes_)) ||
        !is_whole(column, 1, static_cast<double>(n_cells_))) {
        fail(fmt::format("row {}, column {} is outside the {} × {} matrix. Number both from 1.", row, column,
                         n_genes_, n_cells_));
    }
    if (!is_whole(count, 0, max_count)) {
        fail(
            fmt::format("the count is {}; counts must be whole numbers from 0 to {}. "
                        "Export the raw counts, not normalised values.",
                        count, max_count));
    }
    add(static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(column),
        static_cast<std::uint32_t>(count), sink);
}

void MatrixMarketReader::fail(std::string_view message) const {
    fail_at_line(lines_.path(), line_, message);
}

void write_matrix_market(const std::filesystem::path& path, const Cohort& cohort) {
    const CountMatrix& counts = cohort.counts;
    const std::vector<std::uint32_t> cells = every_cell(cohort);
    const auto offsets = sparse_starts(counts, cells);
    OutputFile file(path);
    file.write(fmt::format("%%MatrixMarket matrix coordinate integer general\n{} {} {}\n", counts.n_genes(),
                           counts.n_cells(), offsets.back()));
    std::size_t cell = 0;
    const auto print_run = [&](fmt::memory_buffer& text) {
        const std::size_t first = cell;
        const std::size_t last = std::min(first + cells_in_run(counts), counts.n_cells());
        const SparseCounts sparse = sparse_counts(counts, std::span{cells}.subspan(first, last - first));
        text.clear();
        for (std::size_t i = 0; cell < last; ++cell) {
            for (; i < offsets[cell + 1] - offsets[first]; ++i) {
                fmt::format_to(fmt::appender(text), FMT_COMPILE("{} {} {}\n"), sparse.genes[i] + 1, cell + 1,
                               sparse.counts[i]);
            }
        }
        return first < last;
    };
    read_ahead<fmt::memory_buffer>(print_run, [&](const auto& text) {
        file.write({text.data(), text.size()});
    });
    file.close();
}

}  // namespace spide
