// Files on which the HDF5 library itself fails.

#include <bit>
#include <csignal>
#include <cstring>

#include "io/cohorts.hpp"
#include "io/hdf5/damage_guard.hpp"
#include "spide/io/hdf5.hpp"
#include "spide/numerics/parallel.hpp"
#include "support/hdf5_tree.hpp"
#include "support/scratch_folder.hpp"

namespace spide::test {
namespace {

/// Bob Jenkins's lookup3 (public domain), which is the checksum of HDF5's metadata.
std::uint32_t metadata_checksum(std::string_view bytes) {
    std::array<std::uint32_t, 3> state{};
    state.fill(0xDEADBEEF + static_cast<std::uint32_t>(bytes.size()));
    for (;; bytes.remove_prefix(12)) {
        std::array<std::uint32_t, 3> words{};
        std::memcpy(words.data(), bytes.data(), std::min<std::size_t>(bytes.size(), 12));
        for (std::size_t i = 0; i < 3; ++i) state[i] += words[i];
        if (bytes.size() <= 12) break;
        for (std::size_t i = 0; const int turn : {4, 6, 8, 16, 19, 4}) {
            std::uint32_t& last = state[(i + 2) % 3];
            state[i % 3] = (state[i % 3] - last) ^ std::rotl(last, turn);
            last += state[++i % 3];
        }
    }
    for (std::size_t i = 2; const int turn : {14, 11, 25, 16, 4, 14, 24}) {
        const std::uint32_t last = state[(i + 2) % 3];
        state[i % 3] = (state[i % 3] ^ last) - std::rotl(last, turn);
        ++i;
    }
    return state[2];
}

TEST(DamagedHdf5, IsToldFromOneThatIsTooNew) {
    stop_hdf5_reusing_memory();
    const ScratchFolder folder;
    Hdf5Writer writer;
    writer.write("obs", std::vector<double>(3));
    std::string bytes = writer.finish();
    const std::size_t header = bytes.rfind("OHDR");
    const auto checksum_of = [&](std::size_t size) {
        const std::uint32_t sum = metadata_checksum(std::string_view{bytes}.substr(header, size));
        return std::string(reinterpret_cast<const char*>(&sum), sizeof sum);
    };
    std::size_t size = 4;
    while (bytes.substr(header + size, 4) != checksum_of(size)) ++size;
    // The message of a contiguous layout has type 8 and 18 bytes, and starts with its version.
    bytes.at(bytes.find('\3', bytes.find(std::string_view{"\x08\x12\0", 3}, header))) = 9;
    EXPECT_TRUE(refused(folder.write("a.h5ad", bytes), {}, "truncated or damaged"));

    bytes.replace(header + size, 4, checksum_of(size));

    EXPECT_TRUE(refused(folder.write("a.h5ad", bytes), {}, "its format is too new"));
}

TEST(DamagedHdf5, EndsWithCode2WhereTheLibraryLoopsOrCrashes) {
    // The child is forked, which is safe beside OpenMP only if it starts no team of threads.
    const ScratchFolder folder;
    std::string bytes = read_file(write_tree(folder / "a.h5ad", h5ad_tree(random_cohort(5, 8))));
    bytes.replace(bytes.find("GCOL") + 16, 64, 64, '\0');
    const auto read_zeroed_heap = [&] {
        set_thread_count(1);
        std::ignore = read_cohort(folder.write("a.h5ad", bytes));
    };
    const auto crash = [](int signal) {
        const DamageGuard guard("b.h5");
        std::raise(signal);
    };

    EXPECT_EXIT(read_zeroed_heap(), testing::ExitedWithCode(2), "a.h5ad.*damaged");
    for (const int signal : {SIGSEGV, SIGABRT, SIGFPE})
        EXPECT_EXIT(crash(signal), testing::ExitedWithCode(2), "b.h5.*damaged");
}

TEST(DamagedHdf5, LeavesSignalsAsTheyWereOnceTheFileIsClosed) {
    const ScratchFolder folder;
    const auto handler = [] {
        struct sigaction action {};
        sigaction(SIGSEGV, nullptr, &action);
        return action.sa_handler;
    };
    const auto before = handler();

    std::ignore = read_cohort(write_tree(folder / "a.h5ad", h5ad_tree(random_cohort(5, 8))));

    EXPECT_EQ(handler(), before);
}

}  // namespace
}  // namespace spide::test
