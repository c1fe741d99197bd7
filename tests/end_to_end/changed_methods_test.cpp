// Commands that change through a file that the scenario does not name.

#include <fmt/format.h>

#include "spide/study/table_view.hpp"
#include "tiny_study.hpp"

namespace spide::test {
namespace {

class ChangedMethods : public TinyStudy {
protected:
    ChangedMethods() {
        write_study();
        write_module("0.5");
    }

    /// As with an import, or python3 -m, no word of the command names the file.
    void write_study(std::string_view keys = "") const {
        folder.write("tiny.json", fmt::format(R"({{"replicates": 2,
            "data": {{"S": 4, "n_per": 60, "n_genes": 40, "n_markers": 4, "n_housekeeping": 20, "n_planted": 2}},
            "arms": {{"mine": {{"command": ["sh", "-c", ". ./module", "{{input}}", "{{output}}"]{}}}}},
            "families": {{"null": {{"arms": ["twostage", "mine"]}}}}}})",
                                              keys));
    }
    void write_module(std::string_view p, std::string_view then = "") const {
        folder.write("module", fmt::format("(echo gene,index,niche,p; echo G01,A,B,{}) >$1\n{}\n", p, then));
    }

    /// The arm's share of data sets with a call, and their number.
    [[nodiscard]] std::pair<double, double> calls() const {
        const auto tables = read_store(store).tables;
        const TableView table(tables, "null_fdr");
        const auto rows = table.rows_where({{"method", "mine"}, {"fdr", "0.05"}});
        if (rows.empty()) return {0, 0};
        return {table.number(rows[0], "any_call"), table.number(rows[0], "any_call_n")};
    }
};

TEST_F(ChangedMethods, RunAgainAndAreNeitherMixedNorLeftStale) {
    ASSERT_TRUE(exits(run(spide_mpi), 0));

    write_module("0");
    const auto with_more = run(mpirun(2) + spide_mpi + Words{"--replicates", "4"});
    EXPECT_TRUE(exits(with_more, 0));
    EXPECT_TRUE(says(with_more.err, "The arm mine no longer gives"));
    EXPECT_EQ(calls(), std::pair(1.0, 4.0));

    ASSERT_TRUE(exits(run(spide_mpi), 0));
    EXPECT_EQ(n_last_run(), 0);

    write_module("0.7");
    ASSERT_TRUE(exits(run(spide_mpi), 0));
    EXPECT_EQ(n_last_run(), 2);
    EXPECT_EQ(calls().first, 0);
    EXPECT_EQ(read_store(store).records.size(), 4U + 2 + 4 + 2);
}

TEST_F(ChangedMethods, InTheMiddleOfARunLeaveNoMixedTable) {
    write_module("0");
    std::filesystem::rename(folder / "module", folder / "edited");
    write_module("0.5", "mv edited module");

    EXPECT_TRUE(exits(run(spide_mpi), 75));
    EXPECT_EQ(calls().second, 0);

    EXPECT_TRUE(exits(run(spide_mpi), 0));
    EXPECT_EQ(calls(), std::pair(1.0, 2.0));
}

TEST_F(ChangedMethods, BetweenShardsAreNotMixedByAMerge) {
    const Words merge =
        spide + Words{"merge", "results/tiny-shard1.h5", "results/tiny-shard2.h5", "--out", store};
    const Words many{"--replicates", "8"};
    ASSERT_TRUE(exits(run(spide_mpi + many + Words{"--shard", "1/2"}), 0));
    write_module("0");
    ASSERT_TRUE(exits(run(spide_mpi + many + Words{"--shard", "2/2"}), 0));

    const auto ended = run(merge);

    EXPECT_TRUE(exits(ended, 75));
    EXPECT_TRUE(says(ended.err, "changed between the runs"));
    EXPECT_EQ(calls().first, 0);
    ASSERT_TRUE(exits(run(spide_mpi + many), 0));
    EXPECT_EQ(calls(), std::pair(1.0, 8.0));
}

TEST_F(ChangedMethods, ThatNowFailStopTheRunAndKeepTheirResults) {
    ASSERT_TRUE(exits(run(spide_mpi), 0));
    write_module("0", "exit 3");

    const auto ended = run(spide_mpi);

    EXPECT_TRUE(exits(ended, 1));
    EXPECT_TRUE(says(ended.err, "once succeeded and now fails"));
    EXPECT_EQ(calls(), std::pair(0.0, 2.0));
    EXPECT_TRUE(exits(run(spide_mpi + Words{"--arm", "twostage"}), 0));
}

TEST_F(ChangedMethods, CannotBeToldFromErraticOnesSoTheUserIsAsked) {
    write_module("0.$(echo >>count; wc -l <count)1");
    const auto first = run(spide_mpi);
    EXPECT_TRUE(exits(first, 0));
    EXPECT_TRUE(says(first.err, "Seed it with {seed}"));

    EXPECT_TRUE(exits(run(spide_mpi), 2));

    write_study(R"(, "repeatable": false)");
    EXPECT_TRUE(exits(run(spide_mpi), 0));
    EXPECT_EQ(n_last_run(), 0);
}

TEST_F(ChangedMethods, LeaveNoTripletsOfAnotherResult) {
    write_study(R"(, "repeatable": false)");
    ASSERT_TRUE(exits(run(spide_mpi), 0));
    write_module("0");

    const auto ended = run(spide_mpi + Words{"--triplets", "kept"});

    EXPECT_TRUE(exits(ended, 1));
    EXPECT_TRUE(says(ended.err, "now give another result"));
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / "kept"), {}), 2);
}

}  // namespace
}  // namespace spide::test
