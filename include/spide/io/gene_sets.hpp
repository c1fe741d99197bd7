#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "spide/data/cohort.hpp"

namespace spide {

/// Eight times all of MSigDB's collections together.
inline constexpr std::size_t max_gene_sets = 280'000;

struct GeneSetInput {
    std::vector<GeneSet> sets;  ///< Those that have any of the genes, in the order of the file.
    std::string note;           ///< What was found and left out, as a sentence.
};

/// Reads a GMT file: on each line a set's name, a description and its genes, with tabs between them. A gene
/// is the one of `genes` with just that name, or else the only one that differs from it only in letter case
/// or by a full stop for a hyphen. Throws InputError.
[[nodiscard]] GeneSetInput read_gene_sets(const std::filesystem::path& path,
                                          std::span<const std::string> genes);

}  // namespace spide
