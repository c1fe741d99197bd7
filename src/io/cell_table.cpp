#include "io/cell_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>
#include <unordered_map>

#include "spide/error.hpp"
#include "spide/io/csv.hpp"

namespace spide {
namespace {

constexpr std::size_t max_types = 256;
constexpr std::size_t max_samples = 10'000;

std::string lower_case(std::string_view text) {
    std::string lower(text);
    std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
    return lower;
}

/// The different values of one column, numbered as they first appear.
class Levels {
public:
    Levels(const CsvReader& csv, std::string_view column_name, std::size_t limit)
        : column_name_(column_name), column_(csv.column(column_name)), limit_(limit) {}

    /// The number of the current row's value.
    std::uint32_t read(const CsvReader& csv) {
        const std::string_view name = csv.text(column_);
        if (csv.missing(column_)) {
            csv.fail(fmt::format("{} is missing ({}). Fill it in, or remove the cell from all the files.",
                                 column_name_, excerpt(name)));
        }
        const auto [level, is_new] = numbers_.try_emplace(lower_case(name), names_.size());
        if (is_new && names_.size() == limit_) {
            csv.fail(
                fmt::format("{} {} is one too many: the column may hold {} different values, such as {} "
                            "and {}. Correct it, or merge values.",
                            column_name_, excerpt(name), limit_, excerpt(names_[0]), excerpt(names_[1])));
        }
        if (is_new) names_.emplace_back(name);
        if (names_[level->second] != name) {
            csv.fail(
                fmt::format("{} {} differs only in letter case from the earlier {}. Spell them alike, or "
                            "rename one.",
                            column_name_, excerpt(name), excerpt(names_[level->second])));
        }
        return level->second;
    }

    [[nodiscard]] const std::string& name(std::uint32_t level) const { return names_[level]; }
    [[nodiscard]] std::size_t size() const { return names_.size(); }

