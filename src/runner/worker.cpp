#include "runner/worker.hpp"

#include <utility>

#include "runner/job_process.hpp"
#include "runner/process.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/numerics/simd.hpp"

namespace spide {

using namespace message;

Worker::Worker(Setup setup, Threads threads, const Briefer& briefer)
    : setup_(std::move(setup)), threads_(threads) {
    if (!setup_.simd.empty()) use_simd_target(setup_.simd);
    // A job's own process inherits the wider mask, and its parent is no launcher.
    if (std::exchange(threads_.unbind, false)) process::unbind();
    set_thread_count(threads_.n_threads);
    compute_ = briefer(setup_.briefing);
}

Outcome Worker::carry_out(const Order& order) const {
    Outcome outcome;
    try {
        outcome = order.isolation == Isolation::none ? Outcome{compute_(order.job)}
                                                     : run_in_own_process(setup_, threads_, order.job);
    } catch (const std::exception& error) {
        outcome.record.error = error.what();
    }
    outcome.record.job = order.job;
    return outcome;
}

WorkerThread::WorkerThread(Briefer briefer)
    : briefer_(std::move(briefer)), thread_([this](const std::stop_token& stop) { serve(stop); }) {}

void WorkerThread::give(Letter letter) {
    const std::lock_guard lock(mutex_);
    if (letter.kind == Kind::threads) {
        threads_ = decode<Threads>(letter.body);
        return;
    }
    task_ = std::move(letter);
    busy_ = true;
    given_.notify_one();
}

std::optional<Letter> WorkerThread::answer(std::chrono::microseconds patience) {
    std::unique_lock lock(mutex_);
    if (patience.count() > 0) answered_.wait_for(lock, patience, [&] { return answer_.has_value(); });
    if (answer_) busy_ = false;
    return std::exchange(answer_, std::nullopt);
}

void WorkerThread::serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (given_.wait(lock, stop, [&] { return task_.has_value(); })) {
        const Letter task = *std::exchange(task_, std::nullopt);
        lock.unlock();
        Letter answer = follow(task);
        lock.lock();
        answer_ = std::move(answer);
        answered_.notify_one();
    }
}

Letter WorkerThread::follow(const Letter& task) {
    if (task.kind == Kind::order) return letter(worker_->carry_out(decode<Order>(task.body)));
    try {
        worker_.emplace(decode<Setup>(task.body), threads_, briefer_);
        return letter(Ready{simd_target(), ""});
    } catch (const std::exception& error) {
        return letter(Ready{"", error.what()});
    }
}

void serve_master(World& world, WorkerThread& worker) {
    using namespace std::chrono_literals;
    // A busy rank only listens for the roll call, and so can sleep longer.
    constexpr auto idle_pause = 10ms;
    constexpr auto busy_pause = 100ms;
    Backoff since_news(idle_pause);
    const auto tell = [&](Letter letter) {
        letter.stop_requested = process::stop_requested();
        world.post(0, sealed(letter));
        since_news = Backoff(idle_pause);
    };
    tell(letter(Hello{process::place()}));
    for (bool called = false;;) {
        for (const World::Delivery& delivery : world.poll()) {
            auto letter = decode<Letter>(delivery.bytes);
            if (letter.kind == Kind::dismissal) return;
            called = letter.kind == Kind::roll_call;
            called ? tell({Kind::present}) : worker.give(std::move(letter));
        }
        if (called || !worker.is_busy()) {
            std::this_thread::sleep_for(since_news.pause());
        } else if (auto answer = worker.answer(busy_pause)) {
            tell(*std::move(answer));
        } else if (since_news.waited() >= 1s) {
            tell({Kind::heartbeat});
        }
    }
}

}  // namespace spide
