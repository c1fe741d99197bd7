#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <vector>

#include "spide/data/count_matrix.hpp"

namespace spide {

inline constexpr std::uint32_t max_count = std::numeric_limits<std::uint32_t>::max();

/// Some of a matrix's features or cells.
struct Subset {
    std::size_t n_all = 0;
    std::vector<std::uint32_t> kept = {};  ///< Ascending.

    [[nodiscard]] static Subset all(std::size_t n);
};

/// Gathers the entries of a file's matrix, in any order, into a CountMatrix of the selected part.
class CountSink {
public:
    /// Throws InputError, naming `path`, if the counts cannot fit the memory that this process may use.
    CountSink(const std::filesystem::path& path, const Subset& features, const Subset& cells);

    /// Adds to the entry, and returns what it held. If the sum exceeds max_count, the caller must give up.
    std::uint32_t add(std::size_t feature, std::size_t cell, std::uint32_t count) {
        const std::uint32_t gene = genes_[feature];
        const std::uint32_t column = columns_[cell];
        if (gene == dropped || column == dropped) return 0;
        const auto* narrow = std::get_if<0>(&counts_.tile(gene / tile_width));
        const std::uint32_t held = narrow ? (*narrow)[column][gene % tile_width] : counts_.at(gene, column);
        counts_.set(gene, column, held + count);
        return held;
    }

    [[nodiscard]] CountMatrix finish() && { return std::move(counts_); }

private:
    static constexpr std::uint32_t dropped = std::numeric_limits<std::uint32_t>::max();
    static std::vector<std::uint32_t> new_numbers(const Subset& selection);

    std::vector<std::uint32_t> genes_;
    std::vector<std::uint32_t> columns_;
    CountMatrix counts_;
};

/// Whether the value is a whole number from `lowest` to `highest`, which are at most 2^53.
[[nodiscard]] inline bool is_whole(double value, double lowest, double highest) {
    return value >= lowest && value <= highest &&
           value == static_cast<double>(static_cast<std::int64_t>(value));
}

}  // namespace spide
