#pragma once

#include <string>
#include <string_view>

#include "spide/runner/queue.hpp"
#include "spide/runner/threads.hpp"
#include "store/bytes.hpp"

/// What the master and a worker say to each other. They take turns, so neither can block the other:
///
///     worker   Hello          Ready          Outcome          Outcome
///     master          Setup          Order            Order            (empty)
///
/// In any of its turns the master may send an empty message, which dismisses the worker.
namespace spide::message {

struct Hello {
    RankPlace place;

    static void fields(auto& self, auto& visit) {
        auto& p = self.place;
        visit(p.host, p.cpus, p.launcher_cpus, p.allocated_cpus, p.bound_by_default);
    }
};

struct Setup {
    std::string scenario;
    std::string folder;  ///< As CommandSite::folder.
    std::string simd;    ///< Empty for the fastest.
    RankThreads threads;
    std::vector<JobId> commands{};  ///< A job of each task whose command may have to run.

    static void fields(auto& self, auto& visit) {
        visit(self.scenario, self.folder, self.simd, self.threads.n_threads, self.threads.unbind,
              self.commands);
    }
};

struct Ready {
    std::string simd;
    std::string error;  ///< Why the worker cannot follow the Setup, if so.

    static void fields(auto& self, auto& visit) { visit(self.simd, self.error); }
};

struct Order {
    JobId job;
    Isolation isolation = Isolation::none;

    static void fields(auto& self, auto& visit) { visit(self.job, self.isolation); }
};

struct Outcome {
    Record record;
    bool died = false;            ///< Whether its own process died; the record's error says how.
    bool stop_requested = false;  ///< Whether the worker has had SIGUSR1.

    static void fields(auto& self, auto& visit) { visit(self.record, self.died, self.stop_requested); }
};

template <class Message>
[[nodiscard]] std::string encode(const Message& message) {
    ByteWriter writer;
    Message::fields(message, writer);
    return writer.take();
}

template <class Message>
[[nodiscard]] Message decode(std::string_view bytes) {
    ByteReader reader(bytes);
    Message message;
    Message::fields(message, reader);
    return message;
}

}  // namespace spide::message
