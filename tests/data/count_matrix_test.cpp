#include "spide/data/count_matrix.hpp"

#include <gtest/gtest.h>

#include "support/simd_targets.hpp"

namespace spide {
namespace {

constexpr std::array boundary_counts{1U, 255U, 256U, 65'535U, 65'536U, 4'294'967'295U};

TEST(CountMatrix, WidensOnlyTheTileThatNeedsItAndClipsNothing) {
    CountMatrix counts(20, boundary_counts.size());

    for (std::size_t cell = 0; cell < counts.n_cells(); ++cell) counts.set(17, cell, boundary_counts[cell]);

    for (std::size_t cell = 0; cell < counts.n_cells(); ++cell)
        EXPECT_EQ(counts.at(17, cell), boundary_counts[cell]);
    EXPECT_TRUE(std::holds_alternative<std::vector<Lanes<std::uint8_t>>>(counts.tile(0)));
}

class CountWidths : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(CountWidths);

TEST_P(CountWidths, CellsKeepEveryCountAsTheirTileWidens) {
    constexpr std::array largest{255U, 256U, 65'535U, 65'536U, 4'000'000'000U, 7U};
    for (std::size_t first = 0; first < largest.size(); ++first) {
        CountMatrix counts(tile_width, largest.size());
        const auto cell_of = [&](std::size_t cell) {
            return make_lanes<std::uint32_t>(
                [&](std::size_t lane) { return lane == 11 ? largest[cell] : lane; });
        };

        for (std::size_t cell = first; cell < largest.size(); ++cell)
            counts.set_cells(0, cell, std::array{cell_of(cell)});

        for (std::size_t cell = first; cell < largest.size(); ++cell) {
            for (std::size_t gene = 0; gene < tile_width; ++gene)
                ASSERT_EQ(counts.at(gene, cell), cell_of(cell)[gene]);
        }
    }
}

TEST(CountMatrix, TotalsCellsWithoutOverflow) {
    for (const std::uint32_t count : boundary_counts) {
        CountMatrix counts(32, 3);
        const std::array cell{Lanes<std::uint32_t>::all(count)};

        counts.set_cells(0, 2, cell);
        counts.set_cells(1, 2, cell);

        EXPECT_EQ(counts.cell_totals(std::array{2U, 0U}), (std::vector{32.0 * count, 0.0}));
    }
}

TEST(CountMatrix, SelectsGenesAcrossTiles) {
    CountMatrix counts(40, 2);
    counts.set(39, 1, 70'000);
    counts.set(3, 0, 5);

    const CountMatrix selected = counts.select_genes(std::array<std::size_t, 2>{39, 3});

    EXPECT_EQ(selected.n_genes(), 2U);
    EXPECT_EQ((std::array{selected.at(0, 0), selected.at(0, 1), selected.at(1, 0), selected.at(1, 1)}),
              (std::array{0U, 70'000U, 5U, 0U}));
}

TEST(CountMatrix, SelectsRunsOfGenesInAnyOrderAndLeavesSpareLanesEmpty) {
    const std::vector<std::size_t> genes{13, 14, 15, 16, 17, 0,  1,  39, 5, 5,
                                         20, 21, 22, 23, 24, 25, 26, 27, 31};
    const auto count = [](std::size_t gene, std::size_t cell) {
        return static_cast<std::uint32_t>(1 + gene + 40 * cell);
    };
    for (const std::size_t n_cells : {0U, 1U, 2U, 5U}) {
        CountMatrix counts(40, n_cells);
        for (std::size_t i = 0; i < 40 * n_cells; ++i) counts.set(i % 40, i / 40, count(i % 40, i / 40));

        const CountMatrix selected = counts.select_genes(genes);

        for (std::size_t lane = 0; lane < 2 * tile_width; ++lane) {
            for (std::size_t cell = 0; cell < n_cells; ++cell)
                ASSERT_EQ(selected.at(lane, cell), lane < genes.size() ? count(genes[lane], cell) : 0);
        }
    }
}

TEST(CountMatrix, KeepsGenesInPlaceAsItWouldSelectThem) {
    CountMatrix counts(1000, 3);
    std::vector<std::size_t> genes;
    for (std::uint32_t gene = 0; gene < 1000; ++gene) {
        for (std::size_t cell = 0; cell < 3; ++cell)
            counts.set(gene, cell, gene % 97 == 0 ? 1000 + gene : gene % 251);
        if (gene < 100 || gene % 7 != 0) genes.push_back(gene);
    }
    const CountMatrix selected = counts.select_genes(genes);

    counts.keep_genes(genes);

    EXPECT_EQ(counts.n_genes(), genes.size());
    ASSERT_EQ(counts.n_tiles(), selected.n_tiles());
    for (std::size_t tile = 0; tile < counts.n_tiles(); ++tile)
        EXPECT_TRUE(counts.tile(tile) == selected.tile(tile));
}

}  // namespace
}  // namespace spide
