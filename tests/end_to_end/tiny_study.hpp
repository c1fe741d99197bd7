#pragma once

#include <gtest/gtest.h>

#include "child.hpp"
#include "spide/store/store.hpp"
#include "spide/study/study.hpp"

namespace spide::test {

/// mpirun as any user can run it on any number of cores: the build's, or the one that SPIDE_MPIEXEC names.
[[nodiscard]] Words mpirun(int n_ranks);

[[nodiscard]] testing::AssertionResult says(const std::string& text, std::string_view expected);
[[nodiscard]] testing::AssertionResult exits(const Ended& ended, int code);

/// A folder with tiny.json in it, in which the programs run.
class TinyStudy : public testing::Test {
protected:
    static constexpr std::size_t n_jobs = 20;
    static inline const Words spide{SPIDE_PROGRAM};
    static inline const Words spide_mpi{SPIDE_MPI_PROGRAM, "tiny.json"};
    static inline const Words stand_in{STAND_IN_PROGRAM, "tiny.json"};

    TinyStudy();

    Ended run(const Words& command) const { return Child(folder.path(), command).wait(); }
    /// Replaces the first `from` in tiny.json.
    void edit(std::string_view from, std::string_view to) const;
    [[nodiscard]] Study study(std::size_t replicates = 1) const;
    /// Of the jobs that the last run on the store finished.
    [[nodiscard]] std::int64_t n_last_run() const { return read_store(store).runs.back().jobs_done; }
    /// Whether the HDF5 file is all there is beside the report, and has the tables that the library makes
    /// with no runner.
    [[nodiscard]] testing::AssertionResult is_complete(std::size_t replicates = 1) const;

    ScratchFolder folder;
    std::filesystem::path store = folder / "results/tiny.h5";
};

}  // namespace spide::test
