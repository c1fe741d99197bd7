#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "spide/data/count_shelf.hpp"

namespace spide {

inline constexpr std::uint32_t max_count = std::numeric_limits<std::uint32_t>::max();

/// For each feature or cell of a file, its place in the cohort, or no_place.
using Places = std::span<const std::uint32_t>;
inline constexpr std::uint32_t no_place = std::numeric_limits<std::uint32_t>::max();

/// Gathers the entries of a file's matrix, in any order, into its part of a cohort's counts.
class CountSink {
public:
    CountSink(CountMatrix& counts, Places features, Places cells)
        : genes_(features), columns_(cells), counts_(&counts) {}
    CountSink(ShelfWriter& shelf, Places features, Places cells)
        : genes_(features), columns_(cells), shelf_(&shelf) {}

    /// Adds to the entry, and returns what it held. If the sum exceeds max_count, the caller must give up.
    /// A shelf always answers 0, and finds repeated entries at its end.
    std::uint32_t add(std::size_t feature, std::size_t cell, std::uint32_t count) {
        const std::uint32_t gene = genes_[feature];
        const std::uint32_t column = columns_[cell];
        if (gene == no_place || column == no_place) return 0;
        if (shelf_ != nullptr) {
            shelf_->add(gene, column, count);
            return 0;
        }
        const auto* narrow = std::get_if<0>(&counts_->tile(gene / tile_width));
        const std::uint32_t held = narrow ? (*narrow)[column][gene % tile_width] : counts_->at(gene, column);
        counts_->set(gene, column, held + count);
        return held;
    }

    /// For a format in which two entries for one gene and cell are a fault.
    void forbid_repeats() { allows_repeats_ = false; }
    [[nodiscard]] bool allows_repeats() const { return allows_repeats_; }

private:
    Places genes_;
    Places columns_;
    CountMatrix* counts_ = nullptr;
    ShelfWriter* shelf_ = nullptr;
    bool allows_repeats_ = true;
};

/// Whether the value is a whole number from `lowest` to `highest`, which are at most 2^53.
[[nodiscard]] inline bool is_whole(double value, double lowest, double highest) {
    return value >= lowest && value <= highest &&
           value == static_cast<double>(static_cast<std::int64_t>(value));
}

}  // namespace spide