    /// The levels by name, letter case aside, as R orders a factor's.
    [[nodiscard]] std::vector<std::uint32_t> alphabetical() const {
        std::vector<std::uint32_t> levels;
        levels.reserve(size());
        for (const auto& entry : numbers_) levels.push_back(entry.second);
        return levels;
    }

private:
    std::string_view column_name_;
    std::size_t column_;
    std::size_t limit_;
    std::vector<std::string> names_;
    std::map<std::string, std::uint32_t> numbers_;
};

/// cells.csv as read, with samples, conditions and types numbered in the file's order.
struct CellTable {
    Levels samples;
    Levels conditions;
    Levels types;
    std::vector<Cell> cells;
    std::vector<std::uint32_t> condition_of_sample;
};

CellTable read_rows(const std::filesystem::path& path, const IdList& barcodes) {
    CsvReader csv(path, {"cell_id", "sample_id", "condition", "cell_type", "x", "y"});
    CellTable table{{csv, "sample_id", max_samples},
                    {csv, "condition", 2},
                    {csv, "cell_type", max_types},
                    std::vector<Cell>(barcodes.ids.size()),
                    {}};
    const std::size_t id = csv.column("cell_id");
    const std::size_t x = csv.column("x");
    const std::size_t y = csv.column("y");

    std::unordered_map<std::string_view, std::size_t> positions(barcodes.ids.size());
    for (std::size_t i = 0; i < barcodes.ids.size(); ++i) positions.emplace(barcodes.ids[i], i);
    std::vector<std::size_t> line_of_cell(barcodes.ids.size());
    std::vector<std::size_t> line_of_sample;
    while (csv.next()) {
        const auto position = positions.find(csv.text(id));
        if (position == positions.end()) {
            csv.fail(fmt::format("cell_id {} is not in {}. Correct the id, or remove the row.",
                                 excerpt(csv.text(id)), barcodes.path.filename().string()));
        }
        if (const std::size_t earlier = std::exchange(line_of_cell[position->second], csv.line())) {
            csv.fail(fmt::format("cell_id {} is also on line {}. Keep one row for each cell.",
                                 excerpt(csv.text(id)), earlier));
        }
        const std::uint32_t sample = table.samples.read(csv);
        const std::uint32_t condition = table.conditions.read(csv);
        if (sample == line_of_sample.size()) {
            line_of_sample.push_back(csv.line());
            table.condition_of_sample.push_back(condition);
        }
        if (const std::uint32_t first = table.condition_of_sample[sample]; first != condition) {
            csv.fail(
                fmt::format("sample {} has condition {} here but {} on line {}. Give each sample one "
                            "condition.",
                            excerpt(table.samples.name(sample)), excerpt(table.conditions.name(condition)),
                            excerpt(table.conditions.name(first)), line_of_sample[sample]));
        }
        table.cells[position->second] = {csv.number(x), csv.number(y), sample, table.types.read(csv)};
    }

    if (const auto absent = std::ranges::find(line_of_cell, 0); absent != line_of_cell.end()) {
        const auto cell = static_cast<std::size_t>(absent - line_of_cell.begin());
        fail_at_line(
            barcodes.path, barcodes.lines[cell],
            fmt::format("cell {} has no row in {}, which lacks {} of the {} cells. Give it a row for "
                        "each barcode.",
                        excerpt(barcodes.ids[cell]), path.filename().string(),
                        std::ranges::count(line_of_cell, 0), line_of_cell.size()));
    }
    if (table.conditions.size() < 2) {
        csv.fail(fmt::format("every row up to this last one has condition {}. The test needs two conditions.",
                             excerpt(table.conditions.name(0))));
    }
    if (table.types.size() < 2) {
        csv.fail(fmt::format("every row up to this last one has cell_type {}. A niche needs a second type.",
                             excerpt(table.types.name(0))));
    }
    return table;
}

/// NaN unless the whole text is a number.
double number_in(std::string_view text) {
    double value = NAN;
    const char* end = text.data() + text.size();
    return std::from_chars(text.data(), end, value).ptr == end ? value : NAN;
}

/// The lower of two numbers, or else the first in the alphabet.
std::uint32_t first_condition(const Levels& conditions) {
    const std::uint32_t first = conditions.alphabetical().front();
    const std::uint32_t other = 1 - first;
    return number_in(conditions.name(other)) < number_in(conditions.name(first)) ? other : first;
}

std::uint32_t reference_level(const std::filesystem::path& path, const Levels& conditions,
                              std::string_view wanted) {
    if (wanted.empty()) return first_condition(conditions);
    for (const std::uint32_t level : {0U, 1U}) {
        if (lower_case(conditions.name(level)) == lower_case(wanted)) return level;
    }
    throw InputError(fmt::format("{}: there is no condition {} to take as the reference. Choose {} or {}.",
                                 path.string(), excerpt(wanted), excerpt(conditions.name(0)),
                                 excerpt(conditions.name(1))));
}

}  // namespace

Cohort read_cell_table(const std::filesystem::path& path, const IdList& barcodes,
                       const CohortReadOptions& options) {
    CellTable table = read_rows(path, barcodes);
    Cohort cohort;
    const std::uint32_t reference = reference_level(path, table.conditions, options.reference_condition);
    cohort.reference_condition = table.conditions.name(reference);
    cohort.tested_condition = table.conditions.name(1 - reference);

    // Renumber, so that the order of the file's rows has no effect on a fit.
    std::vector<std::uint32_t> type_numbers(table.types.size());
    for (const std::uint32_t level : table.types.alphabetical()) {
        type_numbers[level] = static_cast<std::uint32_t>(cohort.types.size());
        cohort.types.push_back(table.types.name(level));
    }
    constexpr std::uint32_t unseen = std::numeric_limits<std::uint32_t>::max();
    std::vector<std::uint32_t> sample_numbers(table.samples.size(), unseen);
    cohort.cells = std::move(table.cells);
    for (Cell& cell : cohort.cells) {
        if (sample_numbers[cell.sample] == unseen) {
            sample_numbers[cell.sample] = static_cast<std::uint32_t>(cohort.samples.size());
            cohort.samples.push_back(
                {table.samples.name(cell.sample), table.condition_of_sample[cell.sample] != reference});
        }
        cell.sample = sample_numbers[cell.sample];
        cell.type = type_numbers[cell.type];
    }
    return cohort;
}

}  // namespace spide
