#include "io/cells/select_cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "io/cells/column_choice.hpp"
#include "io/cells/section_overlap.hpp"
#include "io/text/parse_number.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

constexpr std::size_t max_types = 256;
constexpr std::size_t max_samples = 10'000;
constexpr std::uint32_t missing = LabelList::missing;

using Cells = std::vector<std::uint32_t>;  ///< Records of the matrix.

[[noreturn]] void fail_column(JoinedColumn field, std::string_view message) {
    throw InputError(fmt::format("{}: the column {} {}", field.source->table.path.string(),
                                 excerpt(field.column->name), message));
}

/// The levels that the cells have, by name and letter case aside, as R orders a factor's.
std::vector<std::uint32_t> levels_in_use(JoinedColumn field, const Cells& cells) {
    std::vector<bool> seen(field.n_levels());
    std::map<std::string, std::uint32_t> by_name;
    for (const std::uint32_t cell : cells) {
        const std::uint32_t code = field.code(cell);
        if (code == missing || seen[code]) continue;
        seen[code] = true;
        if (const auto [earlier, is_new] = by_name.emplace(likeness(field.level(code)), code); !is_new) {
            field.fail(
                cell,
                fmt::format(
                    "{} {} differs only in letter case or the like from {}. Spell them alike, or rename one.",
                    field.column->name, excerpt(field.level(code)), excerpt(field.level(earlier->second))));
        }
    }
    std::vector<std::uint32_t> codes;
    codes.reserve(by_name.size());
    for (const auto& entry : by_name) codes.push_back(entry.second);
    return codes;
}

std::vector<std::string> names_of(JoinedColumn field, const std::vector<std::uint32_t>& codes) {
    std::vector<std::string> names(codes.size());
    std::ranges::transform(codes, names.begin(), [&](std::uint32_t code) { return field.level(code); });
    return names;
}

void check_limit(JoinedColumn field, std::size_t n_levels, std::size_t limit, const Role& role) {
    if (n_levels <= limit) return;
    fail_column(field,
                fmt::format("has {} different values, and there may be {} {}. Merge some, or name another "
                            "column with {}.",
                            n_levels, limit, role.what, role.option));
}

/// For each level of `sample`, its level of `fact`. A cell that lacks it takes that of its sample.
std::vector<std::uint32_t> per_sample(JoinedColumn sample, JoinedColumn fact, const Cells& cells,
                                      const Role& role) {
    std::vector<std::uint32_t> codes(sample.n_levels(), missing);
    std::vector<std::uint32_t> witnesses(sample.n_levels());
    for (const std::uint32_t cell : cells) {
        const std::uint32_t s = sample.code(cell);
        const std::uint32_t code = fact.code(cell);
        if (code == missing || code == codes[s]) continue;
        if (codes[s] != missing) {
            fact.fail(
                cell,
                fmt::format("sample {} has {} {} here but {} on {}. Give each sample one, or name other "
                            "columns with --sample-column or {}.{}",
                            excerpt(sample.level(s)), fact.column->name, excerpt(fact.level(code)),
                            excerpt(fact.level(codes[s])), fact.row_name(witnesses[s]), role.option,
                            &role == &roles::condition
                                ? " If patients give both conditions, as before and after a treatment, name "
                                  "each biopsy with --sample-column and its patient with --strata-column."
                                : ""));
        }
        codes[s] = code;
        witnesses[s] = cell;
    }
    return codes;
}

/// NaN unless the whole text is a number.
double number_in(std::string_view text) {
    return parse_number<double>(text).value_or(NAN);
}

struct Contrast {
    std::uint32_t reference = missing;
    std::uint32_t tested = missing;
};

