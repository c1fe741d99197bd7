#include <atomic>
#include <thread>

#include "example.hpp"
#include "spide/io/hdf5.hpp"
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

TEST_F(Store, AfterASaveTheFileAloneHoldsEverything) {
    write_example(path);
    folder.write("a.h5.partial", "left by a kill");

    StoreWriter(path).save(read_store(path).scenario, example_tables());

    EXPECT_EQ(n_files(), 1);
    EXPECT_TRUE(is_example(read_store(path)));
    EXPECT_TRUE(read_store(path).tables_current);
}

TEST_F(Store, AKillBetweenRenamingAndDroppingTheJournalChangesNothing) {
    write_example(path);
    const auto journal = read_file(folder / "a.h5.journal");
    StoreWriter(path).save(read_store(path).scenario, example_tables());

    folder.write("a.h5.journal", journal);

    EXPECT_TRUE(is_example(read_store(path)));
}

TEST_F(Store, KeepsTheLargestScenario) {
    const std::string scenario(std::size_t{1} << 20, 'x');

    StoreWriter(path).save(scenario, {});

    EXPECT_TRUE(read_store(path).scenario == scenario);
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
    write_example(path);
    const auto sound = read_file(path);
    std::size_t n_refused = 0;

    for (std::size_t at = 0; at < sound.size(); at += 23) {
        auto damaged = sound;
        damaged[at] = static_cast<char>(damaged[at] ^ (1 << at % 8));
        folder.write("a.h5", damaged);
        try {
            EXPECT_TRUE(is_example(read_store(path))) << "byte " << at;
        } catch (const InputError&) {
            ++n_refused;
        }
    }

    EXPECT_GT(n_refused, 100U);
}

TEST_F(Store, RefusesATruncatedFile) {
    StoreWriter(path).save("{}", example_tables());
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
    newer.attribute("format_version", 2);

    expect_refusal(newer.finish(), "newer format 2");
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

    StoreWriter(folder / "link.h5").save("{}", {});

    EXPECT_TRUE(fs::is_symlink(folder / "link.h5"));
    EXPECT_EQ(read_store(path).scenario, "{}");
    EXPECT_TRUE(read_store(path).has_result({4}));
    EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Store, AWriterThatLostItsLeaseWritesNothingMore) {
    StoreWriter store(path);
    store.save("{}", {});

    folder.write("a.h5.lease", "host other");
    store.add(example_record(1));

    EXPECT_THROW(store.flush(), std::runtime_error);
    EXPECT_THROW(store.save("{}", {}), std::runtime_error);
    EXPECT_TRUE(read_store(path).records.empty());
}

TEST_F(Store, AReaderSeesAllThatWasFlushedWhileTheWriterGoesOn) {
    constexpr std::size_t n_jobs = 90;
    StoreWriter store(path);
    store.save("{}", {});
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
        if (job % 3 == 0) store.save("{}", {});
    }
}

}  // namespace
}  // namespace spide::test
