#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>

#include "runner/crew.hpp"
#include "runner/job_process.hpp"
#include "runner/process.hpp"
#include "runner/progress.hpp"
#include "spide/error.hpp"
#include "spide/runner/runner.hpp"

namespace spide {
namespace {

int take_part(World& world, WorkerThread& worker, const std::function<int(Crew&)>& lead) {
    if (world.rank() != 0) {
        // mpirun kills all ranks once one has exited with an error, so only rank 0 ever does.
        serve_master(world, worker);
        return 0;
    }
    Crew crew(world, worker);
    const int code = lead(crew);
    const bool leaves_job = crew.has_busy_worker();
    if (const auto absent = crew.call_roll()) {
        say(fmt::format("{} does not answer, so MPI is asked to end all ranks, with exit code {}.",
                        crew.name(*absent), code));
        World::abort(code);
    }
    // A rank that is dismissed in the middle of a job skips its exit handlers.
    if (leaves_job && world.needs_exit_handlers()) World::abort(code);
    crew.dismiss();
    return code;
}

}  // namespace

int launch(int argc, char** argv, const Briefer& briefer, const std::function<int(Crew&)>& lead) {
    process::handle_signals();
    if (argc == 2 && argv[1] == job_process_argument) {
        serve_parent(briefer);
        return 0;
    }
    std::optional<World> world;
    try {
        world.emplace();
    } catch (const InputError& error) {
        say(fmt::format("{}: {}", program_invocation_short_name, error.what()));
        return 2;
    }
    WorkerThread worker(briefer);
    const int code = take_part(*world, worker, lead);
    world->finalize();
    if (worker.is_busy()) {
        // A job cannot be cancelled, and must not see static objects destroyed under it.
        std::fflush(nullptr);
        std::_Exit(code);
    }
    return code;
}

}  // namespace spide
