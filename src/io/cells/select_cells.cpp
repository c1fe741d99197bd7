#include "io/cells/select_cells.hpp"

#include <fmt/format.h>

#include <algorithm>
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
    fail_column(field,
                fmt::format("has {} different values, and there may be {} {}. Merge some, or name another "
                            "column with {}.",
                            n_levels, limit, role.what, role.option));
}

/// The chosen columns, and what they say of each sample.
struct Facts {
    Facts(const JoinedTables& all, ColumnChoice& choice, const CohortReadOptions& options)
        : records(all),
          sample(options.has_samples ? choice.required(roles::sample) : choice.optional(roles::sample)),
          type(choice.required(roles::cell_type)),
          x(choice.required(roles::x)),
          y(choice.required(roles::y)),
          condition(reads_conditions(options) ? choice.required(roles::condition) : JoinedColumn{}),
          section(choice.optional(roles::section)),
          stratum(choice.optional(roles::stratum)) {
        Cells cells;
        for (std::uint32_t cell = 0; cell < records.n_cells; ++cell) {
            if (!reason_before_sample(cell)) cells.push_back(cell);
        }
        if (cells.empty() && sample)
            fail_column(sample, "names no sample. Fill it in, or name another with --sample-column.");
        check_limit(sample, levels_in_use(sample, cells).size(), max_samples, roles::sample);
        conditions = choose_conditions(condition, cells, options);
        condition_of = per_sample(sample, condition, cells,
                                  "name other columns with --sample-column or --condition-column. If "
                                  "patients give both conditions, as "
                                  "before and after a treatment, name each biopsy with --sample-column and "
                                  "its patient with --strata-column.");
        stratum_of =
            per_sample(sample, stratum, cells, "name other columns with --sample-column or --strata-column.");
        for (const std::uint32_t level : condition_of)
            is_compared.push_back(conditions.place_of(level) < conditions.levels.size());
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
        if (!is_compared[s]) return other_condition;
        if (stratum_of[s] == missing) return no_stratum;
        if (section.code(record) == missing) return no_section;
        if (type.code(record) == missing) return no_type;
        if (!std::isfinite(x.number(record)) || !std::isfinite(y.number(record))) return no_coordinates;
        return std::nullopt;
    }

    const JoinedTables& records;
    JoinedColumn sample, type, x, y, condition, section, stratum;
    Conditions conditions;
    std::vector<bool> is_compared;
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
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> sections;
    std::vector<std::uint32_t> sample_levels;
    cohort.cells.reserve(kept.size());
    for (const std::uint32_t record : kept) {
        const std::uint32_t s = facts.sample.code(record);
        if (sample_numbers[s] == missing) {
            sample_numbers[s] = static_cast<std::uint32_t>(cohort.samples.size());
            const std::uint32_t stratum = facts.stratum_of[s];
            cohort.samples.push_back({facts.sample.level(s), false,
                                      number_of(strata, stratum, input.strata, facts.stratum, stratum)});
            input.sections.emplace_back();
            sample_levels.push_back(s);
        }
        const std::uint32_t sample = sample_numbers[s];
        const std::uint32_t section = facts.section.code(record);
        cohort.cells.push_back(
            {facts.x.number(record), facts.y.number(record), sample, type_numbers[facts.type.code(record)],
             number_of(sections, {sample, section}, input.sections[sample], facts.section, section)});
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

Subset select_cells(const JoinedTables& records, const CohortReadOptions& options, CohortInput& input) {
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
    if (options.columns.section.empty()) refuse_overlapping_parts(choice, input.cohort, kept);
    input.columns = choice.chosen();
    input.columns.cell_id = records.id_column;
    input.unused_columns = choice.unused();
    return {records.n_cells, std::move(kept)};
}

}  // namespace spide
