#include "io/cells/column_choice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

bool is_coordinate(const Role& role) {
    return &role == &roles::x || &role == &roles::y;
}

bool describes_samples(const Role& role) {
    return &role == &roles::condition || &role == &roles::stratum;
}

bool is_vendors(JoinedColumn field) {
    return field.column->name == vendor_x || field.column->name == vendor_y;
}

/// A column cannot be used if it could not be read, or if some of the inputs lack it.
void refuse_unusable(JoinedColumn field) {
    if (field.column->fault) std::rethrow_exception(field.column->fault);
    if (field.column->absent_from.empty()) return;
    throw InputError(
        fmt::format("{}: it has no column {}, which others have. Give all the same columns, or name another.",
                    field.column->absent_from.string(), excerpt(field.column->name)));
}

std::string file_of(JoinedColumn field) {
    return field.source->table.path.filename().string();
}

}  // namespace

struct ColumnChoice::Candidate {
    enum class Name : std::uint8_t { standard, respelled, other };

    JoinedColumn field;
    std::size_t table = 0;  ///< The lower, the more it counts.
    Name name = Name::standard;

    [[nodiscard]] bool beats(const Candidate& rival, const Role& role) const {
        // A table of types that was exported from elsewhere may bring pixels, or each field's own
        // coordinates.
        if (is_vendors(rival.field)) return false;
        if (table == rival.table && is_vendors(field)) return true;
        if (table < rival.table && folded(field.column->name) == folded(rival.field.column->name))
            return true;
        // To take the sections of one patient for patients would overstate all evidence.
        if (&role == &roles::sample && rival.name == Name::other) return false;
        return table <= rival.table && name < rival.name;
    }
};

std::vector<const JoinedTable*> ColumnChoice::tables(const Role& role) const {
    std::vector<const JoinedTable*> tables;
    for (const JoinedTable& table : records_.of_cells) tables.push_back(&table);
    if (records_.samples && describes_samples(role)) tables.insert(tables.begin(), &*records_.samples);
    if (records_.samples && &role == &roles::sample) tables.push_back(&*records_.samples);
    return tables;
}

std::vector<JoinedColumn> ColumnChoice::find(std::string_view name, const Role& role) const {
    std::vector<JoinedColumn> fields;
    for (const JoinedTable* table : tables(role)) {
        for (const MetadataColumn* column : table->table.find(name)) {
            if (!column->fault) fields.push_back({table, column});
        }
    }
    return fields;
}

JoinedColumn ColumnChoice::covariate(const std::string& name) const {
    std::vector<std::string> columns;
    for (const JoinedTable* table : tables(roles::condition)) {
        const auto found = table->table.find(name);
        if (found.size() > 1) {
            throw InputError(fmt::format("{}: two columns are called {}. Rename or remove one.",
                                         table->table.path.string(), excerpt(name)));
        }
        if (!found.empty()) refuse_unusable({table, found[0]});
        if (!found.empty()) return {table, found[0]};
        columns.push_back(table->table.describe_columns());
    }
    throw InputError(fmt::format("there is no column {} for --covariates. {}. Add it with --samples FILE.",
                                 excerpt(name), fmt::join(columns, "; ")));
}

std::vector<JoinedColumn> ColumnChoice::labelled() const {
    std::vector<JoinedColumn> fields;
    for (const JoinedTable* table : tables(roles::section)) {
        for (const MetadataColumn& column : table->table.columns) {
            if (!column.labels.codes.empty()) fields.push_back({table, &column});
        }
    }
    return fields;
}

bool ColumnChoice::is_named_for_another(const Role& role, const MetadataColumn& column) const {
    using namespace roles;
    return std::ranges::any_of(
        std::array{&cell_id, &sample, &section, &condition, &stratum, &cell_type}, [&](const Role* other) {
            return other != &role && folded(named_.*other->column) == folded(column.name);
        });
}

std::vector<ColumnChoice::Candidate> ColumnChoice::candidates(const Role& role) const {
    using enum Candidate::Name;
    const std::string& named = named_.*role.column;
    const auto searched = tables(role);
    std::vector<Candidate> found;
    for (std::size_t t = 0; t < searched.size(); ++t) {
        const MetadataTable& table = searched[t]->table;
        if (!named.empty()) {
            for (const MetadataColumn* column : table.find(named))
                found.push_back({{searched[t], column}, t, standard});
            continue;
        }
        for (std::size_t i = 0; i < role.usual_names.size(); ++i) {
            const std::string_view name = role.usual_names[i];
            // R calls a column of row numbers X, so neither coordinate counts alone.
            const Role& partner = &role == &roles::x ? roles::y : roles::x;
            if (is_coordinate(role) && table.find(partner.usual_names[i]).empty()) continue;
            for (const MetadataColumn* column : table.find(name)) {
                if (is_named_for_another(role, *column)) continue;
                const bool is_first = i == 0 || name.starts_with("obsm/spatial");
                found.push_back({{searched[t], column},
                                 t,
                                 !is_first              ? other
                                 : column->name == name ? standard
                                                        : respelled});
            }
        }
    }
    return found;
}

