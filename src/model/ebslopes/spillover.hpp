#pragma once

#include <vector>

#include "spide/data/cohort.hpp"

namespace spide {

/// Genes × types, gene after gene: whether some other type expresses the gene so much more highly that leaked
/// transcripts could explain a call in this one.
[[nodiscard]] std::vector<bool> foreign_genes(const Cohort& cohort);

}  // namespace spide
