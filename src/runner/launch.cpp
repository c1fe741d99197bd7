#include "runner/crew.hpp"
#include "runner/job_process.hpp"
#include "runner/master.hpp"
#include "runner/process.hpp"
#include "runner/worker.hpp"
#include "spide/runner/runner.hpp"

namespace spide {

int launch(int argc, char** argv, const JobFunction& compute,
           const std::function<int(const RunStudy&)>& lead) {
    process::handle_signals();
    if (argc == 2 && argv[1] == job_process_argument) {
        serve_parent(compute);
        return 0;
    }
    const World world;
    if (world.rank() != 0) {
        // mpirun kills all ranks once one has exited with an error, so only rank 0 ever does.
        serve_master(world, compute);
        return 0;
    }
    Crew crew(world, compute);
    return lead(
        [&](const Study& study, const RunOptions& options) { return lead_run(study, options, crew); });
}

}  // namespace spide