/// Labels agree if they group the cells alike, and numbers if they are equal in single precision.
bool ColumnChoice::agree(const Role& role, JoinedColumn first, JoinedColumn second) const {
    if (first.column->fault || second.column->fault) return false;
    std::vector<std::uint32_t> forth(first.n_levels(), LabelList::missing);
    std::vector<std::uint32_t> back(second.n_levels(), LabelList::missing);
    for (std::size_t cell = 0; cell < records_.n_cells(); ++cell) {
        if (is_coordinate(role)) {
            if (std::abs(first.number(cell) - second.number(cell)) > 1e-6 * std::abs(first.number(cell)))
                return false;
            continue;
        }
        const std::uint32_t a = first.code(cell);
        const std::uint32_t b = second.code(cell);
        if (a == LabelList::missing || b == LabelList::missing) continue;
        if (forth[a] == LabelList::missing && back[b] == LabelList::missing)
            std::tie(forth[a], back[b]) = std::pair{b, a};
        if (forth[a] != b) return false;
    }
    return true;
}

bool ColumnChoice::has(const Role& role) const {
    return !candidates(role).empty();
}

JoinedColumn ColumnChoice::optional(const Role& role) {
    if (named_.*role.column == no_column) return {};
    const auto all = candidates(role);
    // Each of several inputs is a section anyway, so --section-column may name the key of --samples.
    if (all.empty() && &role == &roles::section && records_.inputs.size() > 1 && !named_.section.empty() &&
        !find(named_.section, roles::condition).empty())
        return {};
    if (all.empty() && !(named_.*role.column).empty()) refuse_absent(role);
    JoinedColumn choice;
    for (const Candidate& candidate : all) {
        if (std::ranges::any_of(all, [&](const Candidate& rival) { return rival.beats(candidate, role); }))
            continue;
        if (choice && !agree(role, choice, candidate.field)) refuse_rivals(role, choice, candidate.field);
        if (!choice) choice = candidate.field;
    }
    if (!choice) return {};
    refuse_unusable(choice);
    chosen_.*role.column = choice.column->name;
    for (const Candidate& candidate : all) {
        // Conditions that group the samples alike may still be swapped.
        if (candidate.field.column != choice.column &&
            (describes_samples(role) || !agree(role, choice, candidate.field)))
            unused_.push_back(
                {candidate.field.column->name, file_of(candidate.field), std::string(role.option)});
    }
    return choice;
}

JoinedColumn ColumnChoice::required(const Role& role) {
    const JoinedColumn field = optional(role);
    if (!field) refuse_absent(role);
    return field;
}

void ColumnChoice::refuse_absent(const Role& role) const {
    const std::string& named = named_.*role.column;
    std::vector<std::string> columns;
    for (const JoinedTable* table : tables(role)) columns.push_back(table->table.describe_columns());
    throw InputError(fmt::format(
        "there is no column {}. {}. Name the column of {} with {}, or add it with {} FILE.",
        named.empty() ? fmt::format("{} or the like", excerpt(role.usual_names.front())) : excerpt(named),
        fmt::join(columns, "; "), role.what, role.option, describes_samples(role) ? "--samples" : "--cells"));
}

void ColumnChoice::refuse_rivals(const Role& role, JoinedColumn first, JoinedColumn second) const {
    const auto describe = [&](JoinedColumn field) {
        return fmt::format("{} in {}{}", excerpt(field.column->name), field.source->table.path.string(),
                           is_coordinate(role) ? "" : fmt::format(" ({} levels)", field.n_levels()));
    };
    std::string remedy = fmt::format("Name one with {}", role.option);
    if (is_coordinate(role)) remedy = "Name them with --x-column and --y-column, or with --obsm";
    if (&role == &roles::sample) remedy += ": the patients. Give their sections to --section-column";
    if (first.column->name == second.column->name) remedy = "Rename or remove one";
    throw InputError(fmt::format("the {} could be {} or {}, which differ. {}.", role.what, describe(first),
                                 describe(second), remedy));
}

}  // namespace spide
