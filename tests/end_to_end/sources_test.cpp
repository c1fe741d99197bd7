// Studies on templates and generators, through the programs.

#include <fmt/format.h>

#include <csignal>
#include <numeric>

#include "spide/io/csv.hpp"
#include "spide/study/table_view.hpp"
#include "spide/work/job_id.hpp"
#include "support/same_tables.hpp"
#include "tiny_study.hpp"

namespace spide::test {
namespace {

namespace fs = std::filesystem;

class DataSources : public TinyStudy {
protected:
    static constexpr std::string_view small =
        "--set S=8 --set n_per=250 --set n_genes=48 --set n_markers=4 --set n_housekeeping=30 --set "
        "n_planted=0 "
        "--set n_flat=0 --set beta=0 --set n_responsive=4";

    void SetUp() override {
        write_module("--seed $1");
        ASSERT_TRUE(exits(run({"sh", "module", "7", "pilot.h5ad"}), 0));
        folder.write("tiny.json", R"({"replicates": 3, "families": {
            "real": {"kind": "power", "arms": ["slopes", "twostage"], "grid": {"effect": [0, 2]},
                     "data": {"template": "pilot.h5ad", "blocks": [2, 1], "n_responsive": 4}},
            "own": {"kind": "stress", "arms": ["slopes", "twostage"],
                    "data": {"command": ["sh", "-c", ". ./module", "sh", "{seed}", "{output}"]}},
            "simulated": {"kind": "stress", "arms": ["slopes"],
                          "data": {"S": 6, "n_per": 80, "n_genes": 48, "n_markers": 4, "n_housekeeping": 30,
                                   "n_planted": 0, "n_flat": 0, "module_sd": 0.3, "effect": 1, "n_responsive": 4}}}})");
    }

    /// No word of the generator's command names this file.
    void write_module(std::string_view seed) const {
        folder.write("module", fmt::format("{} simulate --out $2 --force --set effect=2 {} {}", SPIDE_PROGRAM,
                                           small, seed));
    }
};

TEST_F(DataSources, GiveTheSameTablesOverRanksAndAfterAKillAndOnlyRankZeroNeedsTheTemplate) {
    ASSERT_TRUE(exits(run(spide_mpi + Words{"--store", "whole.h5"}), 0));
    {
        Child killed(folder.path(), Words{"STAND_IN_SLEEP_MS=100"} + stand_in);
        ASSERT_TRUE(
            killed.wait_until([&] { return fs::exists(store) && read_store(store).records.size() > 3; }));
        ::kill(killed.pid(), SIGKILL);
        killed.wait();
    }

    Child resumed(folder.path(), Words{"STAND_IN_SLEEP_MS=50"} + mpirun(3) + stand_in);
    ASSERT_TRUE(
        resumed.wait_until([&] { return resumed.err().find("Template pilot") != std::string::npos; }));
    fs::remove(folder / "pilot.h5ad");

    ASSERT_TRUE(exits(resumed.wait(), 0));
    EXPECT_TRUE(same_tables(read_store(store).tables, read_store(folder / "whole.h5").tables));
    for (const Words& command :
         {Words{"status", store}, Words{"export", store, "--out", "csv"}, Words{"report", store}})
        EXPECT_TRUE(exits(run(spide + command), 0)) << command.front();
    const auto before = read_file(store);
    EXPECT_TRUE(exits(run(spide_mpi), 2));
    EXPECT_EQ(read_file(store), before);
}

TEST_F(DataSources, AnEditedTemplateOrGeneratorRunsItsOwnJobsAgain) {
    ASSERT_TRUE(exits(run(spide_mpi), 0));

    ASSERT_TRUE(exits(run({"sh", "module", "8", "pilot.h5ad"}), 0));
    ASSERT_TRUE(exits(run(spide_mpi), 0));
    EXPECT_EQ(n_last_run(), 12);

    write_module("--seed 1$1");
    const auto ended = run(spide_mpi);
    EXPECT_TRUE(says(ended.err, "The generator of own no longer gives"));
    EXPECT_EQ(n_last_run(), 6);
}

