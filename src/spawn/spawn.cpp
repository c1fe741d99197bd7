#include "spawn/spawn.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <system_error>

#include "spawn/become.hpp"

namespace spide::spawn {
namespace {

/// As exec takes them: with a null at the end.
std::vector<char*> pointers_to(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
    return pointers;
}

/// The child shares this stack until it executes the program or exits, and this thread waits for that.
/// posix_spawn works the same way, but can close all descriptors only from glibc 2.34 on, and cannot
/// announce the child.
[[gnu::noinline]] pid_t start_child(Transition& transition) {
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
    const pid_t child = ::vfork();
    if (child == 0) become(transition);
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
    if (child < 0) transition.error = errno;
    return child;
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
    Transition transition{launch, pointers_to(launch.arguments), pointers_to(launch.environment), own_cpus()};
    // No handler of this process may run in the child.
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    const pid_t child = start_child(transition);
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);

    if (transition.error == 0) return child;
    if (child > 0) wait_for(child);
    throw std::system_error(transition.error, std::generic_category(),
                            "cannot start " + launch.arguments.at(0));
}

void announce(int socket, pid_t id) {
    TEMP_FAILURE_RETRY(::send(socket, &id, sizeof id, MSG_NOSIGNAL));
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
