#include "store/journal.hpp"

#include <algorithm>

#include "example.hpp"
#include "support/input_error.hpp"
#include "support/scratch_folder.hpp"

namespace spide::test {
namespace {

/// A journal of three records, and where its header and each entry end.
class JournalBytes : public testing::Test {
protected:
    JournalBytes() {
        const ScratchFolder folder;
        Journal journal(folder / "journal");
        for (std::uint64_t job = 0; job <= 3; ++job) {
            if (job > 0) journal.entries().add(example_record(job));
            journal.write();
            bytes = read_file(folder / "journal");
            ends.push_back(bytes.size());
        }
    }

    static Records replay(std::string_view journal) {
        StoreContents contents;
        replay_journal(journal, "journal", contents);
        return contents.records;
    }

    std::string bytes;
    std::vector<std::size_t> ends;
};

TEST_F(JournalBytes, CutAnywhereTheyKeepEveryWholeEntry) {
    for (std::size_t size = 0; size <= bytes.size(); ++size) {
        const auto n_whole =
            std::count_if(ends.begin() + 1, ends.end(), [&](auto end) { return end <= size; });

        EXPECT_EQ(std::ssize(replay(bytes.substr(0, size))), n_whole) << size;
    }
}

TEST_F(JournalBytes, AChangedByteCostsOnlyItsOwnEntry) {
    for (std::size_t at = ends[1]; at < ends[2]; ++at) {
        auto damaged = bytes;
        damaged[at] = static_cast<char>(damaged[at] ^ 0x40);

        const auto records = replay(damaged);

        ASSERT_EQ(records.size(), 2U) << at;
        EXPECT_EQ(records.at({3}).metrics, example_record(3).metrics);
    }
}

TEST_F(JournalBytes, ZerosFromALossOfPowerDoNotBlockTheRest) {
    EXPECT_EQ(replay(std::string(ends[1], '\0') + bytes.substr(ends[1]) + std::string(99, '\0')).size(), 2U);
}

TEST_F(JournalBytes, ForeignAndNewerOnesAreRefused) {
    EXPECT_TRUE(refuses([] { return replay("my notes\n"); }, "not a spide journal"));
    EXPECT_TRUE(refuses([] { return replay("spide journal 3\n"); }, "newer format"));
}

}  // namespace
}  // namespace spide::test
