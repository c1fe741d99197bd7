#pragma once

#include <ctime>
#include <filesystem>
#include <string>

namespace spide {

/// HDF5 trusts a file's metadata, and on damaged ones it can crash or loop for ever. Neither can be undone,
/// so while a guard lives, both end the process with exit code 2 and a message that names the file. Several
/// may live at once; the one that was used last is blamed.
class DamageGuard {
public:
    explicit DamageGuard(const std::filesystem::path& file);
    DamageGuard(const DamageGuard&) = delete;
    DamageGuard& operator=(const DamageGuard&) = delete;
    ~DamageGuard();

    /// For a fault that leaves HDF5 in a state in which it would crash later.
    [[noreturn]] void end_process() const;

    /// Limits the CPU time of this thread, for as long as it lives. Waiting for a slow disk does not count.
    class Limit {
    public:
        Limit(const DamageGuard& guard, double seconds);
        Limit(const Limit&) = delete;
        Limit& operator=(const Limit&) = delete;
        ~Limit();

    private:
        timer_t timer_{};
    };

private:
    std::string message_;
};

}  // namespace spide
