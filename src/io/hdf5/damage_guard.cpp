#include "io/hdf5/damage_guard.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <system_error>
#include <vector>

namespace spide {
namespace {

constexpr int bad_input_code = 2;
constexpr int out_of_time = SIGVTALRM;
constexpr std::array fatal_signals{SIGSEGV, SIGBUS, SIGFPE, SIGABRT, out_of_time};

// A handler can reach nothing but globals.
std::atomic<const std::string*> blame{nullptr};
std::mutex guards_mutex;
std::vector<const std::string*> guards;
std::array<struct sigaction, fatal_signals.size()> earlier_actions;

[[noreturn]] void end_with_blame(int /*signal*/) {
    const std::string& message = *blame;
    [[maybe_unused]] const auto written = ::write(STDERR_FILENO, message.data(), message.size());
    ::_exit(bad_input_code);
}

/// A tree that holds itself overflows the stack, and leaves the handler none.
class HandlerStack {
public:
    HandlerStack() {
        const stack_t own{.ss_sp = bytes_.data(), .ss_flags = 0, .ss_size = bytes_.size()};
        ::sigaltstack(&own, &earlier_);
    }
    HandlerStack(const HandlerStack&) = delete;
    HandlerStack& operator=(const HandlerStack&) = delete;
    ~HandlerStack() { ::sigaltstack(&earlier_, nullptr); }

private:
    std::vector<char> bytes_ = std::vector<char>(std::size_t{1} << 16);
    stack_t earlier_{};
};

}  // namespace

DamageGuard::DamageGuard(const std::filesystem::path& file)
    : message_(fmt::format("spide: {}: HDF5 crashed or never ended on it. The file is truncated or damaged; "
                           "copy or export it again.\n",
                           file.string())) {
    const std::scoped_lock lock(guards_mutex);
    guards.push_back(&message_);
    blame = &message_;
    if (guards.size() > 1) return;
    struct sigaction action {};
    action.sa_handler = end_with_blame;
    action.sa_flags = SA_ONSTACK;
    for (std::size_t i = 0; i < fatal_signals.size(); ++i)
        ::sigaction(fatal_signals[i], &action, &earlier_actions[i]);
}

DamageGuard::~DamageGuard() {
    const std::scoped_lock lock(guards_mutex);
    std::erase(guards, &message_);
    if (!guards.empty()) {
        blame = guards.back();
        return;
    }
    for (std::size_t i = 0; i < fatal_signals.size(); ++i)
        ::sigaction(fatal_signals[i], &earlier_actions[i], nullptr);
}

void DamageGuard::end_process() const {
    blame = &message_;
    end_with_blame(0);
}

DamageGuard::Limit::Limit(const DamageGuard& guard, double seconds) {
    [[maybe_unused]] thread_local const HandlerStack stack;
    blame = &guard.message_;
    sigevent event{};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = out_of_time;
    if (::timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot set a timer");
    itimerspec time{};
    time.it_value.tv_sec = static_cast<std::time_t>(seconds);
    ::timer_settime(timer_, 0, &time, nullptr);
}

DamageGuard::Limit::~Limit() {
    ::timer_delete(timer_);
}

}  // namespace spide
