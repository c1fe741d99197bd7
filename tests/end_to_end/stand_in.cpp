// spide_mpi with jobs that misbehave as these environment variables say, for tests and benchmarks:
//
//   STAND_IN_SLEEP_MS   each job first sleeps this long
//   STAND_IN_CANNED     if set, only the first replicate of each task is computed, and then copied
//   STAND_IN_FAULT      throw, segv, kill, exit or hang: what the jobs in STAND_IN_JOBS do instead
//   STAND_IN_ONCE       if set, a folder that the first of those jobs makes; only that job misbehaves
//   STAND_IN_LOG        a file to which the id of each job is appended as it starts

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

#include "spide/work/job_id.hpp"
#include "study_main.hpp"

namespace spide {
namespace {

std::string setting(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

void misbehave(const std::string& fault) {
    if (fault == "throw") throw std::runtime_error("the stand-in threw");
    while (fault == "hang") ::pause();
    ::prctl(PR_SET_DUMPABLE, 0);
    std::signal(SIGSEGV, SIG_DFL);  // A sanitizer would turn the crash into an exit.
    if (fault == "segv") std::raise(SIGSEGV);
    if (fault == "kill") std::raise(SIGKILL);
    std::_Exit(3);
}

bool is_faulty(const std::string& id) {
    const auto once = setting("STAND_IN_ONCE");
    return setting("STAND_IN_JOBS").find(id) != std::string::npos &&
           (once.empty() || std::filesystem::create_directory(once));
}

Record canned(const Study& study, Job job) {
    static std::map<std::uint32_t, Record> records;
    job.replicate = 1;
    if (!records.contains(job.task)) records[job.task] = study.run(job);
    return records[job.task];
}

Record compute(const Study& study, const Job& job) {
    const auto id = to_string(job.id);
    if (const auto log = setting("STAND_IN_LOG"); !log.empty())
        std::ofstream(log, std::ios::app) << id + "\n";
    const std::chrono::duration<double, std::milli> sleep(std::atof(setting("STAND_IN_SLEEP_MS").c_str()));
    std::this_thread::sleep_for(sleep);
    if (is_faulty(id)) misbehave(setting("STAND_IN_FAULT"));
    auto record = setting("STAND_IN_CANNED").empty() ? study.run(job) : canned(study, job);
    record.seconds += sleep.count() / 1000;
    return record;
}

}  // namespace
}  // namespace spide

int main(int argc, char** argv) {
    return spide::cli::study_main(argc, argv, spide::compute);
}