TEST_F(DataSources, AMergePairsNoArmsThatSawOtherData) {
    const Words own = spide_mpi + Words{"--family", "own", "--replicates", "1"};
    ASSERT_TRUE(exits(run(own + Words{"--arm", "slopes", "--store", "a.h5"}), 0));
    write_module("--seed 1$1");
    ASSERT_TRUE(exits(run(own + Words{"--arm", "twostage", "--store", "b.h5"}), 0));

    const auto ended = run(spide + Words{"merge", "a.h5", "b.h5", "--out", store});

    EXPECT_TRUE(exits(ended, 75));
    EXPECT_TRUE(says(ended.err, "The generator sh -c"));
    const Records records = read_store(store).records;
    ASSERT_EQ(records.size(), 1U);
    const Words job{"tiny.json", "--job", to_string(records.begin()->first), "--store", store};
    EXPECT_TRUE(says(run(spide + Words{"simulate", "--out", "out"} + job).err, "the generator has changed"));
}

TEST_F(DataSources, ResultsWithEffectsDoNotServeALaterNullFamily) {
    ASSERT_TRUE(exits(run(spide_mpi + Words{"--family", "own", "--replicates", "1"}), 0));
    edit(R"("kind": "stress")", R"("kind": "null")");

    const auto ended = run(spide_mpi);

    EXPECT_TRUE(exits(ended, 2));
    EXPECT_TRUE(says(ended.err, "a family of kind null"));
}

TEST_F(DataSources, AGeneratorThatGivesTwoArmsOtherDataFailsTheSecond) {
    write_module("--seed $(echo >>count; wc -l <count)");

    const auto ended = run(spide_mpi + Words{"--family", "own", "--replicates", "1"});

    EXPECT_TRUE(exits(ended, 1));
    EXPECT_TRUE(says(run(spide + Words{"status", store}).out, "All arms must see the same"));
}

TEST_F(DataSources, KeptTripletsGiveTheTablesValuesEvenForJobsOfAnEarlierRun) {
    ASSERT_TRUE(exits(run(spide_mpi + Words{"--replicates", "1"}), 0));

    ASSERT_TRUE(exits(run(mpirun(2) + spide_mpi + Words{"--triplets", "kept"}), 0));

    EXPECT_EQ(std::distance(fs::directory_iterator(folder / "kept"), {}), 21);
    const Table table = study().replicate_table(read_store(store).records);
    const TableView rows(table);
    for (const std::size_t row :
         rows.rows_where({{"method", "slopes"}, {"fdr", "0.05"}, {"family", "own"}})) {
        std::vector<double> errors;
        for (CsvReader csv(folder / "kept" / (rows.text(row, "job") + ".csv.gz"), {}); csv.next();) {
            const double error = csv.number_or_nan(csv.column("estimate")) - csv.number(csv.column("effect"));
            if (csv.text(csv.column("truth")) == "effect" && !std::isnan(error)) errors.push_back(error);
        }
        ASSERT_FALSE(errors.empty());
        // Records hold single precision.
        EXPECT_NEAR(std::reduce(errors.begin(), errors.end()) / static_cast<double>(errors.size()),
                    rows.number(row, "bias"), 1e-6);
    }
}

TEST_F(DataSources, SimulateWritesEachOfThem) {
    const Study tiny = study();
    const auto truth_of = [&](const Words& source) {
        fs::remove_all(folder / "out");
        EXPECT_TRUE(exits(run(spide + Words{"simulate", "--out", "out"} + source), 0));
        return read_file(folder / "out/truth.csv");
    };
    const Job& planted = tiny.jobs()[2];
    const std::string seed = std::to_string(tiny.data_set(planted).seed.value);

    EXPECT_EQ(truth_of({"tiny.json", "--job", to_string(planted.id)}),
              truth_of({"--template", "pilot.h5ad", "--blocks", "2,1", "--seed", seed, "--set", "effect=2",
                        "--set", "n_responsive=4"}));
    EXPECT_NE(
        truth_of({"--seed", "7", "--command", "--", "sh", "module", "{seed}", "{output}"}).find(",A,B,2,"),
        std::string::npos);
    for (const Words& wrong : {Words{"--blocks", "2,2"}, Words{"--type-column", "a"}, Words{"--command"},
                               Words{"--template", "pilot.h5ad", "--set", "S=4"}}) {
        EXPECT_TRUE(exits(run(spide + Words{"simulate", "--out", "none"} + wrong), 2)) << wrong.front();
    }
    EXPECT_TRUE(exits(
        run(spide + Words{"simulate", "--out", "pilot.h5ad", "--template", "pilot.h5ad", "--force"}), 2));
}

}  // namespace
}  // namespace spide::test
