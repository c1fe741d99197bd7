#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <list>
#include <memory>
#include <string>
#include <vector>

namespace spide {

/// The pauses between looks for a message. MPI's own waits spin; these sleep for a small part of the time
/// already waited, so a quick answer is seen quickly and a slow one costs next to no CPU time.
class Backoff {
public:
    explicit Backoff(std::chrono::microseconds longest) : longest_(longest) {}

    [[nodiscard]] std::chrono::microseconds waited() const {
        return std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::steady_clock::now() -
                                                                     start_);
    }
    [[nodiscard]] std::chrono::microseconds pause() const {
        return std::clamp(waited() / 8, std::chrono::microseconds{10}, longest_);
    }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    std::chrono::microseconds longest_;
};

/// The ranks, and messages of bytes between them. Nothing here waits for another rank, which may have been
/// stopped halfway through a message. With no launcher there is one rank and MPI is never started. Use it
/// from the main thread alone. MPI's default is to end the whole job on any error.
class World {
public:
    struct Delivery {
        std::size_t sender = 0;
        std::string bytes;
    };

    World();
    World(const World&) = delete;
    World& operator=(const World&) = delete;
    ~World();

    [[nodiscard]] std::size_t rank() const { return rank_; }
    [[nodiscard]] std::size_t size() const { return size_; }

    /// A long message gets on only during later calls. Ranks may share one, of up to 2 GiB.
    void post(std::size_t rank, std::shared_ptr<std::string> bytes);
    /// The messages that have come whole, each sender's in order.
    [[nodiscard]] std::vector<Delivery> poll();

    /// Every rank must call it, having taken in all that was sent to it.
    void finalize();
    /// Whether the launcher loses the exit code if a rank skips its exit handlers, even after finalize().
    /// MPICH takes leave of its launcher in one.
    [[nodiscard]] bool needs_exit_handlers() const;
    /// Ends all ranks, and gives the launcher this exit code.
    [[noreturn]] static void abort(int code);

private:
    struct Transfer;

    bool uses_mpi_;
    std::size_t rank_ = 0;
    std::size_t size_ = 1;
    std::list<Transfer> outgoing_;
    std::list<Transfer> incoming_;
};

}  // namespace spide
