// What a store keeps through other scenarios, other versions and damage.

#include <algorithm>

#include "spide/io/csv.hpp"
#include "spide/study/history.hpp"
#include "support/same_tables.hpp"
#include "tiny_study.hpp"

namespace spide::test {
namespace {

namespace fs = std::filesystem;

const fs::path released = "tests/data/store-0.1.0";

/// Each row's fields in the given columns.
std::vector<Words> rows_of(const fs::path& path, const Words& columns) {
    std::vector<Words> rows;
    for (CsvReader csv(path, {}); csv.next();) {
        Words& row = rows.emplace_back();
        for (const std::string& column : columns) row.emplace_back(csv.text(csv.column(column)));
    }
    return rows;
}

class History : public TinyStudy {
protected:
    /// Expects every row and column of the export of release 0.1.0.
    void expect_released_rows(const Words& source) const {
        fs::remove_all(folder / "csv");
        ASSERT_TRUE(exits(run(spide + Words{"export", "--out", "csv"} + source), 0));
        for (const fs::path& table : fs::directory_iterator(released / "tables")) {
            const Words columns = CsvReader(table, {}).header();
            EXPECT_EQ(rows_of(folder / "csv" / table.filename(), columns), rows_of(table, columns)) << table;
        }
    }

    /// Runs tiny.json as a build would have whose `intercept` had another version.
    void write_store_of_another_build() const {
        const Study other(study().resolved(), "", {}, "", {{"intercept", 0}});
        StoreWriter writer(store);
        for (const Job& job : other.jobs()) writer.add(other.run(job));
        hold(other, writer.edit());
        writer.save(other.tables(writer.contents().records));
    }

    /// Writes b/tiny.json, which shares no job with tiny.json.
    void write_namesake() const {
        auto text = read_file(folder / "tiny.json");
        fs::create_directory(folder / "b");
        folder.write("b/tiny.json", text.insert(1, R"("seed": 2,)"));
    }

