#include "io/cells/select_cells.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "io/cells/column_choice.hpp"
#include "io/cells/conditions.hpp"
#include "io/cells/sample_facts.hpp"
#include "io/cells/section_overlap.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

constexpr std::size_t max_types = 256;
constexpr std::size_t max_samples = 10'000;
constexpr std::uint32_t missing = LabelList::missing;

using Cells = std::vector<std::uint32_t>;  ///< Records of the matrix.

void check_limit(JoinedColumn field, std::size_t n_levels, std::size_t limit, const Role& role) {
    if (n_levels <= limit) return;
    fail_column(
        field,
        fmt::format(
            "has {} different values, and there may be {} {}. Merge some, or name another column with {}.",
            n_levels, limit, role.what, role.option));
}

JoinedColumn sample_column(const JoinedTables& records, ColumnChoice& choice,
                           const CohortReadOptions& options) {
    if (records.inputs.size() > 1 && options.columns.sample.empty() && !choice.has(roles::sample))
        return records.input();
    return options.has_samples ? choice.required(roles::sample) : choice.optional(roles::sample);
}

JoinedColumn field_groups(const ColumnChoice& choice, const CohortReadOptions& options) {
    const auto found = choice.find(vendor_fields);
    return found.empty() || options.columns.section == no_column ? JoinedColumn{} : found.back();
}

/// The chosen columns, and what they say of each sample.
struct Facts {
    Facts(const JoinedTables& all, ColumnChoice& choice, const CohortReadOptions& options)
        : records(all),
          sample(sample_column(all, choice, options)),
          type(choice.required(roles::cell_type)),
          x(choice.required(roles::x)),
          y(choice.required(roles::y)),
          condition(reads_conditions(options) ? choice.required(roles::condition) : JoinedColumn{}),
          section(choice.optional(roles::section)),
          stratum(choice.optional(roles::stratum)),
          fields(field_groups(choice, options)) {
        Cells cells;
        for (std::uint32_t cell = 0; cell < records.n_cells(); ++cell) {
            if (!reason_before_sample(cell)) cells.push_back(cell);
        }
        if (cells.empty() && records.samples && std::ranges::count(records.without_sample_row, true) > 0)
            records.samples->table.fail(
                0, "no row matches any cell. Name the samples as the cells' table or the inputs do.");
        if (cells.empty() && sample)
            fail_column(sample, "names no sample. Fill it in, or name another with --sample-column.");
        check_limit(sample, levels_in_use(sample, cells).size(), max_samples, roles::sample);
        conditions = choose_conditions(condition, cells, options);
        condition_of = per_sample(sample, condition, cells,
                                  "name other columns with --sample-column or --condition-column. If "
                                  "patients give both conditions, as before and after a treatment, name each "
                                  "biopsy with --sample-column and its patient with --strata-column.");
        stratum_of =
            per_sample(sample, stratum, cells, "name other columns with --sample-column or --strata-column.");
        for (const std::uint32_t level : condition_of)
            is_compared.push_back(conditions.place_of(level) < conditions.levels.size());
    }

    [[nodiscard]] std::optional<LeftOutReason> reason_before_sample(std::size_t record) const {
        using enum LeftOutReason;
        if (record >= records.n_cells()) return not_in_matrix;
        for (const JoinedTable& table : records.of_cells) {
            if (table.rows[record] == JoinedTable::no_row) return not_in_cell_table;
        }
        if (records.without_sample_row[record]) return not_in_sample_table;
        if (sample.code(record) == missing) return no_sample;
        return std::nullopt;
    }

    [[nodiscard]] std::optional<LeftOutReason> reason(std::size_t record) const {
        using enum LeftOutReason;
        if (const auto early = reason_before_sample(record)) return early;
        const std::uint32_t s = sample.code(record);
        if (condition_of[s] == missing) return no_condition;
        if (!is_compared[s]) return other_condition;
        if (stratum_of[s] == missing) return no_stratum;
        if (section.code(record) == missing) return no_section;
        if (type.code(record) == missing) return no_type;
        if (!std::isfinite(x.number(record)) || !std::isfinite(y.number(record))) return no_coordinates;
        return std::nullopt;
    }

