#include "numerics/helpers.hpp"

#include <linux/futex.h>
#include <omp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <limits>
#include <thread>

namespace spide {

struct Helpers::Board {
    /// A number whose change threads can wait for. std::atomic::wait would first yield, which on a busy core
    /// gives up a whole slice of time.
    struct Signal {
        void wait_while(std::uint32_t old) const {
            // About what it costs to sleep and be woken.
            constexpr std::chrono::microseconds spin{50};
            const auto until = std::chrono::steady_clock::now() + spin;
            while (value == old) {
                if (std::chrono::steady_clock::now() > until)
                    ::syscall(SYS_futex, &value, FUTEX_WAIT_PRIVATE, old, nullptr);
            }
        }

        void wake_all() const {
            ::syscall(SYS_futex, &value, FUTEX_WAKE_PRIVATE, std::numeric_limits<int>::max());
        }

        std::atomic<std::uint32_t> value = 0;
    };

    void help(std::size_t thread) {
        for (std::uint32_t seen = 0; dismissed.value == 0; n_notices.wait_while(seen)) {
            seen = n_notices.value;
            // The dismissal may have come with that notice.
            if (dismissed.value != 0) return;
            // Counted before it looks, so the owner cannot miss a helper that has seen the work.
            ++n_busy.value;
            if (const auto* open = work.load()) (*open)(thread);
            if (--n_busy.value == 0) n_busy.wake_all();
        }
    }

    void give_notice() {
        ++n_notices.value;
        n_notices.wake_all();
    }

    std::atomic<const std::function<void(std::size_t)>*> work = nullptr;
    Signal n_notices;
    Signal n_busy;
    Signal dismissed;
};

Helpers::Helpers(std::size_t n_threads) : n_threads_(n_threads), board_(std::make_shared<Board>()) {
    // Detached, since the child of a fork has no such thread to join.
    std::thread([board = board_, n_threads] {
        omp_set_num_threads(static_cast<int>(n_threads));
#pragma omp parallel
        {
            // The region's first thread has the owner's place, and leaves it free.
            const auto thread = static_cast<std::size_t>(omp_get_thread_num());
            thread == 0 ? board->dismissed.wait_while(0) : board->help(thread);
        }
    }).detach();
}

Helpers::~Helpers() {
    board_->dismissed.value = 1;
    board_->dismissed.wake_all();
    board_->give_notice();
}

void Helpers::share(const std::function<void(std::size_t)>& work) {
    board_->work = &work;
    board_->give_notice();
    work(0);
    board_->work = nullptr;
    while (const std::uint32_t n_busy = board_->n_busy.value) board_->n_busy.wait_while(n_busy);
}

}  // namespace spide
