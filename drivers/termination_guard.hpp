#pragma once

#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace spide::cli {

/// While it lives, SIGINT, SIGTERM, SIGHUP and SIGPIPE call `clean_up` before they end the process, which
/// still dies of that signal. One that is ignored, as under nohup, or that has a handler, is left as it is.
/// A process has one guard at a time.
class TerminationGuard {
public:
    /// `clean_up` is ordinary code that does not throw. It runs while other threads go on.
    explicit TerminationGuard(std::function<void()> clean_up);
    TerminationGuard(const TerminationGuard&) = delete;
    TerminationGuard& operator=(const TerminationGuard&) = delete;
    ~TerminationGuard();

    /// Runs all of `action` before `clean_up`, or none of it.
    void uninterrupted(const std::function<void()>& action);

private:
    /// The caller holds the mutex.
    void end_if_signalled() const;

    std::function<void()> clean_up_;
    std::mutex mutex_;
    std::vector<int> handled_;
    std::thread watcher_;
};

}  // namespace spide::cli
