#include "io/text/csv_header.hpp"

#include <array>
#include <set>
#include <span>

namespace spide {
namespace {

using NameSet = std::set<std::string>;

bool has_all(const CsvRow& row, NameSet names) {
    for (std::size_t i = 0; i < row.size(); ++i) names.erase(folded(row[i]));
    return names.empty();
}

/// `rows` are all split at one delimiter.
bool has_a_name(const CsvRow& row, std::span<const HeaderRow> rows, const NameSet& names) {
    for (std::size_t i = 0; i < row.size(); ++i) {
        const auto has_it = [&](const HeaderRow& other) { return other.row[i] == row[i]; };
        if (names.contains(folded(row[i])) && std::ranges::count_if(rows, has_it) == 1) return true;
    }
    return false;
}

/// From the best.
enum class Likelihood : std::uint8_t { wide_with_name, with_name, wide, none };

Likelihood likelihood_of(std::span<const HeaderRow> rows, std::size_t i, const NameSet& names) {
    const CsvRow& row = rows[i].row;
    const CsvRow& below = rows[std::min(i + 1, rows.size() - 1)].row;
    if (row.size() < 2) return Likelihood::none;
    const bool is_wide = row.size() >= std::max(below.size(), rows.back().row.size()) && below.n_fields() > 1;
    if (has_a_name(row, rows, names)) return is_wide ? Likelihood::wide_with_name : Likelihood::with_name;
    return is_wide ? Likelihood::wide : Likelihood::none;
}

}  // namespace

std::optional<HeaderRow> find_header(LineReader& lines, const std::vector<std::string_view>& names,
                                     std::size_t max_title_rows) {
    constexpr std::array delimiters{',', ';', '\t'};
    NameSet keys;
    for (const std::string_view name : names) keys.insert(folded(name));
    std::array<std::vector<HeaderRow>, delimiters.size()> splits;
    std::optional<HeaderRow> complete;
    while (!complete && lines.line() <= max_title_rows) {
        const auto line = lines.next();
        if (!line) break;
        for (std::size_t d = 0; d < delimiters.size(); ++d) {
            HeaderRow split{CsvRow(delimiters[d]), lines.line()};
            if (!split.row.add_line(*line) || split.row.size() == 0) continue;
            if (has_all(split.row, keys) && (!complete || split.row.size() > complete->row.size()))
                complete = split;
            splits[d].push_back(std::move(split));
        }
    }
    if (complete) return complete;

    const HeaderRow* best = nullptr;
    std::tuple<Likelihood, std::size_t, std::ptrdiff_t> best_rank;
    for (const auto& rows : splits) {
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const std::tuple rank{likelihood_of(rows, i, keys), rows[i].line, -std::ssize(rows[i].row)};
            if (!best || rank < best_rank) std::tie(best, best_rank) = std::pair{&rows[i], rank};
            if (std::get<0>(rank) == Likelihood::wide_with_name) break;
        }
    }
    return best ? std::optional{*best} : std::nullopt;
}

}  // namespace spide
