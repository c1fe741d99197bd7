#pragma once

#include "report/study/results.hpp"

namespace spide::report {

/// Adds the ion images, ROIs, Venn diagrams and volcano plots of the first replicate of a scope of kind
/// `msi`, at its first design point that has one. `replicates` is Study::replicate_table.
void add_pictures(Section& section, const Scope& scope, const TableView& replicates);

}  // namespace spide::report
