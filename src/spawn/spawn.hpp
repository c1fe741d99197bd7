#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

/// Starting other processes. A fork without an exec would be unsafe beside MPI and OpenMP.
namespace spide::spawn {

/// Throws std::system_error with `what` if `result` is negative, as when a system call has set errno.
void check(std::int64_t result, const std::string& what);

/// Owns a file descriptor.
class Descriptor {
public:
    explicit Descriptor(int number = -1) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor();

    /// Negative if it owns none.
    [[nodiscard]] int get() const { return number_; }

private:
    int number_;
};

/// This program's own file, even if a new build has replaced it since.
inline constexpr const char* this_program = "/proc/self/exe";

/// In place of a descriptor: /dev/null.
inline constexpr int no_stream = -1;

/// KEY=VALUE for each variable of this process.
[[nodiscard]] std::vector<std::string> own_environment();

/// All that a new process gets from this one, beside own_cpus(). Other descriptors are closed, and signals
/// have their default actions.
struct Launch {
    std::filesystem::path program;
    std::vector<std::string> arguments;  ///< The first is the program's name, as in argv.
    std::vector<std::string> environment = own_environment();
    std::filesystem::path directory{};  ///< Empty for the current one.
    /// What becomes its standard input, output and error.
    std::array<int, 3> streams{no_stream, no_stream, no_stream};
    std::vector<int> blocked_signals{};
    /// Whether it leads a new session and process group, which a signal to this group does not reach.
    bool own_session = false;
    /// A socket on which the new process announces its id before the program runs, and then 0 if it cannot
    /// run. So the peer hears of it even if this process is killed in between.
    std::optional<int> witness{};
};

/// Throws std::system_error, also where the program cannot be executed.
[[nodiscard]] pid_t start(Launch launch);

/// Sends a process id. A peer that has gone is no error.
void announce(int socket, pid_t id);

/// Returns the status of waitpid.
int wait_for(pid_t child);

/// Such as "exited with code 1" or "died of signal 11 (Segmentation fault)".
[[nodiscard]] std::string describe_end(int status);

}  // namespace spide::spawn
