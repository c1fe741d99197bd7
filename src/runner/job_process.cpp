#include "runner/job_process.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "runner/worker.hpp"
#include "spawn/spawn.hpp"
#include "store/file.hpp"

namespace spide {
namespace {

/// The child finds this in the file on its standard input, and appends the Outcome.
struct Request {
    message::Setup setup;
    message::Threads threads;
    JobId job;

    static void fields(auto& self, auto& visit) {
        message::Setup::fields(self.setup, visit);
        message::Threads::fields(self.threads, visit);
        visit(self.job);
    }
};

/// Returns the status of waitpid.
int spawn_and_wait(const File& input) {
    // A request to stop must not kill the child before it has a handler.
    return spawn::wait_for(
        spawn::start({.program = spawn::this_program,
                      .arguments = {program_invocation_name, std::string(job_process_argument)},
                      .streams = {input.descriptor(), STDOUT_FILENO, STDERR_FILENO},
                      .blocked_signals = {SIGUSR1}}));
}

bool killed_from_outside(int status) {
    if (!WIFSIGNALED(status)) return false;
    const int signal = WTERMSIG(status);
    return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}

}  // namespace

message::Outcome run_in_own_process(const message::Setup& setup, message::Threads threads, JobId job) {
    const auto request = encode(Request{setup, threads, job});
    for (bool first_try = true;; first_try = false) {
        File exchange(::memfd_create("spide-job", MFD_CLOEXEC), "the file shared with the job's process");
        spawn::check(exchange.descriptor(), "cannot start a process for the job");
        exchange.write(request);
        exchange.rewind();
        const int status = spawn_and_wait(exchange);
        exchange.rewind();
        const auto reply = exchange.read_to_end().substr(request.size());
        if (status == 0 && !reply.empty()) return decode<message::Outcome>(reply);
        if (!first_try || !killed_from_outside(status)) {
            message::Outcome outcome;
            outcome.record.error = "its process " + spawn::describe_end(status);
            outcome.died = true;
            return outcome;
        }
        // A kill of the whole run may reach the child first, and one stray kill is no fault of the job.
        std::this_thread::sleep_for(std::chrono::seconds{1});
    }
}

void serve_parent(const Briefer& briefer) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    File exchange(STDIN_FILENO, "the file shared with the rank");
    const auto request = decode<Request>(exchange.read_to_end());
    exchange.write(encode(Worker(request.setup, request.threads, briefer).carry_out({request.job})));
}

}  // namespace spide
