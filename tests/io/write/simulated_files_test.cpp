#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "io/cohorts.hpp"
#include "spide/io/cohort_folder.hpp"
#include "spide/io/h5ad.hpp"
#include "spide/simulate/cohort.hpp"
#include "spide/simulate/true_effects.hpp"
#include "support/reference_case.hpp"
#include "support/scratch_folder.hpp"

namespace spide {
namespace {

CohortParameters small() {
    return {.n_samples = 6,
            .n_per = 30,
            .n_genes = 20,
            .n_markers = 3,
            .n_housekeeping = 4,
            .n_planted = 2,
            .min_total = 0};
}

TEST(SimulatedFiles, TruthHasARowForEachGeneAndThenTheOtherEffects) {
    const auto [cohort, truth] = simulate_cohort(small(), Seed{1});
    const test::ScratchFolder folder;

    write_truth(folder / "truth.csv", cohort, truth);

    const test::CsvTable table(folder / "truth.csv");
    const auto effects = true_effects(cohort, truth, 50);
    ASSERT_EQ(effects.size(), 12U);
    ASSERT_EQ(table.n_rows(), 26U);
    EXPECT_EQ(std::ranges::count(table.numbers("planted"), 1), 6);
    EXPECT_EQ(std::ranges::count(table.numbers("effect"), 0), 14);
    for (std::size_t i = 0; i < effects.size(); ++i) {
        const auto& [gene, pair, effect] = effects[i];
        const std::size_t row = pair == truth.pair ? gene : 20 + i / 2;
        EXPECT_EQ(table.text("gene")[row] + table.text("index")[row] + table.text("niche")[row],
                  cohort.genes[gene] + "A" + cohort.types[pair.niche]);
        EXPECT_EQ(table.numbers("effect")[row], effect);
    }
}

TEST(SimulatedFiles, TruthFromAListSaysOnlyWhichGenesAreFlat) {
    Cohort cohort;
    cohort.genes = {"g", "h"};
    cohort.types = {"a", "b"};
    const test::ScratchFolder folder;

    write_truth(folder / "truth.csv", cohort, truth_of_effects({{1, {1, 0}, -0.5}}, 2));

    EXPECT_TRUE(test::read_file(folder / "truth.csv")
                    .ends_with("stress\ng,b,a,0,NA,NA,NA,NA,NA,0,NA\nh,b,a,-0.5,NA,NA,NA,NA,NA,0,NA\n"));
}

TEST(SimulatedFiles, ADesignIsWrittenAsColumnsAndStillReadsWithoutOptions) {
    auto parameters = small();
    parameters.n_stages = 3;
    parameters.score_spread = 0.5;
    parameters.paired = true;
    parameters.n_slides = 2;
    parameters.n_covariates = 1;
    const Cohort cohort = simulate_cohort(parameters, Seed{2}).cohort;
    const test::ScratchFolder folder;

    write_cohort_folder(folder / "cohort", cohort);
    write_h5ad(folder / "cohort.h5ad", cohort);

    const test::CsvTable cells(folder / "cohort/cells.csv");
    EXPECT_EQ(fmt::format("{}", fmt::join(cells.header(), " ")),
              "cell_id sample_id condition cell_type stratum pair slide stage score covariate1 x y");
    EXPECT_EQ(cells.text("pair").back() + cells.text("slide").back() + cells.text("stage").back(), "222");
    const auto& scores = std::get<SampleColumn::Numbers>(cohort.sample_columns.at(3).values);
    EXPECT_EQ(cells.numbers("score").back(), scores.back());
    for (const char* name : {"cohort", "cohort.h5ad"}) {
        EXPECT_TRUE(test::same(read_cohort(folder / name).cohort, cohort)) << name;

        CohortReadOptions as_place;
        as_place.columns.x = "score";
        as_place.columns.y = "covariate1";
        EXPECT_EQ(read_cohort(folder / name, as_place).cohort.cells.back().x, scores.back()) << name;
    }
}

TEST(SimulatedFiles, HaveTheSameBytesASecondLater) {
    const Cohort cohort = simulate_cohort(small(), Seed{2}).cohort;
    const test::ScratchFolder folder;
    const auto write_as = [&](const std::string& name) {
        write_cohort_folder(folder / name, cohort);
        write_h5ad(folder / name / "cohort.h5ad", cohort);
    };

    write_as("first");
    std::this_thread::sleep_for(std::chrono::seconds{1});
    write_as("second");

    for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder / "first"))
        EXPECT_TRUE(test::read_file(file) == test::read_file(folder / "second" / file.filename())) << file;
}

}  // namespace
}  // namespace spide
