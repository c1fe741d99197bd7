// `mpirun spide_mpi fit`, as users run it.

#include <csignal>
#include <map>

#include "tiny_study.hpp"

namespace spide::test {
namespace {

namespace fs = std::filesystem;

class SharedFit : public TinyStudy {
protected:
    void SetUp() override {
        ASSERT_TRUE(
            exits(run(spide + Words{"simulate", "--out", "cohort", "--set", "S=12", "--set", "n_per=200",
                                    "--set", "n_types=4", "--set", "n_genes=120", "--set",
                                    "n_housekeeping=60", "--set", "n_markers=5", "--set", "n_planted=5"}),
                  0));
    }

    /// All that the folder holds, which it then removes.
    std::map<std::string, std::string> take_files() const {
        std::map<std::string, std::string> files;
        for (const fs::path& file : fs::directory_iterator(folder / "fit"))
            files[file.filename()] = fs::is_directory(file) ? "a folder" : read_file(file);
        fs::remove_all(folder / "fit");
        return files;
    }

    [[nodiscard]] bool has_saved(std::string_view name) const {
        std::error_code unknown;
        for (const fs::path& results : fs::directory_iterator(folder / "fit/.spide.unfinished", unknown)) {
            if (fs::exists(results / name, unknown)) return true;
        }
        return false;
    }

    const Words fit{"fit", "cohort", "--out", "fit", "--check"};
    const Words ranks = mpirun(3) + Words{SPIDE_MPI_PROGRAM};
};

TEST_F(SharedFit, RanksChangeNoFileForAnyKindOfMethod) {
    for (const Words& more : {Words{}, Words{"--method", "slopes", "--maps", "4", "--permutations", "3"}}) {
        const Ended alone = run(spide + fit + more);
        ASSERT_TRUE(exits(alone, 0));
        const auto expected = take_files();

        for (const Words& program : {ranks, Words{SPIDE_MPI_PROGRAM}}) {
            const Ended shared = run(program + fit + more);

            ASSERT_TRUE(exits(shared, 0));
            EXPECT_EQ(shared.out, alone.out);
            EXPECT_TRUE(take_files() == expected);
        }
    }
}

TEST_F(SharedFit, AKilledRunGoesOnUnderEitherProgramWithoutForce) {
    const Words command = fit + Words{"--maps", "60", "--permutations", "20"};
    ASSERT_TRUE(exits(run(spide + command), 0));
    const auto expected = take_files();
    for (const Words& program : {spide, ranks}) {
        Child child(folder.path(), ranks + command);
        ASSERT_TRUE(child.wait_until([&] { return has_saved("toroidal_shift-0"); }));
        for (const pid_t rank : child.ranks()) ::kill(rank, SIGKILL);
        ASSERT_NE(child.wait().code, 0);
        EXPECT_TRUE(exits(run(spide + fit), 2)) << "Another command may not replace its files.";

        ASSERT_TRUE(exits(run(program + command), 0));

        EXPECT_TRUE(take_files() == expected);
    }
}

TEST_F(SharedFit, AProcessThatIsKilledAsSoonAsItHasTablesGoesOnWithoutForce) {
    const Words command = spide + fit + Words{"--maps", "100", "--permutations", "100"};
    Child child(folder.path(), command);
    ASSERT_TRUE(child.wait_until([&] { return fs::exists(folder / "fit/calls.csv"); }));
    ::kill(child.pid(), SIGKILL);
    ASSERT_NE(child.wait().code, 0);

    ASSERT_TRUE(exits(run(command), 0));

    for (const auto& [name, bytes] : take_files()) EXPECT_NE(name.front(), '.') << name;
}

TEST_F(SharedFit, BadInputIsSaidOnce) {
    const Ended ended = run(ranks + fit + Words{"--set", "index=Z"});

    EXPECT_TRUE(exits(ended, 2));
    EXPECT_TRUE(says(ended.err, "which the cohort lacks"));
    EXPECT_EQ(ended.err.find("which the cohort lacks"), ended.err.rfind("which the cohort lacks"));
    EXPECT_TRUE(take_files().empty());
}

}  // namespace
}  // namespace spide::test
