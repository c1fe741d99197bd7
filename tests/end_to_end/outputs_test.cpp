// What docs/outputs.md promises, for each command that writes files.

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <set>

#include "spide/work/job_id.hpp"
#include "tiny_study.hpp"

namespace spide::test {
namespace {

namespace fs = std::filesystem;

/// A hash of the bytes of each entry of a folder, by name.
using Contents = std::map<std::string, std::size_t>;

Contents contents_of(const fs::path& folder) {
    Contents contents;
    for (const fs::path& path : fs::directory_iterator(folder))
        contents[path.filename()] = fs::is_regular_file(path) ? std::hash<std::string>{}(read_file(path)) : 0;
    return contents;
}

Contents visible(Contents contents) {
    std::erase_if(contents, [](const auto& entry) { return entry.first.starts_with('.'); });
    return contents;
}

constexpr int failed_rename = 0;

/// What goes before a command, so that it meets `signal` at its rename number `step`.
Words fault(int signal, int step) {
    return {"env",
            "--default-signal",
            "ASAN_OPTIONS=verify_asan_link_order=0",
            fmt::format("LD_PRELOAD={}", RENAME_FAULT_LIBRARY),
            fmt::format("FAULT_SIGNAL={}", signal),
            fmt::format("FAULT_STEP={}", step)};
}

bool has_stopped(const Child& child) {
    siginfo_t event{};
    return ::waitid(P_PID, static_cast<id_t>(child.pid()), &event, WSTOPPED | WEXITED | WNOWAIT) == 0 &&
           event.si_code == CLD_STOPPED;
}

const Words few_genes{"--set", "n_types=3",         "--set", "n_markers=2",
                      "--set", "n_housekeeping=16", "--set", "n_planted=1"};
const Words cohort = few_genes + Words{"--set", "S=6", "--set", "n_per=100", "--set", "n_genes=32"};
const Words other_cohort = few_genes + Words{"--set", "S=4", "--set", "n_per=100", "--set", "n_genes=33"};
const Words image{"--set", "n_features=20", "--set", "width=20", "--set", "height=15"};
const Words other_image{"--set", "n_features=20", "--set", "width=21", "--set", "height=15"};
const Words simulate_cohort = Words{"simulate", "--out", "cohort"} + cohort;
const Words simulate_image = Words{"simulate", "--out", "image.imzML"} + image;

/// A command that writes to the folder `out`, and two endings for it that give different files.
struct Writer {
    std::string name;
    Words preparation;
    Words command;
    Words first;
    Words second;
};

const Writer writers[] = {
    {"Fit",
     simulate_cohort,
     {"fit", "cohort", "--out", "out"},
     {"--method", "slopes", "--check", "--maps", "1", "--permutations", "1"},
     {"--method", "twostage"}},
    {"Segment", simulate_image, {"segment", "image.imzML", "--out", "out", "--method"}, {"ssc"}, {"skm"}},
    {"SimulateFolder", {}, {"simulate", "--out", "out"}, cohort, other_cohort},
    {"SimulateH5ad", {}, {"simulate", "--out", "out/a.h5ad"}, cohort, other_cohort},
    {"SimulateImzml", {}, {"simulate", "--out", "out/a.imzML"}, image, other_image},
    {"SimulateCsv", {}, {"simulate", "--out", "out/a.csv.gz"}, image, other_image},
};

/// Each test begins with the files of the first run in `out`, and replaces them with those of the second.
class EachWriter : public TinyStudy, public testing::WithParamInterface<Writer> {
protected:
    void SetUp() override {
        if (!GetParam().preparation.empty()) {
            ASSERT_TRUE(exits(run(spide + GetParam().preparation), 0));
        }
        ASSERT_TRUE(exits(run(second), 0));
        new_files = contents_of(out);
        fs::remove_all(out);
        ASSERT_TRUE(exits(run(first), 0));
        old_files = contents_of(out);
        for (const auto& file : new_files) ASSERT_EQ(std::ranges::count(old_files, file), 0) << file.first;
        fs::copy(out, folder / "first");
    }

