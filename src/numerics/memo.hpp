#pragma once

#include <map>
#include <utility>

#include "numerics/stopwatch.hpp"

namespace spide {

/// The time that some results took to make.
struct MemoTime {
    double seconds = 0;
    double reused_seconds = 0;  ///< The part that was spent before they were asked for.

    void operator+=(const MemoTime& other) {
        seconds += other.seconds;
        reused_seconds += other.reused_seconds;
    }
    [[nodiscard]] MemoTime operator-(const MemoTime& earlier) const {
        return {seconds - earlier.seconds, reused_seconds - earlier.reused_seconds};
    }
};

/// Keeps results by all that decides them, and counts the time that this saves.
template <class Key, class Value>
class Memo {
public:
    /// What `make()` returns. It is called only for a new key.
    template <class Make>
    [[nodiscard]] const Value& recall(Key key, const Make& make) {
        auto kept = kept_.find(key);
        if (kept == kept_.end()) {
            const Stopwatch stopwatch;
            kept = kept_.emplace(std::move(key), Kept{make(), stopwatch.seconds()}).first;
        } else {
            time_.reused_seconds += kept->second.seconds;
        }
        time_.seconds += kept->second.seconds;
        return kept->second.value;
    }

    /// Of all the results that it has returned.
    [[nodiscard]] MemoTime time() const { return time_; }

private:
    struct Kept {
        Value value;
        double seconds = 0;
    };

    std::map<Key, Kept> kept_;
    MemoTime time_;
};

}  // namespace spide
