#include "termination_guard.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <stdexcept>
#include <utility>

namespace spide::cli {
namespace {

// A handler can reach nothing but globals, and may do little more than wake a thread.
std::atomic<bool> is_guarded{false};
std::atomic<int> received{0};
sem_t wake_up;

void on_signal(int signal) {
    received = signal;
    ::sem_post(&wake_up);
}

bool has_default_action(int signal) {
    struct sigaction action {};
    return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL;
}

}  // namespace

TerminationGuard::TerminationGuard(std::function<void()> clean_up) : clean_up_(std::move(clean_up)) {
    if (is_guarded.exchange(true)) throw std::logic_error("a process has one TerminationGuard at a time");
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
        if (has_default_action(signal)) handled_.push_back(signal);
    }
    ::sem_init(&wake_up, 0, 0);
    watcher_ = std::thread([this] {
        TEMP_FAILURE_RETRY(::sem_wait(&wake_up));
        const std::scoped_lock lock(mutex_);
        end_if_signalled();
    });
    for (const int signal : handled_) std::signal(signal, on_signal);
}

TerminationGuard::~TerminationGuard() {
    for (const int signal : handled_) std::signal(signal, SIG_DFL);
    ::sem_post(&wake_up);
    watcher_.join();
    ::sem_destroy(&wake_up);
    is_guarded = false;
}

void TerminationGuard::uninterrupted(const std::function<void()>& action) {
    const std::scoped_lock lock(mutex_);
    end_if_signalled();
    action();
}

void TerminationGuard::end_if_signalled() const {
    const int signal = received;
    if (signal == 0) return;
    clean_up_();
    std::signal(signal, SIG_DFL);
    std::raise(signal);
    // The first process of a container does not die of a signal.
    ::_exit(128 + signal);
}

}  // namespace spide::cli
