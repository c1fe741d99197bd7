#include "runner/job_process.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>

#include "runner/worker.hpp"
#include "store/file.hpp"

namespace spide {
namespace {

/// The child finds this in the file on its standard input, and appends the Outcome.
struct Request {
    message::Setup setup;
    JobId job;

    static void fields(auto& self, auto& visit) {
        message::Setup::fields(self.setup, visit);
        visit(self.job);
    }
};

void check(int error) {
    if (error != 0)
        throw std::system_error(error, std::generic_category(), "cannot start a process for the job");
}

/// Returns the status of waitpid. A fork without an exec would be unsafe beside MPI and OpenMP.
int spawn_and_wait(const File& input) {
    posix_spawn_file_actions_t actions;
    check(posix_spawn_file_actions_init(&actions));
    const std::unique_ptr<posix_spawn_file_actions_t, int (*)(posix_spawn_file_actions_t*)> actions_owner(
        &actions, posix_spawn_file_actions_destroy);
    check(posix_spawn_file_actions_adddup2(&actions, input.descriptor(), STDIN_FILENO));

    // A request to stop must not kill the child before it has a handler.
    posix_spawnattr_t attributes;
    check(posix_spawnattr_init(&attributes));
    const std::unique_ptr<posix_spawnattr_t, int (*)(posix_spawnattr_t*)> attributes_owner(
        &attributes, posix_spawnattr_destroy);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    check(posix_spawnattr_setsigmask(&attributes, &blocked));
    check(posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK));

    std::string argument(job_process_argument);
    const std::array<char*, 3> arguments{program_invocation_name, argument.data(), nullptr};
    pid_t child = 0;
    check(posix_spawn(&child, "/proc/self/exe", &actions, &attributes, arguments.data(), environ));
    int status = 0;
    if (TEMP_FAILURE_RETRY(::waitpid(child, &status, 0)) < 0) check(errno);
    return status;
}

bool killed_from_outside(int status) {
    if (!WIFSIGNALED(status)) return false;
    const int signal = WTERMSIG(status);
    return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}

std::string cause_of_death(int status) {
    if (!WIFSIGNALED(status)) return fmt::format("its process exited with code {}", WEXITSTATUS(status));
    return fmt::format("its process died of signal {} ({}){}", WTERMSIG(status),
                       ::strsignal(WTERMSIG(status)),
                       WTERMSIG(status) == SIGKILL ? ", perhaps for lack of memory" : "");
}

}  // namespace

message::Outcome run_in_own_process(const message::Setup& setup, JobId job) {
    const auto request = message::encode(Request{setup, job});
    for (bool first_try = true;; first_try = false) {
        File exchange(::memfd_create("spide-job", MFD_CLOEXEC), "the file shared with the job's process");
        if (exchange.descriptor() < 0) check(errno);
        exchange.write(request);
        exchange.rewind();
        const int status = spawn_and_wait(exchange);
        exchange.rewind();
        const auto reply = exchange.read_to_end().substr(request.size());
        if (status == 0 && !reply.empty()) return message::decode<message::Outcome>(reply);
        if (!first_try || !killed_from_outside(status)) {
            message::Outcome outcome;
            outcome.record.error = cause_of_death(status);
            outcome.died = true;
            return outcome;
        }
        // A kill of the whole run may reach the child first, and one stray kill is no fault of the job.
        std::this_thread::sleep_for(std::chrono::seconds{1});
    }
}

void serve_parent(const JobFunction& compute) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    File exchange(STDIN_FILENO, "the file shared with the rank");
    const auto request = message::decode<Request>(exchange.read_to_end());
    exchange.write(message::encode(Worker::from_setup(request.setup, compute).carry_out({request.job})));
}

}  // namespace spide
