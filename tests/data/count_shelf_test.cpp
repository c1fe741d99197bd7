#include "spide/data/count_shelf.hpp"

#include <algorithm>
#include <system_error>

#include "spide/numerics/random.hpp"
#include "support/scratch_folder.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

constexpr std::size_t n_genes = 77;

/// Of three samples and four types, one of them without cells. Counts come in every width, and at the borders
/// of the shelf's byte.
Cohort random_cohort(std::size_t n_cells, Stream& stream) {
    Cohort cohort{CountMatrix(n_genes, n_cells),
                  std::vector<std::string>(n_genes),
                  {},
                  std::vector<Sample>(3),
                  {"A", "B", "C", "D"}};
    constexpr std::array<std::uint32_t, 5> large{254, 255, 256, 70'000, 4'000'000'000};
    for (std::size_t cell = 0; cell < n_cells; ++cell) {
        cohort.cells.push_back({0, 0, stream.bits() % 3, stream.bits() % 3});
        for (std::size_t gene = 0; gene < n_genes && cell % 9 != 0; ++gene) {
            if (stream.uniform() < 0.7) continue;
            cohort.counts.set(
                gene, cell,
                gene % 40 == 7 ? large.at(stream.below(gene < 40 ? 3 : 5)) : 1 + stream.bits() % 3);
        }
    }
    return cohort;
}

/// Whether the cohort's sparse counts and its summary are those of `dense`, by plain loops.
void expect_counts_of(const Cohort& cohort, const CountMatrix& dense) {
    CountSummary expected(cohort);
    for (std::vector<std::uint32_t>& cells : cells_by_type(cohort)) {
        // Only some of a type, and out of order.
        const std::vector<std::uint32_t> some(cells.rbegin(), cells.rbegin() + std::ssize(cells) * 2 / 3);
        SparseCounts plain;
        for (const std::uint32_t cell : some) {
            for (std::uint32_t gene = 0; gene < n_genes; ++gene) {
                if (dense.at(gene, cell) == 0) continue;
                plain.genes.push_back(gene);
                plain.counts.push_back(dense.at(gene, cell));
            }
            plain.starts.push_back(plain.genes.size());
        }
        const SparseCounts found = sparse_counts(cohort, some);
        EXPECT_EQ(std::tie(found.starts, found.genes, found.counts),
                  std::tie(plain.starts, plain.genes, plain.counts));
    }
    for (std::size_t i = 0; i < n_genes * cohort.cells.size(); ++i) {
        const std::size_t gene = i % n_genes;
        const Cell& cell = cohort.cells[i / n_genes];
        const std::uint32_t count = dense.at(gene, i / n_genes);
        expected.totals[cell.type][gene] += count;
        expected.detections[cell.type][gene] += count > 0;
        expected.is_seen[cell.sample][gene] |= count > 0;
        expected.depths[cell.sample][cell.type] += count;
    }
    const CountSummary found = summarise_counts(cohort);
    EXPECT_EQ(std::tie(found.totals, found.detections, found.is_seen, found.depths),
              std::tie(expected.totals, expected.detections, expected.is_seen, expected.depths));
}

Cohort with_shelf(Cohort cohort, std::shared_ptr<const CountShelf> shelf) {
    cohort.counts = CountMatrix(n_genes, 0);
    cohort.shelf = std::move(shelf);
    return cohort;
}

class Shelf : public test::EachTarget {
protected:
    test::ScratchFolder folder;
    Stream stream{{5}, Purpose::counts};
};
SPIDE_TEST_EACH_TARGET(Shelf);

TEST_P(Shelf, GivesWhatTheMatrixDoesInOneBlockOrSeveral) {
    for (const std::size_t n_cells : {1U, 40U, 5000U}) {
        const Cohort cohort = random_cohort(n_cells, stream);

        const Cohort shelved = with_shelf(cohort, shelve_counts(cohort, folder / "counts"));

        expect_counts_of(cohort, cohort.counts);
        expect_counts_of(shelved, cohort.counts);
        expect_counts_of(cohort, unshelved_counts(shelved));
    }
}

TEST_P(Shelf, TakesEntriesInAnyOrderAndAddsUpRepeatedOnes) {
    const Cohort cohort = random_cohort(2000, stream);
    std::vector<std::array<std::uint32_t, 3>> entries;
    std::size_t n_split = 0;
    for (std::uint32_t i = 0; i < n_genes * 2000; ++i) {
        const auto gene = static_cast<std::uint32_t>(i % n_genes);
        const auto cell = static_cast<std::uint32_t>(i / n_genes);
        const std::uint32_t count = cohort.counts.at(gene, cell);
        entries.insert(entries.end(), {{gene, cell, count / 2}, {gene, cell, count - count / 2}});
        n_split += count > 1;
    }
    for (std::size_t i = 1; i < entries.size(); ++i) std::swap(entries[i], entries[stream.below(i + 1)]);

    ShelfWriter writer(cohort, folder / "counts");
    for (const auto& [gene, cell, count] : entries) writer.add(gene, cell, count);
    std::size_t n_repeats = 0;
    const auto shelf = std::move(writer).finish([&](std::size_t gene, std::size_t cell, std::uint64_t sum) {
        n_repeats += sum == cohort.counts.at(gene, cell);
    });

    EXPECT_EQ(n_repeats, n_split);
    expect_counts_of(with_shelf(cohort, shelf), cohort.counts);
}

TEST_P(Shelf, APartLacksItsOtherCellsAndItsMutedGenes) {
    const Cohort whole = random_cohort(600, stream);
    const std::vector<std::size_t> muted{0, 7, 76};
    std::vector<std::uint32_t> cells = every_cell(whole);
    std::erase_if(cells, [&](std::uint32_t cell) { return whole.cells[cell].sample == 1; });
    Cohort part{CountMatrix(n_genes, cells.size()), whole.genes, {}, whole.samples, whole.types};
    for (const std::uint32_t cell : cells) {
        for (std::size_t gene = 0; gene < n_genes; ++gene) {
            if (std::ranges::count(muted, gene) == 0)
                part.counts.set(gene, part.cells.size(), whole.counts.at(gene, cell));
        }
        part.cells.push_back(whole.cells[cell]);
    }

    const auto shelf = part_of_shelf(*shelve_counts(whole, folder / "counts"), part, cells, muted);

    expect_counts_of(with_shelf(part, shelf), part.counts);
}

TEST_P(Shelf, AFileThatCannotBeWrittenOrIsCutShortIsAnError) {
    const Cohort cohort = random_cohort(100, stream);
    const Cohort shelved = with_shelf(cohort, shelve_counts(cohort, folder / "counts"));

    std::filesystem::resize_file(folder / "counts", 100);

    EXPECT_THROW(std::ignore = unshelved_counts(shelved), std::system_error);
    EXPECT_THROW(std::ignore = shelve_counts(cohort, folder / "missing/counts"), std::system_error);
    EXPECT_THROW(std::ignore = shelve_counts(cohort, "/dev/full"), std::system_error);
}

}  // namespace
}  // namespace spide
