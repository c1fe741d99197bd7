#include "spawn/spawn.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <memory>
#include <system_error>

#include "spawn/affinity.hpp"

namespace spide::spawn {
namespace {

/// As exec takes them: with a null at the end.
std::vector<char*> pointers_to(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
    return pointers;
}

}  // namespace

void check(std::int64_t result, const std::string& what) {
    if (result < 0) throw std::system_error(errno, std::generic_category(), what);
}

Descriptor::~Descriptor() {
    if (number_ >= 0) ::close(number_);
}

std::vector<std::string> own_environment() {
    std::vector<std::string> variables;
    for (char** variable = environ; *variable != nullptr; ++variable) variables.emplace_back(*variable);
    return variables;
}

pid_t start(Launch launch) {
    const auto require = [&](int error) {
        if (error != 0)
            throw std::system_error(error, std::generic_category(), "cannot start " + launch.arguments.at(0));
    };

    posix_spawn_file_actions_t actions;
    require(posix_spawn_file_actions_init(&actions));
    const std::unique_ptr<posix_spawn_file_actions_t, int (*)(posix_spawn_file_actions_t*)> actions_owner(
        &actions, posix_spawn_file_actions_destroy);
    for (int target = 0; const int source : launch.streams) {
        require(source == no_stream
                    ? posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0)
                    : posix_spawn_file_actions_adddup2(&actions, source, target));
        ++target;
    }
    require(posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1));
    if (!launch.directory.empty())
        require(posix_spawn_file_actions_addchdir_np(&actions, launch.directory.c_str()));

    posix_spawnattr_t attributes;
    require(posix_spawnattr_init(&attributes));
    const std::unique_ptr<posix_spawnattr_t, int (*)(posix_spawnattr_t*)> attributes_owner(
        &attributes, posix_spawnattr_destroy);
    sigset_t signals;
    sigfillset(&signals);
    require(posix_spawnattr_setsigdefault(&attributes, &signals));
    sigemptyset(&signals);
    for (const int signal : launch.blocked_signals) sigaddset(&signals, signal);
    require(posix_spawnattr_setsigmask(&attributes, &signals));
    require(posix_spawnattr_setflags(&attributes,
                                     static_cast<short>(POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                                                        (launch.own_session ? POSIX_SPAWN_SETSID : 0))));

    const auto arguments = pointers_to(launch.arguments);
    const auto environment = pointers_to(launch.environment);
    // The child takes this thread's mask, and should have the whole team's.
    const Cpus mask = affinity_of(0);
    bind_to(own_cpus());
    pid_t child = 0;
    const int error = posix_spawn(&child, launch.program.c_str(), &actions, &attributes, arguments.data(),
                                  environment.data());
    bind_to(mask);
    require(error);
    return child;
}

int wait_for(pid_t child) {
    int status = 0;
    check(TEMP_FAILURE_RETRY(::waitpid(child, &status, 0)), "cannot wait for a process");
    return status;
}

std::string describe_end(int status) {
    if (!WIFSIGNALED(status)) return fmt::format("exited with code {}", WEXITSTATUS(status));
    return fmt::format("died of signal {} ({}){}", WTERMSIG(status), ::strsignal(WTERMSIG(status)),
                       WTERMSIG(status) == SIGKILL ? ", perhaps for lack of memory" : "");
}

}  // namespace spide::spawn
