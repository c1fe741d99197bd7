#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "spide/data/count_summary.hpp"

/// Counts on a scratch file, by cell type, so that a process holds only those of the type that it works on.
///
/// The file is blocks of 32-bit words, each of one type. A word holds a gene in its upper three bytes and a
/// count in the lowest. Where that byte is `ShelfWriter::large` the next word has the count, and where it is
/// 0 the next word names the cell of the entries that follow.
namespace spide {

struct CountShelf {
    struct Block {
        std::uint64_t offset = 0;  ///< In bytes.
        std::uint32_t n_words = 0;
        std::uint32_t type = 0;
    };

    std::filesystem::path file;  ///< Whoever named it removes it.
    std::vector<Block> blocks;
    std::vector<std::uint32_t> n_entries;  ///< Of each cell on the file.
    std::vector<std::uint32_t> places;     ///< Of each of the cohort's cells among those.
    std::vector<std::uint8_t> is_muted;    ///< 1 for each gene that reads as 0; empty if none does.
    CountSummary summary;
};

/// Hears of a gene and a cell that have two entries, and gets their sum.
using RepeatListener = std::function<void(std::size_t gene, std::size_t cell, std::uint64_t sum)>;

/// Takes entries in any order. Failures to write are std::system_error.
class ShelfWriter {
public:
    static constexpr std::size_t max_genes = std::size_t{1} << 24U;
    static constexpr std::uint32_t large = 255;

    /// The cohort must have all but its counts, and outlive the writer.
    ShelfWriter(const Cohort& cohort, std::filesystem::path file);

    void add(std::uint32_t gene, std::uint32_t cell, std::uint32_t count) {
        if (count == 0) return;
        if (cell != cell_ || next_ >= end_) turn_to(cell);
        ++n_added_;
        *next_++ = gene << 8U | std::min(count, large);
        if (count >= large) *next_++ = count;
    }

    /// Entries for the same gene and cell add up, unless the listener throws, as it must on an overflow.
    [[nodiscard]] std::shared_ptr<const CountShelf> finish(const RepeatListener& on_repeat = {}) &&;

private:
    struct Buffer {
        std::vector<std::uint32_t> words;
        std::size_t size = 0;
    };

    void leave_cell();
    void turn_to(std::uint32_t cell);
    void flush(std::uint32_t type);

    const Cohort* cohort_;
    CountShelf shelf_;
    std::ofstream file_;
    std::vector<Buffer> buffers_;  ///< For each type.
    std::uint32_t cell_ = std::numeric_limits<std::uint32_t>::max();
    std::uint32_t* next_ = nullptr;
    std::uint32_t* end_ = nullptr;
    std::size_t n_added_ = 0;  ///< Since the last turn.
};

/// As sparse_counts, for a cohort that has a shelf.
[[nodiscard]] SparseCounts read_shelf(const Cohort& cohort, std::span<const std::uint32_t> cells);

/// A shelf of the counts that the cohort has in memory.
[[nodiscard]] std::shared_ptr<const CountShelf> shelve_counts(const Cohort& cohort,
                                                              std::filesystem::path file);

/// All that is on the cohort's shelf, in memory.
[[nodiscard]] CountMatrix unshelved_counts(const Cohort& cohort);

/// The shelf of `part`, which has the given cells of the shelf's own cohort, and no counts of `muted_genes`.
/// Both use one file.
[[nodiscard]] std::shared_ptr<const CountShelf> part_of_shelf(CountShelf shelf, const Cohort& part,
                                                              std::span<const std::uint32_t> cells,
                                                              std::span<const std::size_t> muted_genes);

}  // namespace spide
