#pragma once

#include <filesystem>
#include <optional>

#include "spawn/spawn.hpp"
#include "spawn/stream_tail.hpp"

namespace spide::spawn {

/// How a program ended, and the last that it printed.
struct Ending {
    std::optional<int> status;  ///< As waitpid gives it; none if its time ran out.
    StreamTail output;
    StreamTail errors;
};

/// A private scratch folder under TMPDIR, for programs that nobody vouches for. Neither the folder nor
/// their processes outlast it, however this process ends.
///
/// For that it starts a janitor, a second copy of this program that sleeps until its socket to the
/// workspace closes. If the janitor is killed too, the next workspace on the host removes the folder.
class Workspace {
public:
    /// Throws std::system_error.
    Workspace();
    Workspace(const Workspace&) = delete;
    Workspace& operator=(const Workspace&) = delete;
    ~Workspace();

    /// Absolute.
    [[nodiscard]] const std::filesystem::path& path() const { return folder_.path; }

    /// Runs a program with no input, in a process group of its own, which is killed when the program
    /// ends or `seconds` have passed. With `echo`, all that it prints is passed on to standard error.
    [[nodiscard]] Ending run(Launch launch, double seconds, bool echo) const;

private:
    struct Folder {
        Folder();
        Folder(const Folder&) = delete;
        Folder& operator=(const Folder&) = delete;
        ~Folder();

        std::filesystem::path path;
        Descriptor lock;  ///< A folder that nobody has locked is abandoned.
    };

    Folder folder_;
    Descriptor socket_;  ///< The janitor kills the last process group announced here, unless that is 0.
    pid_t janitor_ = 0;
};

}  // namespace spide::spawn
