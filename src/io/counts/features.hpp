#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "io/counts/count_sink.hpp"
#include "spide/io/cohort_input.hpp"

namespace spide {

/// The rows of a file's matrix. The three lists are equally long; an id or a type may be empty.
struct Features {
    std::filesystem::path path;
    std::vector<std::string> names = {};
    std::vector<std::string> ids = {};
    std::vector<std::string> types = {};
};

/// The genes that all inputs have, in the order of the first.
struct CommonGenes {
    std::vector<std::string> names;                  ///< All different.
    std::vector<std::vector<std::uint32_t>> places;  ///< For each input: the Places of its features.
    std::vector<DroppedFeatures> dropped;
    std::vector<std::string> unshared;
    std::size_t n_renamed = 0;
};

/// Keeps the features that measure gene expression, and names them by their names or, `by_id`, their ids.
[[nodiscard]] CommonGenes select_genes(std::span<const Features> panels, bool by_id);

}  // namespace spide
