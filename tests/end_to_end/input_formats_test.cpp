// One cohort in each of the formats that `spide fit` reads.

#include <gtest/gtest.h>

#include "spide/io/cohort_input.hpp"
#include "support/hdf5_tree.hpp"
#include "support/reference_case.hpp"
#include "support/vendor_folders.hpp"
#include "tiny_study.hpp"

namespace spide::test {
namespace {

using InputFormats = TinyStudy;

TEST_F(InputFormats, GiveIdenticalResults) {
    Words simulate = spide + Words{"simulate"};
    for (const char* assignment :
         {"S=10", "n_per=150", "n_types=4", "n_genes=70", "n_markers=5", "n_housekeeping=30", "n_planted=3"})
        simulate = simulate + Words{"--set", assignment};
    for (const char* out : {"cohort", "my data/cohort.h5ad"})
        ASSERT_TRUE(exits(run(simulate + Words{"--out", out}), 0));
    write_tree(folder / "cohort.h5", tenx_tree(read_cohort(folder / "cohort").cohort));
    std::filesystem::copy(folder / "cohort/cells.csv", folder / "my data");

    std::vector<std::string> results;
    for (const Words& input : {Words{"cohort"}, Words{"my data/cohort.h5ad"},
                               Words{"cohort.h5", "--cells", "my data/cells.csv"}}) {
        ASSERT_TRUE(exits(run(spide + Words{"fit", "--out", "fit", "--force"} + input), 0));
        results.push_back(read_file(folder / "fit/triplets.csv"));
    }

    EXPECT_NE(results[0].find(",ok"), std::string::npos);
    EXPECT_TRUE(results[1] == results[0] && results[2] == results[0]);
    EXPECT_EQ(read_file(folder / "my data/cohort_truth.csv"), read_file(folder / "cohort/truth.csv"));
    EXPECT_TRUE(exits(run(simulate + Words{"--out", "my data/cohort.h5ad"}), 2));
}

TEST_F(InputFormats, TwelveFoldersOfEachVendorGiveTheTripletsOfTheH5ad) {
    Words simulate = spide + Words{"simulate", "--out", "cohort.h5ad"};
    for (const char* assignment :
         {"S=12", "n_per=150", "n_types=3", "n_genes=70", "n_markers=5", "n_housekeeping=30", "n_planted=3"})
        simulate = simulate + Words{"--set", assignment};
    ASSERT_TRUE(exits(run(simulate), 0));
    const Words fit = spide + Words{"fit", "--out", "fit", "--force"};
    ASSERT_TRUE(exits(run(fit + Words{"cohort.h5ad"}), 0));
    const std::string expected = read_file(folder / "fit/triplets.csv");
    ASSERT_NE(expected.find(",ok"), std::string::npos);
    const Cohort cohort = read_cohort(folder / "cohort.h5ad").cohort;

    for (const CohortFormat vendor : {CohortFormat::xenium, CohortFormat::cosmx, CohortFormat::merscope}) {
        const auto [folders, options] = write_vendor_cohort(folder / name_of(vendor), cohort, vendor);
        const Words tables{"--cells",        options.cells[0], "--cells",
                           options.cells[0], "--samples",      options.samples};

        ASSERT_TRUE(exits(run(fit + Words(folders.begin(), folders.end()) + tables), 0));

        EXPECT_TRUE(read_file(folder / "fit/triplets.csv") == expected) << name_of(vendor);
    }
}

TEST_F(InputFormats, WhatWasReadIsSaidBeforeTheFitAndAHeavyLossFirst) {
    const std::filesystem::path cohort = std::filesystem::absolute(reference_case_folder);
    const std::string whole = read_file(cohort / "cells.csv");
    const auto cells = folder.write("most.csv", whole.substr(0, whole.find('\n', whole.size() * 3 / 4) + 1));

    const Ended ended =
        run(spide + Words{"fit", cohort, "--out", "fit", "--cells", cells, "--set", "index=absent"});

    EXPECT_TRUE(exits(ended, 2));
    EXPECT_EQ(ended.out.find("% of the cells were left out"), 2) << ended.out << ended.err;
    EXPECT_NE(ended.out.find("\nColumns: "), std::string::npos);
}

TEST_F(InputFormats, BadTablesEndWithCode2) {
    const std::string cohort = std::filesystem::absolute(reference_case_folder);
    for (const char* option : {"--cells", "--samples"}) {
        for (const char* text : {"", "cell_id,sample_id\n", "cell_id,sample_id\nu,v\n", "sample_id\n\"u\n"}) {
            const Ended ended =
                run(spide + Words{"fit", cohort, "--out", "fit", option, folder.write("bad.csv", text)});

            EXPECT_TRUE(exits(ended, 2));
            EXPECT_NE(ended.err.find("bad.csv"), std::string::npos) << ended.err;
        }
    }
}

}  // namespace
}  // namespace spide::test
