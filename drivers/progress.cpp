#include "progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "spide/work/duration_text.hpp"

namespace spide::cli {

double Progress::seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
}

void Progress::operator()(std::string_view step, double share) {
    if (share > 0) return update(fmt::format("{}: {:.0f}% done", step, 100 * share), share);
    step_start_ = seconds();
    if (step_start_ > 2) print(fmt::format("{}, after {}", step, duration_text(step_start_)));
}

void Progress::operator()(std::size_t n_done, std::size_t n_refits) {
    const std::string done = fmt::format("{} of {} refits done", n_done, n_refits);
    if (n_done == 0) {
        fmt::print(stderr, "Checking the calibration with up to {} refits\n", n_refits);
    } else if (n_done < n_refits) {
        update(done, static_cast<double>(n_done) / static_cast<double>(n_refits));
    } else {
        print(fmt::format("{}, in {}", done, duration_text(seconds())));
        finish();
    }
}

void Progress::update(std::string_view done, double share) {
    const double now = seconds();
    if (now < next_) return;
    print(fmt::format("{}, about {} left", done, duration_text((now - step_start_) * (1 - share) / share)));
    next_ = now + (line_is_open_ ? 0.2 : std::min(now, 30.0));
}

void Progress::print(std::string_view line) {
    line_is_open_ = isatty(STDERR_FILENO) != 0;
    fmt::print(stderr, "{}{}{}", line_is_open_ ? "\r\033[K" : "", line, line_is_open_ ? "" : "\n");
}

void Progress::finish() {
    if (line_is_open_) fmt::print(stderr, "\n");
    line_is_open_ = false;
}

}  // namespace spide::cli
