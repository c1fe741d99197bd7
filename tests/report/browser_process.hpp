#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "spawn/spawn.hpp"

namespace spide::test {

/// An open pipe or socket.
class Channel {
public:
    /// Takes over the result of a system call, and throws if that is an error.
    explicit Channel(int descriptor);

    [[nodiscard]] int descriptor() const { return descriptor_.get(); }
    void write(const std::string& bytes) const;
    /// Both wait for their bytes, and throw if the other end closes first.
    std::string read(std::size_t size);
    /// Takes `end` too, but leaves it out of the result.
    std::string read_until(const std::string& end);

private:
    void read_more();

    spawn::Descriptor descriptor_;
    std::string unread_;
};

/// A running browser, which is asked to end with this object.
class BrowserProcess {
public:
    /// The program finds the `inherited` descriptors as 3, 4 and so on.
    explicit BrowserProcess(std::vector<std::string> words, const std::vector<int>& inherited = {});
    BrowserProcess(const BrowserProcess&) = delete;
    BrowserProcess& operator=(const BrowserProcess&) = delete;
    ~BrowserProcess();

    /// False if the program is not on the PATH, or has ended.
    [[nodiscard]] bool is_running();

private:
    pid_t pid_ = 0;
};

}  // namespace spide::test
