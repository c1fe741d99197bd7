#include "io/matrix_market.hpp"

#include <fmt/compile.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>
#include <sstream>

#include "spide/io/text_file.hpp"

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
    const auto ends_word = [&](std::from_chars_result parsed) {
        return parsed.ec == std::errc{} && (parsed.ptr == end || *parsed.ptr == ' ' || *parsed.ptr == '\t');
    };
    Triple triple{};
    for (double& value : triple) {
        at = skip_blanks(at, end);
        // Nearly every word is a plain integer, which parses several times faster than a real.
        std::uint32_t whole = 0;
        auto parsed = std::from_chars(at, end, whole);
        value = whole;
        if (!ends_word(parsed)) parsed = std::from_chars(at, end, value);
        if (!ends_word(parsed)) return std::nullopt;
        at = parsed.ptr;
    }
    return skip_blanks(at, end) == end ? std::optional{triple} : std::nullopt;
}

std::optional<Triple> next_triple(LineReader& lines) {
    while (const auto line = lines.next()) {
        if (const auto triple = parse_triple(*line)) return triple;
        const std::size_t first = line->find_first_not_of(" \t");
        if (first == std::string_view::npos || (*line)[first] == '%') continue;
        lines.fail(
            fmt::format("found {} where three numbers belong. The file is truncated or damaged; "
                        "export it again.",
                        excerpt(*line)));
    }
    return std::nullopt;
}

bool is_whole(double value, double lowest, double highest) {
    return value >= lowest && value <= highest &&
           value == static_cast<double>(static_cast<std::int64_t>(value));
}

void check_banner(LineReader& lines) {
    const std::string banner{lines.next().value_or("")};
    std::string words;
    std::istringstream stream(banner);
    for (std::string word; stream >> word;) words.append(word).push_back(' ');
    std::ranges::transform(words, words.begin(), [](unsigned char c) { return std::tolower(c); });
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
    const auto sizes = next_triple(lines);
    if (!sizes) lines.fail("the file ends before the matrix's size. It is truncated; export it again.");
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
    const auto memory = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    if (n_genes * n_cells > memory) {
        lines.fail(
            fmt::format("{} genes × {} cells need {:.0f} GB, and this machine has {:.0f} GB. "
                        "Keep fewer genes, or use a larger machine.",
                        n_genes, n_cells, n_genes * n_cells / 1e9, memory / 1e9));
    }
    return static_cast<std::uint64_t>(n_entries);
}

}  // namespace

CountMatrix read_matrix_market(const std::filesystem::path& path, const ExpectedSize& genes,
                               const ExpectedSize& cells) {
    constexpr std::uint32_t max_count = std::numeric_limits<std::uint32_t>::max();
    LineReader lines(path);
    check_banner(lines);
    const std::uint64_t n_declared = read_size_line(lines, genes, cells);

    CountMatrix counts(genes.size, cells.size);
    std::uint64_t n_read = 0;
    while (const auto entry = next_triple(lines)) {
        const auto [row, column, count] = *entry;
        if (++n_read > n_declared) {
            lines.fail(
                fmt::format("there are more than the {} entries declared. Export it again.", n_declared));
        }
        if (!is_whole(row, 1, static_cast<double>(genes.size)) ||
            !is_whole(column, 1, static_cast<double>(cells.size))) {
            lines.fail(fmt::format("row {}, column {} is outside the {} × {} matrix. Number both from 1.",
                                   row, column, genes.size, cells.size));
        }
        if (!is_whole(count, 0, max_count)) {
            lines.fail(
                fmt::format("the count is {}; counts must be whole numbers from 0 to {}. "
                            "Export the raw counts, not normalised values.",
                            count, max_count));
        }
        const auto gene = static_cast<std::size_t>(row) - 1;
        const auto cell = static_cast<std::size_t>(column) - 1;
        if (counts.at(gene, cell) != 0) {
            lines.fail(
                fmt::format("row {}, column {} has a count already. Keep one entry for it.", row, column));
        }
        counts.set(gene, cell, static_cast<std::uint32_t>(count));
    }
    if (n_read < n_declared) {
        lines.fail(fmt::format("the file ends after {} of its {} entries. It is truncated; export it again.",
                               n_read, n_declared));
    }
    return counts;
}

void write_matrix_market(const std::filesystem::path& path, const CountMatrix& counts) {
    std::size_t n_entries = 0;
    for (std::size_t tile = 0; tile < counts.n_tiles(); ++tile) {
        const auto count_entries = [&](const auto& cells) {
            for (const auto& cell : cells) {
                for (const auto count : cell) n_entries += count != 0;
            }
        };
        std::visit(count_entries, counts.tile(tile));
    }

    OutputFile file(path);
    file.write(fmt::format("%%MatrixMarket matrix coordinate integer general\n{} {} {}\n", counts.n_genes(),
                           counts.n_cells(), n_entries));
    fmt::memory_buffer text;
    for (std::size_t cell = 0; cell < counts.n_cells(); ++cell) {
        text.clear();
        for (std::size_t tile = 0; tile < counts.n_tiles(); ++tile) {
            const auto print_entries = [&](const auto& cells) {
                for (std::size_t lane = 0; lane < tile_width; ++lane) {
                    const std::uint32_t count = cells[cell][lane];
                    if (count == 0) continue;
                    fmt::format_to(fmt::appender(text), FMT_COMPILE("{} {} {}\n"),
                                   tile * tile_width + lane + 1, cell + 1, count);
                }
            };
            std::visit(print_entries, counts.tile(tile));
        }
        file.write({text.data(), text.size()});
    }
    file.close();
}

}  // namespace spide
