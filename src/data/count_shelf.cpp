#include "spide/data/count_shelf.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

namespace spide {
namespace {

/// 64 KiB: every type's buffer stays in the cache.
constexpr std::size_t block_words = std::size_t{1} << 14U;
/// A change of cell and a large count.
constexpr std::size_t longest_entry = 4;
constexpr std::uint32_t no_row = std::numeric_limits<std::uint32_t>::max();

[[noreturn]] void fail_shelf(std::string_view verb, const std::filesystem::path& file) {
    throw std::system_error(errno, std::generic_category(), std::string{verb} + file.string());
}

std::streamsize bytes_of(std::size_t n_words) {
    return static_cast<std::streamsize>(n_words * sizeof(std::uint32_t));
}

/// Each row's entries go to `ends[row]` and on.
void unpack_block(std::span<const std::uint32_t> words, std::span<const std::uint32_t> rows,
                  std::span<std::uint64_t> ends, SparseCounts& sparse) {
    const std::uint32_t* const last = words.data() + words.size();
    for (const std::uint32_t* word = words.data(); word != last;) {
        const std::uint32_t row = rows[word[1]];
        word += 2;
        if (row == no_row) {
            while (word != last && *word != 0) word += (*word & 0xFFU) == ShelfWriter::large ? 2 : 1;
            continue;
        }
        std::uint32_t* gene = sparse.genes.data() + ends[row];
        std::uint32_t* count = sparse.counts.data() + ends[row];
        for (; word != last && *word != 0; ++word) {
            *gene++ = *word >> 8U;
            const std::uint32_t small = *word & 0xFFU;
            *count++ = small == ShelfWriter::large ? *++word : small;
        }
        ends[row] = static_cast<std::uint64_t>(gene - sparse.genes.data());
    }
}

bool ascends(std::span<const std::uint32_t> genes) {
    int n_falls = 0;
#pragma omp simd reduction(+ : n_falls)
    for (std::size_t i = 1; i < genes.size(); ++i) n_falls += genes[i] <= genes[i - 1];
    return n_falls == 0;
}

/// Sorts each row by gene, adds up repeated entries, and drops the muted genes.
void tidy_rows(const CountShelf& shelf, std::span<const std::uint32_t> cells, const RepeatListener& on_repeat,
               SparseCounts& sparse) {
    auto& [starts, genes, counts] = sparse;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> entries;
    for (std::size_t row = 0, begin = 0; row < cells.size(); ++row) {
        const std::size_t end = starts[row + 1];
        std::size_t next = starts[row];
        if (next == begin && shelf.is_muted.empty() && ascends({genes.data() + begin, end - begin})) {
            begin = end;
            continue;
        }
        entries.clear();
        for (; begin < end; ++begin) {
            if (shelf.is_muted.empty() || shelf.is_muted[genes[begin]] == 0)
                entries.emplace_back(genes[begin], counts[begin]);
        }
        if (!std::ranges::is_sorted(entries)) std::ranges::sort(entries);
        for (const auto& [gene, count] : entries) {
            if (next > starts[row] && genes[next - 1] == gene) {
                if (on_repeat) on_repeat(gene, cells[row], std::uint64_t{counts[next - 1]} + count);
                counts[next - 1] += count;
            } else {
                genes[next] = gene;
                counts[next++] = count;
            }
        }
        starts[row + 1] = next;
    }
    genes.resize(starts.back());
    counts.resize(starts.back());
}

SparseCounts read_cells(const CountShelf& shelf, const Cohort& cohort, std::span<const std::uint32_t> cells,
                        const RepeatListener& on_repeat) {
    SparseCounts sparse;
    std::vector<std::uint32_t> rows(shelf.n_entries.size(), no_row);
    std::vector<bool> is_wanted(cohort.types.size());
    for (std::uint32_t row = 0; const std::uint32_t cell : cells) {
        rows[shelf.places[cell]] = row++;
        sparse.starts.push_back(sparse.starts.back() + shelf.n_entries[shelf.places[cell]]);
        is_wanted[cohort.cells[cell].type] = true;
    }
    sparse.genes.resize(sparse.starts.back());
    sparse.counts.resize(sparse.starts.back());

    std::vector<std::uint64_t> ends = sparse.starts;
    std::ifstream file(shelf.file, std::ios::binary);
    std::vector<std::uint32_t> words;
    for (const CountShelf::Block& block : shelf.blocks) {
        if (!is_wanted[block.type]) continue;
        words.resize(block.n_words);
        file.seekg(static_cast<std::streamoff>(block.offset));
        errno = ENODATA;  // A file that was cut short sets none.
        if (!file.read(reinterpret_cast<char*>(words.data()), bytes_of(words.size())))
            fail_shelf("cannot read ", shelf.file);
        unpack_block(words, rows, ends, sparse);
    }
    tidy_rows(shelf, cells, on_repeat, sparse);
    return sparse;
}

std::shared_ptr<const CountShelf> with_summary(CountShelf shelf, const Cohort& cohort,
                                               const RepeatListener& on_repeat) {
    shelf.summary = CountSummary(cohort);
    for (const std::vector<std::uint32_t>& cells : cells_by_type(cohort))
        shelf.summary.add(cohort, cells, read_cells(shelf, cohort, cells, on_repeat));
    return std::make_shared<const CountShelf>(std::move(shelf));
}

}  // namespace

ShelfWriter::ShelfWriter(const Cohort& cohort, std::filesystem::path file)
    : cohort_(&cohort),
      file_(file, std::ios::binary),
      buffers_(cohort.types.size(), {std::vector<std::uint32_t>(block_words + longest_entry)}) {
    if (!file_) fail_shelf("cannot create ", file);
    shelf_.file = std::move(file);
    shelf_.n_entries.resize(cohort.cells.size());
    shelf_.places = every_cell(cohort);
}

void ShelfWriter::leave_cell() {
    if (next_ == nullptr) return;
    Buffer& buffer = buffers_[cohort_->cells[cell_].type];
    buffer.size = static_cast<std::size_t>(next_ - buffer.words.data());
    shelf_.n_entries[cell_] += static_cast<std::uint32_t>(std::exchange(n_added_, 0));
}

void ShelfWriter::turn_to(std::uint32_t cell) {
    leave_cell();
    const std::uint32_t type = cohort_->cells[cell].type;
    Buffer& buffer = buffers_[type];
    if (buffer.size >= block_words) flush(type);
    cell_ = cell;
    next_ = &buffer.words[buffer.size];
    end_ = &buffer.words[block_words];
    *next_++ = 0;
    *next_++ = cell;
}

void ShelfWriter::flush(std::uint32_t type) {
    Buffer& buffer = buffers_[type];
    shelf_.blocks.push_back(
        {static_cast<std::uint64_t>(file_.tellp()), static_cast<std::uint32_t>(buffer.size), type});
    file_.write(reinterpret_cast<const char*>(buffer.words.data()), bytes_of(std::exchange(buffer.size, 0)));
    if (!file_) fail_shelf("cannot write ", shelf_.file);
}

std::shared_ptr<const CountShelf> ShelfWriter::finish(const RepeatListener& on_repeat) && {
    leave_cell();
    for (std::uint32_t type = 0; type < buffers_.size(); ++type) flush(type);
    file_.close();
    if (!file_) fail_shelf("cannot write ", shelf_.file);
    return with_summary(std::move(shelf_), *cohort_, on_repeat);
}

SparseCounts read_shelf(const Cohort& cohort, std::span<const std::uint32_t> cells) {
    return read_cells(*cohort.shelf, cohort, cells, {});
}

std::shared_ptr<const CountShelf> shelve_counts(const Cohort& cohort, std::filesystem::path file) {
    ShelfWriter writer(cohort, std::move(file));
    const std::vector<std::uint32_t> cells = every_cell(cohort);
    const std::size_t run = cells_in_run(cohort.counts);
    for (std::size_t first = 0; first < cells.size(); first += run) {
        const auto own = std::span{cells}.subspan(first, std::min(run, cells.size() - first));
        const SparseCounts sparse = sparse_counts(cohort.counts, own);
        for (std::size_t row = 0; row < own.size(); ++row) {
            for (std::size_t i = sparse.starts[row]; i < sparse.starts[row + 1]; ++i)
                writer.add(sparse.genes[i], own[row], sparse.counts[i]);
        }
    }
    return std::move(writer).finish();
}

CountMatrix unshelved_counts(const Cohort& cohort) {
    CountMatrix counts(cohort.counts.n_genes(), cohort.cells.size());
    for (const std::vector<std::uint32_t>& cells : cells_by_type(cohort)) {
        const SparseCounts sparse = read_shelf(cohort, cells);
        for (std::size_t row = 0; row < cells.size(); ++row) {
            for (std::size_t i = sparse.starts[row]; i < sparse.starts[row + 1]; ++i)
                counts.set(sparse.genes[i], cells[row], sparse.counts[i]);
        }
    }
    return counts;
}

std::shared_ptr<const CountShelf> part_of_shelf(CountShelf shelf, const Cohort& part,
                                                std::span<const std::uint32_t> cells,
                                                std::span<const std::size_t> muted_genes) {
    std::vector<std::uint32_t> places(cells.size());
    std::ranges::transform(cells, places.begin(), [&](std::uint32_t cell) { return shelf.places[cell]; });
    shelf.places = std::move(places);
    if (!muted_genes.empty()) shelf.is_muted.resize(part.counts.n_genes());
    for (const std::size_t gene : muted_genes) shelf.is_muted[gene] = 1;
    return with_summary(std::move(shelf), part, {});
}

}  // namespace spide
