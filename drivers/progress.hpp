#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

namespace spide::cli {

/// Tells standard error how far some work has come and how long it may still take: in one line on a terminal,
/// and now and then in a log. Of a fit that ends within two seconds it says nothing.
class Progress {
public:
    /// As a ProgressListener.
    void operator()(std::string_view step, double share);
    /// As CheckOptions::on_progress.
    void operator()(std::size_t n_done, std::size_t n_refits);
    /// Ends the line on a terminal.
    void finish();

private:
    using Clock = std::chrono::steady_clock;
    [[nodiscard]] double seconds() const;
    /// Prints `done` with the time left, if that is due.
    void update(std::string_view done, double share);
    void print(std::string_view line);

    Clock::time_point start_ = Clock::now();
    double step_start_ = 0;
    double next_ = 2;
    bool line_is_open_ = false;
};

}  // namespace spide::cli
