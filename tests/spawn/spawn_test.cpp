#include "spawn/spawn.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>
#include <system_error>
#include <thread>

namespace spide::spawn {
namespace {

Launch shell(const std::string& script) {
    return {.program = "/bin/sh", .arguments = {"sh", "-c", script}};
}

Descriptor memory_file() {
    return Descriptor(::memfd_create("test", MFD_CLOEXEC));
}

std::string text_of(const Descriptor& file) {
    std::ostringstream text;
    text << std::ifstream("/proc/self/fd/" + std::to_string(file.get())).rdbuf();
    return text.str();
}

std::string output_of(Launch launch) {
    const Descriptor output = memory_file();
    launch.streams[STDOUT_FILENO] = output.get();
    EXPECT_EQ(wait_for(start(std::move(launch))), 0);
    return text_of(output);
}

int error_of(Launch launch) {
    try {
        wait_for(start(std::move(launch)));
    } catch (const std::system_error& error) {
        return error.code().value();
    }
    return 0;
}

struct SocketPair {
    SocketPair() {
        std::array<int, 2> ends{};
        check(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
        near = Descriptor(ends[0]);
        far = Descriptor(ends[1]);
    }

    [[nodiscard]] std::vector<pid_t> heard() const {
        std::vector<pid_t> ids;
        for (pid_t id = 0; ::recv(far.get(), &id, sizeof id, MSG_DONTWAIT) > 0;) ids.push_back(id);
        return ids;
    }

    Descriptor near;
    Descriptor far;
};

TEST(Spawn, PassesOnNoDescriptorEvenWhileAnotherThreadOpensThem) {
    std::vector<Descriptor> inheritable(700);
    for (Descriptor& each : inheritable) each = Descriptor(::open("/dev/null", O_RDONLY));
    const std::jthread opener([](const std::stop_token& stop) {
        std::array<Descriptor, 20> recent;
        for (std::size_t i = 0; !stop.stop_requested(); ++i)
            recent[i % recent.size()] = Descriptor(::open("/dev/null", O_RDONLY));
    });

    // The last is the listing's own.
    for (int i = 0; i < 30; ++i) ASSERT_EQ(output_of(shell("exec ls -m /proc/self/fd")), "0, 1, 2, 3\n");
}

TEST(Spawn, TakesStreamsFromAnyDescriptors) {
    // As where this process was started with no standard input, and its number went to another file.
    const Descriptor input(::dup(STDIN_FILENO));
    const Descriptor file = memory_file();
    ::dup3(file.get(), STDIN_FILENO, O_CLOEXEC);

    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        Launch launch = shell("printf " + std::to_string(stream) + " >&" + std::to_string(stream));
        launch.streams.at(static_cast<std::size_t>(stream)) = STDIN_FILENO;
        wait_for(start(launch));
    }
    ::dup2(input.get(), STDIN_FILENO);

    EXPECT_EQ(text_of(file), "012");
}

TEST(Spawn, ChangesOnlyTheChildsDirectory) {
    const auto before = std::filesystem::current_path();
    Launch launch = shell("pwd -P");
    launch.directory = "/dev";

    EXPECT_EQ(output_of(launch), "/dev\n");
    EXPECT_EQ(std::filesystem::current_path(), before);
}

TEST(Spawn, SaysWhyAProgramCannotStartAndLeavesNoChild) {
    Launch misplaced = shell("");
    misplaced.directory = "/dev/null";
    Launch without_stream = shell("");
    without_stream.streams[0] = 1'000'000;

    EXPECT_EQ(error_of({.program = "/proc/self/none", .arguments = {"none"}}), ENOENT);
    EXPECT_EQ(error_of({.program = "/dev/null", .arguments = {"null"}}), EACCES);
    EXPECT_EQ(error_of(misplaced), ENOTDIR);
    EXPECT_EQ(error_of(without_stream), EBADF);
    EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1);
}

TEST(Spawn, TheWitnessHearsFromTheChildItself) {
    // So the news cannot be lost with the parent. The kernel names each message's sender.
    const SocketPair sockets;
    const int on = 1;
    ASSERT_EQ(::setsockopt(sockets.far.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on), 0);
    Launch launch = shell("");
    launch.witness = sockets.near.get();
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> control{};
    msghdr message{};
    message.msg_control = control.data();
    message.msg_controllen = sizeof control;

    const pid_t child = start(launch);
    wait_for(child);

    ASSERT_EQ(::recvmsg(sockets.far.get(), &message, MSG_PEEK | MSG_DONTWAIT), 0);
    ucred sender{};
    std::memcpy(&sender, &control[CMSG_LEN(0)], sizeof sender);
    EXPECT_EQ(sender.pid, child);
    EXPECT_EQ(sockets.heard(), std::vector{child});
}

TEST(Spawn, TheWitnessLastHearsZeroOfAProgramThatCannotStart) {
    const SocketPair sockets;

    EXPECT_EQ(error_of({.program = "/dev/null", .arguments = {"null"}, .witness = sockets.near.get()}),
              EACCES);

    const auto ids = sockets.heard();
    ASSERT_FALSE(ids.empty());
    EXPECT_EQ(ids.back(), 0);
}

}  // namespace
}  // namespace spide::spawn
