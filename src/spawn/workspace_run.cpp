// Watching a program in a workspace until it ends or its time is up.

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>

#include "spawn/workspace.hpp"

namespace spide::spawn {
namespace {

/// A pipe from one of the program's streams into a tail.
class Tap {
public:
    Tap(StreamTail& tail, bool echo) : tail_(tail), echo_(echo) {
        std::array<int, 2> ends{};
        check(::pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
        outlet_ = Descriptor(ends[0]);
        inlet_ = Descriptor(ends[1]);
    }

    [[nodiscard]] int inlet() const { return inlet_.get(); }
    [[nodiscard]] pollfd readable() const { return {outlet_.get(), POLLIN, 0}; }

    /// Takes what the pipe holds now and no more, so that an endless stream cannot hold the caller.
    void drain() {
        int n_waiting = 0;
        check(::ioctl(outlet_.get(), FIONREAD, &n_waiting), "cannot read a pipe");
        if (n_waiting == 0) return;
        buffer_.resize(static_cast<std::size_t>(n_waiting));
        const auto n_read = TEMP_FAILURE_RETRY(::read(outlet_.get(), buffer_.data(), buffer_.size()));
        check(n_read, "cannot read a pipe");
        buffer_.resize(static_cast<std::size_t>(n_read));
        tail_.append(buffer_);
        if (echo_) std::fwrite(buffer_.data(), 1, buffer_.size(), stderr);
    }

private:
    StreamTail& tail_;
    bool echo_;
    Descriptor outlet_;
    Descriptor inlet_;  ///< Kept open: the end of a stream says nothing of the end of the program.
    std::string buffer_;
};

/// A program and whatever it starts. Its process is reaped last, since until then no other can get its id.
class Group {
public:
    Group(int janitor, Launch launch) : janitor_(janitor) {
        launch.own_session = true;
        launch.witness = janitor;
        leader_ = start(std::move(launch));
    }
    Group(const Group&) = delete;
    Group& operator=(const Group&) = delete;
    ~Group() {
        if (leader_ != 0) end();
    }

    [[nodiscard]] bool leader_has_ended() const {
        siginfo_t info{};
        check(::waitid(P_PID, static_cast<id_t>(leader_), &info, WEXITED | WNOHANG | WNOWAIT),
              "cannot wait for a process");
        return info.si_pid != 0;
    }

    /// Kills all that is left, and returns the leader's status.
    int end() {
        ::kill(-leader_, SIGKILL);
        announce(janitor_, 0);
        int status = 0;
        TEMP_FAILURE_RETRY(::waitpid(leader_, &status, 0));
        leader_ = 0;
        return status;
    }

private:
    int janitor_;
    pid_t leader_ = 0;
};

}  // namespace

Ending Workspace::run(Launch launch, double seconds, bool echo) const {
    Ending ending;
    Tap output(ending.output, echo);
    Tap errors(ending.errors, echo);
    launch.streams = {no_stream, output.inlet(), errors.inlet()};
    Group group(socket_.get(), std::move(launch));

    const auto begin = std::chrono::steady_clock::now();
    bool has_ended = false;
    for (double elapsed = 0; !has_ended && elapsed < seconds;) {
        // The end is noticed within a hundredth of the time so far, which keeps timings good and costs
        // little.
        const int pause_ms = static_cast<int>(std::clamp(10 * elapsed, 1.0, 100.0));
        std::array streams{output.readable(), errors.readable()};
        if (::poll(streams.data(), streams.size(), pause_ms) > 0) {
            output.drain();
            errors.drain();
        }
        has_ended = group.leader_has_ended();
        elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
    }
    const int status = group.end();
    if (has_ended) ending.status = status;
    output.drain();
    errors.drain();
    return ending;
}

}  // namespace spide::spawn
