#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/scratch_folder.hpp"

namespace spide::test {

using Words = std::vector<std::string>;

[[nodiscard]] Words operator+(Words first, const Words& second);

struct Ended {
    int code = 0;  ///< As a shell gives it: 128 plus the number of a fatal signal.
    std::string out;
    std::string err;
};

/// A program that a test has started in `folder`. It is killed at the end of the scope.
class Child {
public:
    /// As for env(1), the command may begin with settings such as A=1.
    Child(const std::filesystem::path& folder, const Words& command);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    [[nodiscard]] pid_t pid() const { return pid_; }
    /// The processes that it has started, oldest first.
    [[nodiscard]] std::vector<pid_t> children() const;
    /// The same for the ranks, if it is an MPI launcher.
    [[nodiscard]] std::vector<pid_t> ranks() const;
    [[nodiscard]] std::string err() const;
    [[nodiscard]] bool is_running();
    /// Returns false if the program ends first.
    bool wait_until(const std::function<bool()>& condition);
    Ended wait();

private:
    bool has_ended(int wait_options);

    ScratchFolder output_;
    pid_t pid_ = 0;
    std::optional<int> code_;
};

}  // namespace spide::test
