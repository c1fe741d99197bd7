#pragma once

#include <vector>

#include "io/cells/joined_tables.hpp"
#include "io/table/column_roles.hpp"

namespace spide {

/// Picks the column for each fact: the one that the options name, or else one with a usual name. Where
/// several have one, they must agree, unless one has the name of a cohort folder or replaces its namesake in
/// another table.
class ColumnChoice {
public:
    ColumnChoice(const JoinedTables& records, CohortColumns named)
        : records_(records), named_(std::move(named)) {}

    [[nodiscard]] bool has(const Role& role) const;
    /// Empty if there is none.
    [[nodiscard]] JoinedColumn optional(const Role& role);
    [[nodiscard]] JoinedColumn required(const Role& role);
    /// The readable columns that are called so, in the tables that could hold `role`.
    [[nodiscard]] std::vector<JoinedColumn> find(std::string_view name,
                                                 const Role& role = roles::section) const;
    [[nodiscard]] JoinedColumn covariate(const std::string& name) const;
    /// Every column of cells that was read as labels.
    [[nodiscard]] std::vector<JoinedColumn> labelled() const;

    [[nodiscard]] const CohortColumns& chosen() const { return chosen_; }
    /// Columns that differ from the chosen one, and could have been meant.
    [[nodiscard]] const std::vector<UnusedColumn>& unused() const { return unused_; }

private:
    struct Candidate;
    [[nodiscard]] std::vector<const JoinedTable*> tables(const Role& role) const;
    [[nodiscard]] std::vector<Candidate> candidates(const Role& role) const;
    [[nodiscard]] bool is_named_for_another(const Role& role, const MetadataColumn& column) const;
    [[nodiscard]] bool agree(const Role& role, JoinedColumn first, JoinedColumn second) const;
    [[noreturn]] void refuse_absent(const Role& role) const;
    [[noreturn]] void refuse_rivals(const Role& role, JoinedColumn first, JoinedColumn second) const;

    const JoinedTables& records_;
    CohortColumns named_;
    CohortColumns chosen_;
    std::vector<UnusedColumn> unused_;
};

}  // namespace spide
