#include <atomic>
#include <thread>

#include "example.hpp"
#include "spide/io/hdf5.hpp"
#include "support/hdf5_tree.hpp"
#include "support/input_error.hpp"
#include "support/scratch_folder.hpp"

namespace spide::test {
namespace {

namespace fs = std::filesystem;

class Store : public testing::Test {
protected:
    /// Reader and writer both refuse the file, and it alone is left, unchanged.
    void expect_refusal(const std::string& bytes, std::string_view message) {
        folder.write("a.h5", bytes);
        EXPECT_TRUE(refuses([&] { return read_store(path); }, message));
        EXPECT_TRUE(refuses([&] { StoreWriter{path}; }, message));
        EXPECT_EQ(read_file(path), bytes);
        EXPECT_EQ(n_files(), 1);
    }
    [[nodiscard]] std::ptrdiff_t n_files() const {
        return std::distance(fs::directory_iterator(folder.path()), {});
    }

    ScratchFolder folder;
    fs::path path = folder / "a.h5";
};

TEST_F(Store, ReadsBackTheFileAndTheJournal) {
    write_example(path);

    const auto contents = read_store(path);

    EXPECT_TRUE(is_example(contents));
    EXPECT_FALSE(contents.tables_current);
}

TEST_F(Store, FormatOneStillOpens) {
    EXPECT_TRUE(is_example(read_store("tests/data/store-v1/example.h5")));
}

TEST_F(Store, FormatOneAndItsJournalMigrateWhole) {
    fs::copy("tests/data/store-v1/example.h5", path);
    fs::copy("tests/data/store-v1/example.h5.journal", folder / "a.h5.journal");

    StoreWriter(path).save(example_tables());

    EXPECT_EQ(Hdf5Reader(path).integer_attribute("format_version"), 2);
    EXPECT_TRUE(is_example(read_store(path)));
    EXPECT_EQ(read_store(path).scenario().versions.at("ebslopes"), 1);
}

TEST_F(Store, KeepsEveryScenarioAndWhatEachJobWas) {
    const HeldScenario first{"{}", {{"ebslopes", 1}}, "/a/study.json", true};
    const HeldScenario second{"{}", {{"ebslopes", 2}}, "/b/study.json", false};
    Record record = example_record(1);
    record.origin = {"cohort ", "S=8", "ebslopes", "sigma=30", "method=1", 3};
    record.fingerprint = 0.5;
    record.ended = 1e9;
    {
        StoreWriter store(path);
        for (const auto& scenario : {first, second, first}) store.edit().hold(scenario);
        store.add(record);
        store.save({});
    }

    const auto contents = read_store(path);

    ASSERT_EQ(contents.scenarios.size(), 2U);
    EXPECT_TRUE(contents.scenario().has_jobs_of(first) && contents.scenario().replicates_raised);
    EXPECT_EQ(contents.scenarios[1].file, second.file);
    const Record& read = contents.records.at({1});
    EXPECT_EQ(std::tie(read.fingerprint, read.ended, read.origin.replicate), std::tuple(0.5, 1e9, 3U));
    EXPECT_EQ(read.origin.source + read.origin.data + read.origin.arm + read.origin.options,
              "cohort S=8ebslopessigma=30");
    EXPECT_EQ(Hdf5Reader(path).read<std::string>("/tasks/versions"), std::vector<std::string>{"method=1"});
}

TEST_F(Store, AfterASaveTheFileAloneHoldsEverything) {
    write_example(path);
    folder.write("a.h5.partial", "left by a kill");

    StoreWriter(path).save(example_tables());

    EXPECT_EQ(n_files(), 1);
    EXPECT_TRUE(is_example(read_store(path)));
    EXPECT_TRUE(read_store(path).tables_current);
}

TEST_F(Store, AKillBetweenRenamingAndDroppingTheJournalChangesNothing) {
    write_example(path);
    const auto journal = read_file(folder / "a.h5.journal");
    StoreWriter(path).save(example_tables());

    folder.write("a.h5.journal", journal);

    EXPECT_TRUE(is_example(read_store(path)));
}

TEST_F(Store, KeepsTheLargestScenario) {
    const std::string scenario(std::size_t{1} << 20, 'x');

    StoreWriter store(path);
    store.edit().hold({scenario});
    store.save({});

    EXPECT_TRUE(read_store(path).scenario().text == scenario);
}

TEST_F(Store, AResultReplacesAFailureButNeverTheReverse) {
    const Record failure{{1}, 0, "failed", {}, {}};
    StoreContents failed;
    failed.add(failure);
    failed.set_interruptions({1}, 2);
    StoreContents done;
    done.add(example_record(1));

    for (auto [first, second] : {std::pair(failed, done), std::pair(done, failed)}) {
        first.merge(second);

        EXPECT_TRUE(first.has_result({1}));
        EXPECT_TRUE(first.interruptions.empty());
    }
}

TEST_F(Store, AChangedByteIsRefusedUnlessNothingReadsIt) {
    stop_hdf5_reusing_memory();
    write_example(path);
    const auto sound = read_file(path);
    std::size_t n_refused = 0;
    std::size_t n_in_tables = 0;

    for (std::size_t at = 0; at < sound.size(); at += 23) {
        auto damaged = sound;
        damaged[at] = static_cast<char>(damaged[at] ^ (1 << at % 8));
        folder.write("a.h5", damaged);
        try {
            const auto contents = read_store(path);
            EXPECT_TRUE(is_example(contents)) << "byte " << at;
            n_in_tables += contents.tables_damaged ? 1 : 0;
        } catch (const InputError& error) {
            ++n_refused;
            EXPECT_NE(std::string(error.what()).find("--salvage"), std::string::npos) << error.what();
            const auto salvaged = salvage_store(path);
            EXPECT_EQ(salvaged.scenario().text, example_scenario().text) << "byte " << at;
            EXPECT_GE(salvaged.records.size(), 4U) << "byte " << at;
            if (salvaged.has_result({1})) {
                EXPECT_EQ(salvaged.records.at({1}).arrays, example_record(1).arrays);
            }
        }
    }

    EXPECT_GT(n_refused, 40U);
    EXPECT_GT(n_in_tables, 40U);
}

TEST_F(Store, SalvageNeedsNeitherTheStartNorTheEndOfTheFile) {
    write_example(path);
    const auto sound = read_file(path);
    const auto end_of_log = sound.rfind("spide_mpi a.json", sound.rfind("spide_mpi a.json") - 1) + 100;

    folder.write("a.h5", std::string(100, '\0') + sound.substr(100, end_of_log));

    EXPECT_EQ(salvage_store(path).records.size(), 5U);
}

TEST_F(Store, FormatOneIsSalvagedUnlessItsRecordsAreDamaged) {
    const auto sound = read_file("tests/data/store-v1/example.h5");
    const auto salvaged_with_a_change_in = [&](std::string_view text) {
        auto damaged = sound;
        damaged.at(damaged.find(text)) ^= 1;
        folder.write("a.h5", damaged);
        EXPECT_TRUE(refuses([&] { return read_store(path); }, "is damaged"));
        return salvage_store(path);
    };

    EXPECT_EQ(salvaged_with_a_change_in("abc123").records.size(), 3U);
    EXPECT_TRUE(salvaged_with_a_change_in("only in 1").records.empty());
}

TEST_F(Store, RefusesATruncatedFile) {
    write_example(path);
    StoreWriter(path).save(example_tables());
    const auto sound = read_file(path);

    for (const auto size : {std::size_t{0}, std::size_t{8}, sound.size() / 2, sound.size() - 1}) {
        expect_refusal(sound.substr(0, size), "is damaged");
    }
}

TEST_F(Store, RefusesForeignFiles) {
    Hdf5Writer other;
    other.attribute("format_version", 1);

    expect_refusal(other.finish(), "no spide store");
    expect_refusal("gene,p\n", "no spide store");
}

TEST_F(Store, RefusesANewerFormat) {
    Hdf5Writer newer;
    newer.attribute("format", "spide store");
    newer.attribute("format_version", 3);

    expect_refusal(newer.finish(), "newer format 3");
}

TEST_F(Store, RefusesPathsThatCannotBeAStore) {
    folder.write("file", "");
    fs::create_symlink("loop", folder / "loop");

    EXPECT_TRUE(refuses([&] { return read_store(path); }, "there is no store"));
    EXPECT_TRUE(refuses([&] { StoreWriter{folder.path()}; }, "is a folder"));
    EXPECT_TRUE(refuses([&] { StoreWriter{folder / "file/a.h5"}; }, "cannot use"));
    EXPECT_TRUE(refuses([&] { StoreWriter{folder / "loop"}; }, "cannot use"));
}

TEST_F(Store, SavingKeepsLinksAndPermissions) {
    write_example(path);
    fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
    fs::create_symlink("a.h5", folder / "link.h5");

    StoreWriter(folder / "link.h5").save({});

    EXPECT_TRUE(fs::is_symlink(folder / "link.h5"));
    EXPECT_TRUE(read_store(path).tables.empty());
    EXPECT_TRUE(read_store(path).has_result({4}));
    EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Store, AWriterThatLostItsLeaseWritesNothingMore) {
    StoreWriter store(path);
    store.edit().hold(example_scenario());
    store.save({});

    folder.write("a.h5.lease", "host other");
    store.add(example_record(1));

    EXPECT_THROW(store.flush(), std::runtime_error);
    EXPECT_THROW(store.save({}), std::runtime_error);
    EXPECT_TRUE(read_store(path).records.empty());
}

TEST_F(Store, AReaderSeesAllThatWasFlushedWhileTheWriterGoesOn) {
    constexpr std::size_t n_jobs = 90;
    StoreWriter store(path);
    store.edit().hold(example_scenario());
    store.save({});
    std::atomic<std::size_t> n_flushed = 0;

    const std::jthread reader([&] {
        for (std::size_t expected = 0; expected < n_jobs;) {
            expected = n_flushed;
            EXPECT_GE(read_store(path).records.size(), expected);
        }
    });
    for (std::size_t job = 1; job <= n_jobs; ++job) {
        store.add(example_record(job));
        store.flush();
        n_flushed = job;
        if (job % 3 == 0) store.save({});
    }
}

}  // namespace
}  // namespace spide::test