    Words namesake{SPIDE_MPI_PROGRAM, "b/tiny.json"};
};

TEST_F(History, AReleasedStoreExportsEveryRowAsItIsAfterAMergeAndAfterAResume) {
    fs::copy(released / "study.h5", folder / "old.h5");
    fs::copy(released / "study.json", folder / "study.json");
    expect_released_rows({"old.h5"});

    ASSERT_TRUE(exits(run(spide + Words{"merge", "old.h5", "--out", "merged.h5"}), 0));
    expect_released_rows({"merged.h5"});

    ASSERT_TRUE(exits(run({SPIDE_MPI_PROGRAM, "study.json", "--store", "old.h5"}), 0));
    expect_released_rows({"old.h5", "--scenario", "1"});
    EXPECT_TRUE(read_store(folder / "old.h5").scenario().replicates_raised);
    EXPECT_EQ(std::ranges::count(rows_of(folder / "csv/jobs.csv", {"data"}), Words{""}), 0);
}

TEST_F(History, ResultsOfAnotherVersionAreShownUntilAResumeAndWithinReachAfterIt) {
    write_store_of_another_build();
    const auto old_tables = read_store(store).tables;
    ASSERT_TRUE(exits(run(spide + Words{"merge", store, "--out", "merged.h5"}), 0));
    EXPECT_TRUE(same_tables(read_store(folder / "merged.h5").tables, old_tables));
    ASSERT_TRUE(exits(run(spide + Words{"export", store, "--out", "before"}), 0));

    ASSERT_TRUE(exits(run(spide_mpi), 0));

    EXPECT_EQ(n_last_run(), 12);
    EXPECT_TRUE(is_complete());
    const std::string status = run(spide + Words{"status", store}).out;
    EXPECT_TRUE(says(status, "12  intercept (simulator=1 method=0 "));
    EXPECT_TRUE(says(status, "20 of 20 jobs done, 0 failed, 0 missing; intercept at version 0\n* 2 "));
    ASSERT_TRUE(exits(run(spide + Words{"export", store, "--out", "after", "--scenario", "1"}), 0));
    EXPECT_EQ(read_file(folder / "after/replicates.csv"), read_file(folder / "before/replicates.csv"));
    EXPECT_TRUE(exits(run(spide + Words{"report", store, "--scenario", "1"}), 0));
    EXPECT_TRUE(fs::exists(folder / "results/tiny-scenario1.html"));
    EXPECT_TRUE(exits(run(spide + Words{"export", store, "--out", "none", "--scenario", "3"}), 2));
}

TEST_F(History, AStoreOfALaterBuildStillShowsItsTablesAndJobs) {
    ASSERT_TRUE(exits(run(spide_mpi), 0));
    {
        StoreWriter writer(store);
        writer.edit().hold({R"({"families": {"power": {"arms": ["yet to come"]}}})"});
        writer.save(writer.contents().tables);
    }

    EXPECT_TRUE(says(run(spide + Words{"status", store}).out, "8  fixed ("));
    EXPECT_TRUE(exits(run(spide + Words{"export", store, "--out", "csv"}), 0));
    EXPECT_TRUE(fs::exists(folder / "csv/power_fdr.csv"));
}

TEST_F(History, ADefaultStoreRefusesAnotherFilesStudyButNotAnEditOfItsOwn) {
    write_namesake();
    ASSERT_TRUE(exits(run(spide_mpi), 0));
    const auto before = read_file(store);

    for (const Words& options : {Words{}, Words{"--dry-run"}}) {
        const auto ended = run(namesake + options);

        EXPECT_TRUE(exits(ended, 2));
        EXPECT_TRUE(says(ended.err, "holds another study"));
        EXPECT_EQ(read_file(store), before);
    }
    edit("{", R"({"seed": 3,)");
    EXPECT_TRUE(exits(run(spide_mpi), 0));
    EXPECT_TRUE(exits(run(namesake + Words{"--store", store}), 0));
    EXPECT_EQ(read_store(store).scenarios.size(), 3U);
}

TEST_F(History, AMergeOfAnotherStudyLeavesTheOutputItsTables) {
    write_namesake();
    ASSERT_TRUE(exits(run(spide_mpi), 0));
    ASSERT_TRUE(exits(run(namesake + Words{"--store", "other.h5"}), 0));

    const auto ended = run(spide + Words{"merge", "other.h5", "--out", store});

    EXPECT_TRUE(says(ended.err, "is its number 2"));
    EXPECT_TRUE(is_complete());
    const auto merged = read_store(store);
    EXPECT_TRUE(same_tables(Study(merged.scenarios.at(1), "").tables(merged.records),
                            read_store(folder / "other.h5").tables));
}

TEST_F(History, DamagedTablesAreRebuiltInEitherFormat) {
    ASSERT_TRUE(exits(run(spide_mpi), 0));
    for (const fs::path& sound : {released / "study.h5", store}) {
        auto bytes = read_file(sound);
        // Only a table has these side by side.
        bytes.at(bytes.find("powerpower")) ^= 1;
        folder.write("bad.h5", bytes);

        const auto exported = run(spide + Words{"export", "bad.h5", "--out", "csv", "--force"});
        const auto mended = run(spide + Words{"merge", "bad.h5", "--out", "bad.h5"});

        EXPECT_TRUE(exits(exported, 0));
        EXPECT_TRUE(says(exported.err, "are damaged"));
        EXPECT_TRUE(exits(mended, 0));
        const auto whole = read_store(sound);
        EXPECT_TRUE(same_tables(read_store(folder / "bad.h5").tables,
                                Study(whole.scenario(), "").tables(whole.records)));
    }
}

TEST_F(History, ASalvageLosesOnlyTheDamagedRecord) {
    ASSERT_TRUE(exits(run(spide_mpi + Words{"--store", "bad.h5"}), 0));
    auto bytes = read_file(folder / "bad.h5");
    bytes.at(bytes.find("simulator=")) ^= 1;
    folder.write("bad.h5", bytes);

    ASSERT_TRUE(exits(run(spide + Words{"merge", "bad.h5", "--out", store, "--salvage"}), 0));
    ASSERT_TRUE(exits(run(spide_mpi), 0));

    EXPECT_EQ(n_last_run(), 1);
    EXPECT_TRUE(is_complete());
    EXPECT_EQ(read_file(folder / "bad.h5"), bytes);
}

}  // namespace
}  // namespace spide::test