Contrast choose_contrast(JoinedColumn condition, const Cells& cells, const CohortReadOptions& options) {
    const auto levels = levels_in_use(condition, cells);
    const auto names = names_of(condition, levels);
    if (levels.size() < 2) {
        fail_column(condition,
                    fmt::format("has {}, apart from missing values. The test needs two conditions.",
                                levels.empty() ? "no condition" : "only " + listed(names)));
    }
    const auto find = [&](const std::string& name, std::string_view option) {
        if (name.empty()) return missing;
        for (const std::uint32_t level : levels) {
            if (likeness(condition.level(level)) == likeness(plain_label(name))) return level;
        }
        fail_column(condition, fmt::format("has no condition {}. Give {} one of {}.", excerpt(name), option,
                                           listed(names)));
    };
    Contrast contrast{find(options.reference_condition, "--reference"),
                      find(options.tested_condition, "--tested")};
    auto& [reference, tested] = contrast;
    if (levels.size() > 2 && (reference == missing || tested == missing)) {
        fail_column(
            condition,
            fmt::format("has {} conditions: {}. Name the two to compare with --reference and --tested.",
                        levels.size(), listed(names)));
    }
    if (reference == missing && tested == missing)
        reference = levels[number_in(names[1]) < number_in(names[0]) ? 1 : 0];
    if (reference == missing) reference = levels[tested == levels[0] ? 1 : 0];
    if (tested == missing) tested = levels[reference == levels[0] ? 1 : 0];
    if (reference == tested) throw InputError("--reference and --tested name the same condition. Name two.");
    return contrast;
}

/// The chosen columns, and what they say of each sample.
struct Facts {
    Facts(const JoinedTables& all, ColumnChoice& choice, const CohortReadOptions& options)
        : records(all),
          sample(options.has_conditions ? choice.required(roles::sample) : choice.optional(roles::sample)),
          type(choice.required(roles::cell_type)),
          x(choice.required(roles::x)),
          y(choice.required(roles::y)),
          condition(options.has_conditions ? choice.required(roles::condition) : JoinedColumn{}),
          section(choice.optional(roles::section)),
          stratum(choice.optional(roles::stratum)) {
        Cells cells;
        for (std::uint32_t cell = 0; cell < records.n_cells; ++cell) {
            if (!reason_before_sample(cell)) cells.push_back(cell);
        }
        if (cells.empty() && sample)
            fail_column(sample, "names no sample. Fill it in, or name another with --sample-column.");
        check_limit(sample, levels_in_use(sample, cells).size(), max_samples, roles::sample);
        contrast = condition ? choose_contrast(condition, cells, options) : Contrast{.reference = 0};
        condition_of = per_sample(sample, condition, cells, roles::condition);
        stratum_of = per_sample(sample, stratum, cells, roles::stratum);
    }

    [[nodiscard]] std::optional<LeftOutReason> reason_before_sample(std::size_t record) const {
        using enum LeftOutReason;
        if (record >= records.n_cells) return not_in_matrix;
        if (records.cells && records.cells->rows[record] == JoinedTable::no_row) return not_in_cell_table;
        if (records.without_sample_row[record]) return not_in_sample_table;
        if (sample.code(record) == missing) return no_sample;
        return std::nullopt;
    }

    [[nodiscard]] std::optional<LeftOutReason> reason(std::size_t record) const {
        using enum LeftOutReason;
        if (const auto early = reason_before_sample(record)) return early;
        const std::uint32_t s = sample.code(record);
        if (condition_of[s] == missing) return no_condition;
        if (condition_of[s] != contrast.reference && condition_of[s] != contrast.tested)
            return other_condition;
        if (stratum_of[s] == missing) return no_stratum;
        if (section.code(record) == missing) return no_section;
        if (type.code(record) == missing) return no_type;
        if (!std::isfinite(x.number(record)) || !std::isfinite(y.number(record))) return no_coordinates;
        return std::nullopt;
    }

    const JoinedTables& records;
    JoinedColumn sample, type, x, y, condition, section, stratum;
    Contrast contrast;
    std::vector<std::uint32_t> condition_of;
    std::vector<std::uint32_t> stratum_of;
};

/// Returns the cells that stay.
Cells leave_out(const Facts& facts, std::vector<LeftOutCells>& left_out) {
    Cells kept;
    std::vector<bool> sample_kept(facts.sample.n_levels());
    std::map<std::tuple<LeftOutReason, std::uint32_t, std::uint32_t>, std::size_t> groups;
    for (std::uint32_t record = 0; record < facts.records.size; ++record) {
        const std::uint32_t s = facts.sample.code(record);
        if (const auto reason = facts.reason(record)) {
            const bool known = s != missing && facts.condition_of[s] != missing;
            ++groups[{*reason, s, known ? facts.condition_of[s] : facts.condition.code(record)}];
        } else {
            kept.push_back(record);
            sample_kept[s] = true;
        }
    }
    for (const auto& [key, n_cells] : groups) {
        const auto [reason, s, condition] = key;
        left_out.push_back({reason, facts.sample.level(s), facts.condition.level(condition), n_cells,
                            s != missing && !sample_kept[s]});
    }
    std::ranges::sort(left_out, {}, [](const LeftOutCells& group) {
        return std::tie(group.reason, group.sample, group.condition);
    });
    return kept;
}

