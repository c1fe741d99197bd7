#include "runner/worker.hpp"

#include <utility>

#include "runner/job_process.hpp"
#include "runner/process.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/numerics/simd.hpp"

namespace spide {
namespace {

const Job& job_of(const Study& study, JobId id) {
    if (const Job* job = study.find(id)) return *job;
    throw std::runtime_error("this rank does not know the job; do all run one build?");
}

}  // namespace

Worker::Worker(Study study, message::Setup setup, JobFunction compute)
    : study_(std::move(study)), setup_(std::move(setup)), compute_(std::move(compute)) {
    // A job's own process inherits the wider mask, and its parent is no launcher.
    if (std::exchange(setup_.threads.unbind, false)) process::unbind();
    // Nor need it look for every program again.
    setup_.commands.clear();
    set_thread_count(setup_.threads.n_threads);
}

Worker Worker::from_setup(const message::Setup& setup, const JobFunction& compute) {
    if (!setup.simd.empty()) use_simd_target(setup.simd);
    const Study study = Study(setup.scenario, "the scenario").at({setup.folder});
    std::vector<Job> commands;
    commands.reserve(setup.commands.size());
    for (const JobId id : setup.commands) commands.push_back(job_of(study, id));
    study.check_programs(commands);
    return {study, setup, compute};
}

message::Outcome Worker::carry_out(const message::Order& order) const {
    message::Outcome outcome;
    try {
        const Job& job = job_of(study_, order.job);
        if (order.isolation == Isolation::none) {
            outcome.record = compute_(study_, job);
        } else {
            outcome = run_in_own_process(setup_, order.job);
        }
    } catch (const std::exception& error) {
        outcome.record.error = error.what();
    }
    outcome.record.job = order.job;
    outcome.stop_requested = process::stop_requested();
    return outcome;
}

void serve_master(const World& world, const JobFunction& compute) {
    const auto say = [&](const auto& what) {
        world.send(0, message::encode(what));
        return world.receive(0);
    };
    const auto setup = say(message::Hello{process::place()});
    if (setup.empty()) return;
    std::optional<Worker> worker;
    try {
        worker = Worker::from_setup(message::decode<message::Setup>(setup), compute);
    } catch (const std::exception& error) {
        say(message::Ready{"", error.what()});
        return;
    }
    for (auto order = say(message::Ready{simd_target(), ""}); !order.empty();) {
        order = say(worker->carry_out(message::decode<message::Order>(order)));
    }
}

}  // namespace spide