    /// Upsets the second run at each of its steps in turn, and calls `check` on how it ended.
    void at_each_step(int signal, const std::function<void(const Ended&)>& check) const {
        int step = 1;
        for (;; ++step) {
            SCOPED_TRACE(fmt::format("signal {} at step {}", signal, step));
            fs::remove_all(out);
            fs::copy(folder / "first", out);
            const Ended ended = run(fault(signal, step) + second);
            if (ended.code == 0) break;
            ASSERT_EQ(ended.code, signal == failed_rename ? 1 : 128 + signal) << ended.err;
            check(ended);
        }
        // Each new file is renamed when it is complete, and again to be put in place.
        EXPECT_GT(step, 2 * std::ssize(new_files));
        EXPECT_EQ(contents_of(out), new_files);
    }

    const fs::path out = folder / "out";
    const Words first = spide + GetParam().command + GetParam().first + Words{"--force"};
    const Words second = spide + GetParam().command + GetParam().second + Words{"--force"};
    Contents old_files;
    Contents new_files;
};

INSTANTIATE_TEST_SUITE_P(Outputs, EachWriter, testing::ValuesIn(writers),
                         [](const auto& test) { return test.param.name; });

TEST_P(EachWriter, AFailureAtAnyStepKeepsTheOldFiles) {
    at_each_step(failed_rename, [&](const Ended& ended) {
        EXPECT_TRUE(says(ended.err, "Input/output error"));
        EXPECT_EQ(contents_of(out), old_files);
    });
}

TEST_P(EachWriter, CtrlCAtAnyStepLeavesAllOldFilesOrAllNewAndNothingElse) {
    std::set<Contents> outcomes;

    at_each_step(SIGINT, [&](const Ended&) { outcomes.insert(contents_of(out)); });

    EXPECT_EQ(outcomes, (std::set{old_files, new_files}));
}

TEST_P(EachWriter, OtherSignalsCleanUpTooUnlessTheyAreIgnored) {
    for (const int signal : {SIGTERM, SIGHUP, SIGPIPE}) {
        EXPECT_TRUE(exits(run(fault(signal, 1) + second), 128 + signal));
        EXPECT_EQ(contents_of(out), old_files) << signal;
    }

    EXPECT_TRUE(exits(run(fault(SIGHUP, 1) + Words{"nohup"} + second), 0));
    EXPECT_EQ(contents_of(out), new_files);
}

TEST_P(EachWriter, AKillAtAnyStepMixesNothingAndTheNextRunClearsUp) {
    at_each_step(SIGKILL, [&](const Ended&) {
        const Contents left = visible(contents_of(out));
        EXPECT_TRUE(std::ranges::includes(old_files, left) || std::ranges::includes(new_files, left));
        EXPECT_NE(contents_of(out), left);

        EXPECT_TRUE(exits(run(second), 0));
        EXPECT_EQ(contents_of(out), new_files);
    });
}

TEST_P(EachWriter, ASecondRunIsRefusedWhileOneWrites) {
    Child writing(folder.path(), fault(SIGSTOP, 1) + second);
    ASSERT_TRUE(has_stopped(writing));

    const Ended refused = run(first);

    EXPECT_TRUE(exits(refused, 2));
    EXPECT_TRUE(says(refused.err, "another run is writing out/"));
    EXPECT_EQ(visible(contents_of(out)), old_files);
    ::kill(writing.pid(), SIGCONT);
    EXPECT_TRUE(exits(writing.wait(), 0));
    EXPECT_EQ(contents_of(out), new_files);
}

TEST_P(EachWriter, AReplacedFileKeepsItsPermissionsAndGroup) {
    const auto permissions = fs::perms::owner_read | fs::perms::group_read;
    // Only root is sure to have a second group to give.
    const gid_t group = ::chown((folder / "first").c_str(), ::geteuid(), 4321) == 0 ? 4321 : ::getegid();
    for (const auto& [name, hash] : old_files) {
        fs::permissions(out / name, permissions);
        ASSERT_EQ(::chown((out / name).c_str(), ::geteuid(), group), 0);
    }

    ASSERT_TRUE(exits(run(first), 0));

    for (const auto& [name, hash] : old_files) {
        struct stat status {};
        ASSERT_EQ(::stat((out / name).c_str(), &status), 0);
        EXPECT_EQ(fs::status(out / name).permissions(), permissions) << name;
        EXPECT_EQ(status.st_gid, group) << name;
    }
}

TEST_P(EachWriter, AFolderWithTheNameOfAnyOutputIsRefused) {
    for (const auto& [name, hash] : old_files) {
        fs::remove(out / name);
        fs::create_directory(out / name);

        const Ended ended = run(second);

        EXPECT_TRUE(exits(ended, 2));
        EXPECT_TRUE(says(ended.err, name + " is not a file"));
        EXPECT_TRUE(fs::is_directory(out / name));
        fs::remove(out / name);
    }
}

using Outputs = TinyStudy;

TEST_F(Outputs, NoneMayBeAnInputByAnyPathOrLink) {
    ASSERT_TRUE(exits(run(spide + simulate_cohort), 0));
    ASSERT_TRUE(exits(run(spide + Words{"simulate", "--out", "cohort.h5ad"} + cohort), 0));
    ASSERT_TRUE(exits(run(spide + simulate_image), 0));
    folder.write("table.csv", "a table");
    struct Case {
        Words command;
        std::string input;
        std::string output;
    };
    const Words fit{"fit", "cohort", "--out", "out"};
    const Words segment{"segment", "image.imzML", "--out", "out", "--method", "ssc"};
    const Words simulate{"simulate", "tiny.json", "--job", to_string(study().jobs().front().id), "--out"};
    const Case cases[] = {
        {fit, "cohort/matrix.mtx.gz", "triplets.csv"},
        {fit, "cohort/features.tsv", "patient_slopes.csv"},
        {fit, "cohort/barcodes.tsv", "report.html"},
        {fit, "cohort/cells.csv", "dropout.csv"},
        {fit + Words{"--cells", "table.csv"}, "table.csv", "calibration.csv"},
        {fit + Words{"--samples", "table.csv"}, "table.csv", "dropout.csv"},
        {{"fit", "cohort.h5ad", "--out", "out"}, "cohort.h5ad", "triplets.csv"},
        {segment, "image.imzML", "labels.csv"},
        {segment, "image.ibd", "top_features.csv"},
        {segment + Words{"--set", "init=image_roi.csv"}, "image_roi.csv", "labels.csv"},
        {{"segment", "table.csv", "--out", "cohort/../out", "--method", "skm"}, "table.csv", "labels.csv"},
        {simulate + Words{"out"}, "tiny.json", "cells.csv"},
        {simulate + Words{"out/a.h5ad"}, "tiny.json", "a_truth.csv"},
    };
    fs::create_directory(folder / "out");

    for (const Case& bad : cases) {
        const fs::path input = folder / bad.input;
        const fs::path output = folder / "out" / bad.output;
        const std::string bytes = read_file(input);
        const auto expect_refusal = [&] {
            const Ended ended = run(spide + bad.command + Words{"--force"});
            EXPECT_TRUE(exits(ended, 2));
            EXPECT_TRUE(says(ended.err, bad.output + " would replace the input " + bad.input));
            EXPECT_TRUE(read_file(output) == bytes) << bad.input;
        };
        fs::create_symlink(input, output);
        expect_refusal();
        fs::remove(output);
        fs::create_hard_link(input, output);
        expect_refusal();
        fs::remove(input);
        fs::create_symlink(output, input);
        expect_refusal();
        fs::rename(output, input);
    }
}

TEST_F(Outputs, MayLieBesideTheInputsButNotInAFolderWithNoName) {
    ASSERT_TRUE(exits(run(spide + simulate_cohort), 0));
    const Words fit = spide + Words{"fit", "cohort", "--method", "twostage", "--force", "--out"};

    for (int i = 0; i < 2; ++i) EXPECT_TRUE(exits(run(fit + Words{"cohort"}), 0));
    EXPECT_TRUE(exits(run(fit + Words{""}), 2));
}

TEST_F(Outputs, FilesOfOneFolderMayBeWrittenAtOnceUnlessTheyShareOne) {
    Child writing(folder.path(), fault(SIGSTOP, 1) + spide + simulate_image);
    ASSERT_TRUE(has_stopped(writing));

    EXPECT_TRUE(exits(run(spide + Words{"simulate", "--out", "other.imzML"} + image), 0));
    EXPECT_TRUE(says(run(spide + Words{"simulate", "--out", "image.csv"} + image).err,
                     "another run is writing image_roi.csv"));

    ::kill(writing.pid(), SIGCONT);
    EXPECT_TRUE(exits(writing.wait(), 0));
}

TEST_F(Outputs, AFileThatAppearsDuringTheRunIsNotReplacedUnasked) {
    Child writing(folder.path(), fault(SIGSTOP, 1) + spide + simulate_image);
    ASSERT_TRUE(has_stopped(writing));
    const fs::path mine = folder.write("image_roi.csv", "mine");

    ::kill(writing.pid(), SIGCONT);

    EXPECT_TRUE(exits(writing.wait(), 2));
    EXPECT_EQ(read_file(mine), "mine");
    EXPECT_FALSE(fs::exists(folder / "image.imzML"));
}

TEST_F(Outputs, ARunThatHasLostItsLeasePutsNothingInPlace) {
    Child writing(folder.path(), fault(SIGSTOP, 1) + spide + simulate_cohort);
    ASSERT_TRUE(has_stopped(writing));
    ASSERT_TRUE(fs::remove(folder / "cohort/.spide.lease"));

    ::kill(writing.pid(), SIGCONT);

    EXPECT_TRUE(exits(writing.wait(), 1));
    EXPECT_TRUE(fs::is_empty(folder / "cohort"));
}

TEST_F(Outputs, ASignalDuringTheCheckLeavesTheWholeFit) {
    ASSERT_TRUE(exits(run(spide + simulate_cohort), 0));
    Child checking(folder.path(), spide + Words{"fit", "cohort", "--out", "out", "--method", "twostage",
                                                "--check", "--maps", "100000"});
    ASSERT_TRUE(checking.wait_until([&] { return checking.err().find("Checking") != std::string::npos; }));

    ::kill(checking.pid(), SIGTERM);

    EXPECT_TRUE(exits(checking.wait(), 128 + SIGTERM));
    Words names;
    for (const auto& [name, hash] : contents_of(folder / "out")) names.push_back(name);
    EXPECT_EQ(names, (Words{".spide.unfinished", "calls.csv", "dropout.csv", "report.html", "triplets.csv"}));
}

TEST_F(Outputs, AResumeAReportAndAnExportKeepPermissions) {
    const auto permissions = fs::perms::owner_read | fs::perms::owner_write;
    const Words export_tables = spide + Words{"export", store, "--out", "tables", "--force"};
    ASSERT_TRUE(exits(run(spide_mpi + Words{"--replicates", "1"}), 0));
    ASSERT_TRUE(exits(run(export_tables), 0));
    const fs::path files[] = {folder / "results/tiny.html", folder / "tables/replicates.csv"};
    for (const fs::path& file : files) fs::permissions(file, permissions);

    for (const Words& command : {spide_mpi, spide + Words{"report", store}, export_tables})
        ASSERT_TRUE(exits(run(command), 0));

    for (const fs::path& file : files) EXPECT_EQ(fs::status(file).permissions(), permissions) << file;
}

}  // namespace
}  // namespace spide::test
