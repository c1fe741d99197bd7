#include "runner/process.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <string>
#include <utility>
#include <vector>

#include "runner/binding_request.hpp"

namespace spide {
namespace {

/// What `question` answers in a process that has only these variables.
bool with_only(std::vector<std::string> variables, bool (*question)()) {
    std::vector<char*> pointers(variables.size() + 1);
    for (std::size_t i = 0; i < variables.size(); ++i) pointers[i] = variables[i].data();
    char** const before = std::exchange(environ, pointers.data());
    const bool answer = question();
    environ = before;
    return answer;
}

TEST(Launcher, IsKnownByItsVariables) {
    struct Case {
        std::vector<std::string> variables;
        bool has_launcher;
        bool is_one_of_several;
    };
    const std::vector<Case> cases{
        {{}, false, false},
        // A batch script, srun with one task, and srun with no process manager.
        {{"SLURM_NTASKS=4", "SLURM_PROCID=0"}, false, false},
        {{"SLURM_STEP_NUM_TASKS=1"}, false, false},
        {{"SLURM_STEP_NUM_TASKS=4"}, true, true},
        // Open MPI's mpirun, the second time from daemons that are a step of Slurm's.
        {{"OMPI_COMM_WORLD_SIZE=4", "PMIX_RANK=0"}, true, true},
        {{"OMPI_COMM_WORLD_SIZE=1", "PMIX_RANK=0", "SLURM_STEP_NUM_TASKS=4"}, true, false},
        // MPICH's, as it is by default and with -pmi-port.
        {{"PMI_SIZE=4", "PMI_RANK=0", "MPI_LOCALNRANKS=1"}, true, true},
        {{"PMI_PORT=node:1", "PMI_ID=0", "MPI_LOCALNRANKS=1"}, true, false},
        {{"PMI_PORT=node:1", "PMI_ID=0", "MPI_LOCALNRANKS=4"}, true, true},
        {{"PMI_PORT=node:1", "PMI_ID=1", "MPI_LOCALNRANKS=1"}, true, true}};

    for (const auto& [variables, has_launcher, is_one_of_several] : cases) {
        SCOPED_TRACE(testing::PrintToString(variables));
        EXPECT_EQ(with_only(variables, process::has_launcher), has_launcher);
        EXPECT_EQ(with_only(variables, process::is_one_of_several), is_one_of_several);
    }
}

TEST(Launcher, IsAskedForABindingByAnOptionOrAParameter) {
    for (const char* word :
         {"--bind-to", "-map-by", "--cpu-set=0,1", "hwloc_base_binding_policy",
          "OMPI_MCA_hwloc_base_cpu_list=0", "PRTE_MCA_rmaps_default_mapping_policy=core"}) {
        EXPECT_TRUE(is_binding_request(word)) << word;
    }
    for (const char* word : {"", "-", "--", "-n", "--threads=2", "rankfile", "NOTE=hwloc_base_cpu_list"})
        EXPECT_FALSE(is_binding_request(word)) << word;
}

}  // namespace
}  // namespace spide
