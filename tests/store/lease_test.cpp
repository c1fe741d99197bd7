#include "store/lease.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/file.hpp"
#include "support/input_error.hpp"
#include "support/scratch_folder.hpp"

namespace spide::test {
namespace {

using namespace std::chrono_literals;

constexpr LeaseTiming brisk{.heartbeat = 10ms, .patience = 50ms, .silence = 100ms};
/// A test with these would time out if it had to wait.
constexpr LeaseTiming endless{.heartbeat = 10ms, .patience = 1h, .silence = 1h};

std::string remote_lease(std::chrono::system_clock::duration age) {
    const auto heartbeat = (std::chrono::system_clock::now() - age).time_since_epoch() / 1ms;
    return "host node7\npid_space other\npid 1\nstarted 5\ntoken 1\nheartbeat " + std::to_string(heartbeat) +
           "\n";
}

class Leases : public testing::Test {
protected:
    ScratchFolder folder;
    std::filesystem::path path = folder / "a.h5.lease";
};

TEST_F(Leases, ASecondIsRefusedUntilTheFirstEnds) {
    {
        const Lease first(path, brisk);

        EXPECT_TRUE(refuses([&] { Lease{path, brisk}; }, "a.h5 is in use"));
        EXPECT_NO_THROW(first.check());
    }
    EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_F(Leases, TheHeartBeats) {
    const Lease lease(path, brisk);
    const auto first = read_file(path);

    while (read_file(path) == first) std::this_thread::sleep_for(5ms);

    EXPECT_EQ(read_file(path).size(), first.size());
    EXPECT_NO_THROW(lease.check());
}

TEST_F(Leases, ADeadProcessIsReplacedAtOnceEvenAsAZombie) {
    const pid_t child = ::fork();
    if (child == 0) {
        const Lease lease(path, brisk);
        ::_exit(0);
    }
    siginfo_t info{};
    ASSERT_EQ(::waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOWAIT), 0);
    const auto leftover = read_file(path);

    EXPECT_NO_THROW(Lease(path, endless).check());
    ::waitpid(child, nullptr, 0);
    folder.write("a.h5.lease", leftover);
    EXPECT_NO_THROW(Lease(path, endless).check());
}

TEST_F(Leases, ALaterProcessWithTheSamePidDoesNotHoldIt) {
    std::string text;
    {
        const Lease lease(path, brisk);
        text = read_file(path);
    }
    folder.write("a.h5.lease", text.insert(text.find("started ") + 8, "9"));

    EXPECT_NO_THROW(Lease(path, endless).check());
}

TEST_F(Leases, AnotherHostHoldsItWhileItsHeartBeatsWhateverItsClockSays) {
    for (const auto clock_error : {-24h, 0h, 24h}) {
        folder.write("a.h5.lease", remote_lease(clock_error));
        const std::jthread heart([&](const std::stop_token& stop) {
            while (!stop.stop_requested()) {
                File(path, O_WRONLY | O_CREAT).write(remote_lease(clock_error));
                std::this_thread::sleep_for(5ms);
            }
        });

        EXPECT_TRUE(refuses([&] { Lease(path, {10ms, 700ms, 1h}); }, "on node7"));
    }
}

TEST_F(Leases, ASilentHostOrAHalfWrittenFileIsReplaced) {
    for (const auto& text : {remote_lease(0s), remote_lease(-24h), std::string(), std::string("host no")}) {
        folder.write("a.h5.lease", text);

        EXPECT_NO_THROW(Lease(path, brisk).check());
    }
}

TEST_F(Leases, AReplacedHolderNoticesAndLeavesTheNewLeaseAlone) {
    const auto successor = remote_lease(0s);
    {
        const Lease lease(path, brisk);
        std::filesystem::remove(path);
        folder.write("a.h5.lease", successor);
        std::this_thread::sleep_for(3 * brisk.heartbeat);

        EXPECT_THROW(lease.check(), std::runtime_error);
    }
    EXPECT_EQ(read_file(path), successor);
}

}  // namespace
}  // namespace spide::test