    const JoinedTables& records;
    JoinedColumn sample, type, x, y, condition, section, stratum, fields;
    Conditions conditions;
    std::vector<bool> is_compared;
    std::vector<std::uint32_t> condition_of;
    std::vector<std::uint32_t> stratum_of;
};

/// Returns the cells that stay.
Cells leave_out(const Facts& facts, std::vector<LeftOutCells>& left_out) {
    Cells kept;
    std::vector<bool> sample_kept(facts.sample.n_levels());
    const JoinedColumn input = facts.records.input();
    std::vector<bool> input_kept(input.n_levels());
    std::map<std::tuple<LeftOutReason, std::uint32_t, std::uint32_t, std::uint32_t>, std::size_t> groups;
    for (std::uint32_t record = 0; record < facts.records.size; ++record) {
        const std::uint32_t s = facts.sample.code(record);
        if (const auto reason = facts.reason(record)) {
            const bool known = s != missing && facts.condition_of[s] != missing;
            // Cells of no known sample go by their input, if there are several.
            ++groups[{*reason, s, s == missing && input.n_levels() > 1 ? input.code(record) : missing,
                      known ? facts.condition_of[s] : facts.condition.code(record)}];
        } else {
            kept.push_back(record);
            sample_kept[s] = true;
            input_kept[input.code(record)] = true;
        }
    }
    for (const auto& [key, n_cells] : groups) {
        const auto [reason, s, i, condition] = key;
        left_out.push_back({reason, s != missing ? facts.sample.level(s) : input.level(i),
                            facts.condition.level(condition), n_cells,
                            s != missing ? !sample_kept[s] : i != missing && !input_kept[i]});
    }
    std::ranges::sort(left_out, {}, [](const LeftOutCells& group) {
        return std::tie(group.reason, group.sample, group.condition);
    });
    return kept;
}

/// Numbers what is new by appending its name, so that the order of a table's rows has no effect on a fit.
template <class Key, class Name>
std::uint32_t number_of(std::map<Key, std::uint32_t>& numbers, Key key, std::vector<std::string>& names,
                        const Name& name) {
    const auto [entry, is_new] = numbers.try_emplace(key, names.size());
    if (is_new) names.push_back(name());
    return entry->second;
}

/// Its input, its label and its group of fields of view, as far as the cohort has several of them.
std::string section_name(const Facts& facts, std::uint32_t record) {
    std::vector<std::string> parts;
    for (const JoinedColumn field : {facts.records.input(), facts.section, facts.fields}) {
        std::string part = field.level(field.code(record));
        const bool tells = field.n_levels() > 1 || field.column == facts.section.column;
        if (tells && !part.empty() && std::ranges::count(parts, part) == 0) parts.push_back(std::move(part));
    }
    return fmt::to_string(fmt::join(parts, ", "));
}

