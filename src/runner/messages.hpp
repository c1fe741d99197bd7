#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "spide/runner/queue.hpp"
#include "spide/runner/threads.hpp"
#include "work/bytes.hpp"

/// What the master and a worker say to each other:
///
///     worker   Hello                   Ready          Outcome   ...              Present
///     master          Threads  Setup          Order             ...   RollCall             Dismissal
///
/// Each workload begins with a Setup. A busy worker also sends a Heartbeat every second, and gets no Setup or
/// Order. The RollCall may come at any time.
namespace spide::message {

enum class Kind : char {
    hello,
    threads,
    setup,
    ready,
    order,
    outcome,
    heartbeat,
    roll_call,
    present,
    dismissal
};

struct Hello {
    static constexpr Kind kind = Kind::hello;
    RankPlace place;

    static void fields(auto& self, auto& visit) {
        auto& p = self.place;
        visit(p.host, p.cpus, p.launcher_cpus, p.allocated_cpus, p.bound_by_default);
    }
};

struct Threads : RankThreads {
    static constexpr Kind kind = Kind::threads;

    static void fields(auto& self, auto& visit) { visit(self.n_threads, self.unbind); }
};

/// The same for all ranks, since it may be large.
struct Setup {
    static constexpr Kind kind = Kind::setup;
    std::string briefing;
    std::string simd;  ///< Empty to leave the target as it is.

    static void fields(auto& self, auto& visit) { visit(self.briefing, self.simd); }
};

struct Ready {
    static constexpr Kind kind = Kind::ready;
    std::string simd;
    std::string error;  ///< Why the worker cannot follow the Setup, if so.

    static void fields(auto& self, auto& visit) { visit(self.simd, self.error); }
};

struct Order {
    static constexpr Kind kind = Kind::order;
    JobId job;
    Isolation isolation = Isolation::none;

    static void fields(auto& self, auto& visit) { visit(self.job, self.isolation); }
};

struct Outcome {
    static constexpr Kind kind = Kind::outcome;
    Record record;
    bool died = false;  ///< Whether its own process died; the record's error says how.

    static void fields(auto& self, auto& visit) { visit(self.record, self.died); }
};

/// Any message.
struct Letter {
    Kind kind{};
    std::string body{};
    bool stop_requested = false;  ///< Whether its sender has had SIGUSR1.

    static void fields(auto& self, auto& visit) { visit(self.kind, self.body, self.stop_requested); }
};

template <class Message>
[[nodiscard]] Letter letter(const Message& message) {
    return {Message::kind, encode(message)};
}

[[nodiscard]] inline std::shared_ptr<std::string> sealed(const Letter& letter) {
    return std::make_shared<std::string>(encode(letter));
}

}  // namespace spide::message