/// Numbers what is new by appending its name, so that the order of a table's rows has no effect on a fit.
template <class Key>
std::uint32_t number_of(std::map<Key, std::uint32_t>& numbers, Key key, std::vector<std::string>& names,
                        JoinedColumn field, std::uint32_t code) {
    const auto [entry, is_new] = numbers.try_emplace(key, names.size());
    if (is_new) names.push_back(field.level(code));
    return entry->second;
}

void fill_cohort(const Facts& facts, const Cells& kept, CohortInput& input) {
    Cohort& cohort = input.cohort;
    cohort.reference_condition = facts.condition.level(facts.contrast.reference);
    cohort.tested_condition = facts.condition.level(facts.contrast.tested);
    const auto types = levels_in_use(facts.type, kept);
    check_limit(facts.type, types.size(), max_types, roles::cell_type);
    cohort.types = names_of(facts.type, types);
    std::vector<std::uint32_t> type_numbers(facts.type.n_levels());
    for (std::uint32_t i = 0; i < types.size(); ++i) type_numbers[types[i]] = i;
    for (const JoinedColumn field : {facts.section, facts.stratum}) levels_in_use(field, kept);

    std::vector<std::uint32_t> sample_numbers(facts.sample.n_levels(), missing);
    std::map<std::uint32_t, std::uint32_t> strata;
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> sections;
    cohort.cells.reserve(kept.size());
    for (const std::uint32_t record : kept) {
        const std::uint32_t s = facts.sample.code(record);
        if (sample_numbers[s] == missing) {
            sample_numbers[s] = static_cast<std::uint32_t>(cohort.samples.size());
            const std::uint32_t stratum = facts.stratum_of[s];
            cohort.samples.push_back({facts.sample.level(s), facts.condition_of[s] == facts.contrast.tested,
                                      number_of(strata, stratum, input.strata, facts.stratum, stratum)});
            input.sections.emplace_back();
        }
        const std::uint32_t sample = sample_numbers[s];
        const std::uint32_t section = facts.section.code(record);
        cohort.cells.push_back(
            {facts.x.number(record), facts.y.number(record), sample, type_numbers[facts.type.code(record)],
             number_of(sections, {sample, section}, input.sections[sample], facts.section, section)});
    }
}

void check_what_is_left(const Facts& facts, const CohortInput& input) {
    const Cohort& cohort = input.cohort;
    std::string left_out;
    for (const std::string& line : describe(input.left_out)) left_out += ' ' + line;
    for (const bool tested : {false, true}) {
        if (!facts.condition || std::ranges::count(cohort.samples, tested, &Sample::responder) > 0) continue;
        fail_column(
            facts.condition,
            fmt::format("has no usable cell of {}, and the test needs two conditions. Fill in "
                        "what is missing.{}",
                        excerpt(tested ? cohort.tested_condition : cohort.reference_condition), left_out));
    }
    if (cohort.types.size() < 2) {
        fail_column(facts.type, fmt::format("has only {}. A niche needs a second type.{}",
                                            listed(cohort.types), left_out));
    }
}

}  // namespace

Subset select_cells(const JoinedTables& records, const CohortReadOptions& options, CohortInput& input) {
    ColumnChoice choice(records, named_columns(options));
    const Facts facts(records, choice, options);
    Cells kept = leave_out(facts, input.left_out);
    fill_cohort(facts, kept, input);
    check_what_is_left(facts, input);
    if (options.columns.section.empty()) refuse_overlapping_parts(choice, input.cohort, kept);
    input.columns = choice.chosen();
    input.columns.cell_id = records.id_column;
    input.unused_columns = choice.unused();
    return {records.n_cells, std::move(kept)};
}

}  // namespace spide