/// Returns the level of each of the cohort's samples.
std::vector<std::uint32_t> fill_cohort(const Facts& facts, const Cells& kept, CohortInput& input) {
    Cohort& cohort = input.cohort;
    const auto types = levels_in_use(facts.type, kept);
    check_limit(facts.type, types.size(), max_types, roles::cell_type);
    cohort.types = level_names(facts.type, types);
    std::vector<std::uint32_t> type_numbers(facts.type.n_levels());
    for (std::uint32_t i = 0; i < types.size(); ++i) type_numbers[types[i]] = i;
    for (const JoinedColumn field : {facts.section, facts.stratum}) levels_in_use(field, kept);

    std::vector<std::uint32_t> sample_numbers(facts.sample.n_levels(), missing);
    std::map<std::uint32_t, std::uint32_t> strata;
    std::map<std::array<std::uint32_t, 4>, std::uint32_t> sections;
    std::vector<std::uint32_t> sample_levels;
    cohort.cells.reserve(kept.size());
    for (const std::uint32_t record : kept) {
        const std::uint32_t s = facts.sample.code(record);
        if (sample_numbers[s] == missing) {
            sample_numbers[s] = static_cast<std::uint32_t>(cohort.samples.size());
            const std::uint32_t stratum = facts.stratum_of[s];
            cohort.samples.push_back(
                {facts.sample.level(s), false,
                 number_of(strata, stratum, input.strata, [&] { return facts.stratum.level(stratum); })});
            input.sections.emplace_back();
            sample_levels.push_back(s);
        }
        const std::uint32_t sample = sample_numbers[s];
        const std::array section{sample, facts.records.input().code(record), facts.section.code(record),
                                 facts.fields.code(record)};
        cohort.cells.push_back({facts.x.number(record), facts.y.number(record), sample,
                                type_numbers[facts.type.code(record)],
                                number_of(sections, section, input.sections[sample],
                                          [&] { return section_name(facts, record); })});
    }
    return sample_levels;
}

/// `conditions` holds the level of each of the cohort's samples.
void check_what_is_left(const Facts& facts, const std::vector<std::uint32_t>& conditions,
                        const CohortInput& input) {
    const Cohort& cohort = input.cohort;
    std::string left_out;
    for (const std::string& line : describe(input.left_out)) left_out += ' ' + line;
    std::vector<std::uint32_t> lost = facts.conditions.levels;
    std::erase_if(lost, [&](std::uint32_t level) { return std::ranges::count(conditions, level) > 0; });
    // A trend can do without some of its values.
    const std::size_t n_spare = facts.conditions.trend.empty() ? 0 : facts.conditions.levels.size() - 2;
    if (facts.condition && lost.size() > n_spare) {
        fail_column(
            facts.condition,
            fmt::format("has no usable cell of {}, which is to be compared. Fill in what is missing.{}",
                        excerpt(facts.condition.level(lost.front())), left_out));
    }
    if (cohort.types.size() < 2) {
        fail_column(facts.type, fmt::format("has only {}. A niche needs a second type.{}",
                                            listed(cohort.types), left_out));
    }
}

}  // namespace

std::vector<std::uint32_t> select_cells(const JoinedTables& records, const CohortReadOptions& options,
                                        CohortInput& input) {
    ColumnChoice choice(records, named_columns(options));
    const Facts facts(records, choice, options);
    Cells kept = leave_out(facts, input.left_out);
    const KeptSamples samples{facts.sample, fill_cohort(facts, kept, input), kept};
    std::vector<std::uint32_t> conditions(samples.levels.size());
    std::ranges::transform(samples.levels, conditions.begin(),
                           [&](std::uint32_t s) { return facts.condition_of[s]; });
    check_what_is_left(facts, conditions, input);
    assign_conditions(facts.condition, facts.conditions, conditions, input);
    std::vector<SampleColumn>& columns = input.cohort.sample_columns;
    for (const std::string& name : options.covariates) {
        columns.push_back(read_covariate(choice, name, samples));
        if (std::ranges::count(columns, columns.back().name, &SampleColumn::name) > 1)
            throw InputError(fmt::format("--covariates has {} twice. Name each once.", excerpt(name)));
    }
    if (options.has_samples)
        refuse_shared_patients(choice, samples, input.cohort, options.columns.stratum == no_column);
    if (options.columns.section != no_column) {
        refuse_overlapping_parts(choice, named_columns(options), input.cohort, kept);
        refuse_repeated_ids(records, input.cohort, kept);
    }
    input.columns = choice.chosen();
    input.columns.cell_id = records.id_column;
    input.unused_columns = choice.unused();
    return kept;
}

}  // namespace spide
