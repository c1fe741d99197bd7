// Arms that are commands: their scenarios, their identity, and single jobs.

#include <fcntl.h>
#include <fmt/format.h>

#include <csignal>
#include <sstream>

#include "spawn/spawn.hpp"
#include "spide/io/csv.hpp"
#include "spide/niche/density.hpp"
#include "spide/simulate/cohort.hpp"
#include "spide/study/cohort_settings.hpp"
#include "spide/work/job_id.hpp"
#include "studies.hpp"
#include "support/input_error.hpp"
#include "support/scratch_folder.hpp"

namespace spide::test {
namespace {

namespace fs = std::filesystem;

class CommandArm : public testing::Test {
protected:
    static inline const std::string usual = R"("command": ["sh", "method.sh", "{input}", "{output}"])";
    static inline const std::string one_test = "(echo gene,index,niche,p; echo G01,A,B,0.5) >\"$2\"\n";

    CommandArm() { folder.write("method.sh", one_test); }

    [[nodiscard]] Study load(const std::string& arm,
                             const std::string& family = R"("arms": ["mine"])") const {
        return load_study(
            folder.write("study.json", small_scenario(R"("replicates": 1, "arms": {"mine": {)" + arm +
                                                      R"(}}, "families": {"power": {)" + family + "}}")));
    }
    [[nodiscard]] JobId id(const std::string& arm = usual) const { return load(arm).jobs()[0].id; }

    /// Of a job whose method is this shell script.
    [[nodiscard]] std::string error_of(const std::string& script, const std::string& arm = usual) const {
        folder.write("method.sh", script);
        const Study study = load(arm);
        return study.run(study.jobs()[0]).error.value_or("");
    }

    ScratchFolder folder;
};

TEST_F(CommandArm, KeepsItsJobIdForGood) {
    folder.write("method.sh", "echo gene,index,niche,p >\"$2\"\n");

    const Study of_release_0_1({load(usual).resolved(), {{"command", 1}, {"scoring", 1}}}, "");

    EXPECT_EQ(to_string(of_release_0_1.jobs()[0].id), "7471f1e18b5a4ce1");
}

TEST_F(CommandArm, RunsAgainForEveryChangeThatCanMatter) {
    folder.write("helper.txt", "1");
    fs::permissions(folder.write("program", "#!/bin/sh\n"), fs::perms::owner_all);
    const std::vector<std::string> arms{
        R"("command": ["sh", "method.sh", "helper.txt", "{input}", "{output}"])",
        R"("command": ["sh", "method.sh", "--table=helper.txt", "{input}", "{output}"])",
        usual + R"(, "files": ["helper.txt"])",
        R"("command": ["./program", "{input}", "{output}"])",
    };
    std::set<JobId> ids{id(), id(usual + R"(, "input": "h5ad")")};
    for (const std::string& arm : arms) ids.insert(id(arm));

    folder.write("helper.txt", "2");
    folder.write("program", "#!/bin/bash\n");
    for (const std::string& arm : arms) ids.insert(id(arm));
    folder.write("method.sh", one_test + "\n");
    ids.insert(id());

    EXPECT_EQ(ids.size(), 3 + 2 * arms.size());
}

TEST_F(CommandArm, HashesAProgramOnThePathUnlessItIsAnInterpreter) {
    const std::string path = std::getenv("PATH");
    ::setenv("PATH", folder.path().c_str(), 1);
    const auto edit_counts = [&](const std::string& start, std::string_view argument) {
        const auto arm = fmt::format(R"("command": ["tool", "{}", "{{input}}", "{{output}}"])", argument);
        fs::permissions(folder.write("tool", start + "1"), fs::perms::owner_all);
        const JobId before = id(arm);
        folder.write("tool", start + "2");
        return id(arm) != before;
    };

    EXPECT_TRUE(edit_counts("compiled", "--fast"));
    EXPECT_TRUE(edit_counts("#!/bin/sh\n#", "method.sh"));
    EXPECT_FALSE(edit_counts("compiled", "method.sh"));
    ::setenv("PATH", path.c_str(), 1);
}

TEST_F(CommandArm, KeepsItsJobsWhereNothingCanMatter) {
    const Study study = load(usual);
    const ScratchFolder elsewhere;
    fs::copy(folder.path(), elsewhere.path());

    EXPECT_EQ(load_study(elsewhere / "study.json").resolved(), study.resolved());
    EXPECT_EQ(id(usual + R"(, "timeout": 5, "hashes": {"method.sh": "stale"})"), study.jobs()[0].id);
    EXPECT_EQ(job_ids(load(usual, R"("arms": ["mine"], "grid": {"sigma": [9, 10], "re.prop": [0.5]})")),
              job_ids(study));
    EXPECT_EQ(load(R"("command": ["sh", "{sigma}", "{input}", "{output}"])",
                   R"("arms": ["mine"], "grid": {"sigma": [9, 10]})")
                  .jobs()
                  .size(),
              2U);
}

TEST_F(CommandArm, IsRebuiltFromAStoreWithoutItsFilesAndThenNeverRuns) {
    folder.write("method.sh", fmt::format("touch {}\n", (folder / "ran").string()) + one_test);
    const Study study = load(usual + R"(, "files": ["method.sh"], "input": "h5ad", "timeout": 0.5)");

    const Study stored = study_of(study.resolved());
    const Record record = stored.run(stored.jobs()[0]);
    fs::remove(folder / "method.sh");

    EXPECT_EQ(job_ids(study_of(study.resolved())), job_ids(study));
    EXPECT_EQ(stored.resolved(), study.resolved());
    EXPECT_TRUE(record.error);
    EXPECT_FALSE(fs::exists(folder / "ran"));
}

TEST_F(CommandArm, ThatCannotWorkIsRefusedWithTheRemedy) {
    const auto command = [](std::string_view words) {
        return fmt::format(R"("command": [{}, "{{input}}", "{{output}}"])", words);
    };
    for (const auto& [arm, message] : std::vector<std::pair<std::string, std::string>>{
             {R"("command": "sh method.sh {input} {output}")", "$.arms.mine.command: no shell splits"},
             {R"("command": [])", "at least one item"},
             {R"("command": ["sh", "method.sh", "{input}"])", "has no {output}"},
             {command(R"("sh", 5)"), "$.arms.mine.command[1]: expected text"},
             {command(R"("sh", "a\u0000b")"), "NUL"},
             {command(R"("cat", ">")"), "no shell is involved"},
             {command(R"("sh", "metod.sh")"), R"($.arms.mine: there is no file "metod.sh")"},
             {command(R"("./absent")"), R"(there is no file "./absent")"},
             {command(R"("./method.sh")"), "chmod +x"},
             {command(R"("method.sh")"), R"(write "./method.sh")"},
             {command(R"("no-such-program")"),
              R"($.arms.mine.command: the program "no-such-program" is not on PATH)"},
             {command(R"("sh", "{densities}")") + R"(, "sigma": [9, 10])", "{densities} takes one sigma"},
             {usual + R"(, "files": ["absent.csv"])", R"(there is no file "absent.csv")"},
             {command(R"("sh", "{lamda}")") + R"(, "options": {"lambda": 1})", "unknown placeholder {lamda}"},
             {command(R"("sh", "{replicate}")"), "unknown placeholder {replicate}"},
             {usual + R"(, "options": {"lambda": 1})", "has no {lambda}"},
             {usual + R"(, "options": {"Sigma": 1})", "spide already uses this name"},
             {usual + R"(, "options": {"tpr": 1})", "spide already uses this name"},
             {usual + R"(, "options": {"a b": 1})", "an option's name is a letter"},
             {usual + R"(, "options": {"a": [1]})", "must be a number or a text"},
             {usual + R"(, "timeout": 0)", "timeout must be"},
             {usual + R"(, "timout": 9)", R"(Did you mean "timeout"?)"},
             {usual + R"(, "method": "fixed")", "Keep one"},
             {usual + R"(, "re.prop": 1)", "a command ignores re.prop"},
             {usual + R"(, "sigma": 30)", "only through {sigma} or {densities}"},
             {R"("method": "fixed", "timeout": 9)", R"(belongs to an arm that has a "command")"},
         }) {
        EXPECT_TRUE(refuses(
            [&, &arm = arm] {
                const Study study = load(arm);
                study.check_programs(study.jobs());
            },
            message));
    }
}

TEST_F(CommandArm, GetsTheDataWithoutTheTruthAndASeedOfItsOwn) {
    folder.write(
        "method.sh",
        "ls \"$1\" >listing; cp \"$3\" .; echo \"$4\" >settings; dirname \"$1\" >scratch\n" + one_test);
    const Study study = load(
        R"("command": ["sh", "method.sh", "{input}", "{output}", "{densities}", "{sigma} {seed} {{x}} ${y} {a b}"], "sigma": 30)");
    const DataSet data = study.data_set(study.jobs()[0]);
    const Cohort cohort = simulate_cohort(parse_cohort_parameters(data.assignments), data.seed).cohort;

    const Record record = study.run(study.jobs()[0]);

    ASSERT_EQ(record.error, std::nullopt);
    EXPECT_EQ(read_file(folder / "listing"), "barcodes.tsv\ncells.csv\nfeatures.tsv\nmatrix.mtx.gz\n");
    EXPECT_EQ(read_file(folder / "settings"), "30 1345018805 {x} ${y} {a b}\n");
    std::vector<double> densities;
    for (CsvReader csv(folder / "densities.csv", {"A", "B", "C"}); csv.next();) {
        for (const char* type : {"A", "B", "C"}) densities.push_back(csv.number(csv.column(type)));
    }
    EXPECT_EQ(densities, niche_densities(cohort, 30).values);
    std::string scratch;
    std::getline(std::istringstream(read_file(folder / "scratch")), scratch);
    EXPECT_FALSE(fs::exists(scratch));
    const auto tables = study.tables({{record.job, record}});
    EXPECT_EQ(cell(tables, "gene_outcomes", {}, "n_untested"), static_cast<double>(cohort.genes.size() - 1));
}

TEST_F(CommandArm, HasOptionsThatAGridOrAnEntryVaries) {
    folder.write("method.sh", "(echo gene,index,niche,p; echo G01,A,B,$3) >$2; echo $4 >>modes");
    const auto arm = [](std::string_view level) {
        return fmt::format(
            R"("command": ["sh", "method.sh", "{{input}}", "{{output}}", "{{level}}", "{{mode}}"],
                              "options": {{"level": {}, "mode": "plain"}})",
            level);
    };
    const Study study = load(arm("0.5"), R"("grid": {"level": [0.5, 0]},
                                            "arms": ["twostage", "mine", {"arm": "mine", "mode": "odd"}])");
    Records records;

    for (const Job& job : study.jobs()) records[job.id] = study.run(job);

    EXPECT_EQ(records.size(), 5U);
    EXPECT_EQ(read_file(folder / "modes"), "plain\nodd\nplain\nodd\n");
    for (const auto& [level, any_call] : {std::pair{"0.5", 0}, {"0", 1}}) {
        EXPECT_EQ(cell(study.tables(records), "power_fdr",
                       {{"level", level}, {"mode", "odd"}, {"fdr", "0.05"}}, "any_call"),
                  any_call);
    }
    EXPECT_EQ(job_ids(study_of(study.resolved())), job_ids(study));
    EXPECT_TRUE(study.find(id(arm("0"))));
    EXPECT_FALSE(study.find(id(arm("0.1"))));
}

TEST_F(CommandArm, RunsAgainForAFileThatAnOptionNames) {
    const auto study_with = [&](const std::string& second) {
        folder.write("second.sh", second);
        return load(
            R"("command": ["sh", "{script}.sh", "{input}", "{output}"], "options": {"script": "method"})",
            R"("arms": ["mine"], "grid": {"script": ["method", "second"]})");
    };
    const Study before = study_with(one_test);

    const Study after = study_with(one_test + "# edited");

    EXPECT_EQ(after.jobs()[0].id, before.jobs()[0].id);
    EXPECT_NE(after.jobs()[1].id, before.jobs()[1].id);
    EXPECT_EQ(job_ids(study_of(after.resolved())), job_ids(after));
    EXPECT_TRUE(before.run(before.jobs()[1]).error.value_or("").starts_with(R"("second.sh" is no longer)"));
}

TEST_F(CommandArm, InheritsNoDescriptorSignalMaskOrInput) {
    const spawn::Descriptor inheritable(::open((folder / "method.sh").c_str(), O_RDONLY));
    sigset_t blocked;
    sigset_t mask;
    sigfillset(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, &mask);
    const auto handler = std::signal(SIGPIPE, SIG_IGN);

    // A shell would reset its mask, so sed reports on itself, and then fails for want of output.
    const std::string signals =
        error_of("", R"("command": ["env", "-C", "/proc/self", "PATHS={input}{output}",
        "sed", "-n", "/^Sig[BI]/s/:.\\{10\\}/ /p", "status"])");
    const std::string descriptors = error_of("ls -l /proc/self/fd/0; ls -m /proc/self/fd");
    std::signal(SIGPIPE, handler);
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);

    EXPECT_TRUE(signals.ends_with("SigBlk 0000000\n    SigIgn 0000000")) << signals;
    // The last is the listing's own.
    EXPECT_TRUE(descriptors.ends_with("/dev/null\n    0, 1, 2, 3")) << descriptors;
}

TEST_F(CommandArm, ThatFailsLeavesTheEndOfWhatItPrinted) {
    EXPECT_EQ(error_of("echo progress; echo \"no \\\"$1\\\"\" >&2; exit 3"),
              "the command exited with code 3. Its error output ends:\n    no \"input\"");
    EXPECT_EQ(
        error_of("ulimit -c 0; printf 'a\\033[1m\\0\\377é\\r\\n\\n'; kill -SEGV $$"),
        "the command died of signal 11 (Segmentation fault). Its output ends:\n    a\\x1b[1m\\x00\\xffé");
    EXPECT_EQ(error_of("mkfifo \"$2\""),
              "the command wrote no file at {output}. It must write its CSV there.");
    EXPECT_EQ(error_of(one_test + "echo G02,A,B,2 >>\"$2\"; echo careful >&2"),
              "the command wrote a malformed output.csv, line 3: column \"p\" holds \"2\". It needs a number "
              "from 0 to 1, or NA for no test. Its error output ends:\n    careful");
}

TEST_F(CommandArm, ThatTestsNothingFails) {
    for (const std::string rows : {"", "G01,A,B,NaN,condition", "G01,A,B,,condition", "G01,A,B,0.5,pooled"}) {
        EXPECT_EQ(error_of("(echo gene,index,niche,p,test; echo " + rows + ") >\"$2\""),
                  "the command tested nothing: no row of its output has a p-value.");
    }
}

TEST_F(CommandArm, MayPrintWithoutEnd) {
    const std::string flood = "head -c 20000000 /dev/zero; seq 200000 >&2\n";

    const std::string failure = error_of(flood + "exit 1");
    const std::string endless = error_of("yes & yes >&2", usual + R"(, "timeout": 0.2)");

    EXPECT_EQ(error_of(flood + one_test), "");
    EXPECT_TRUE(failure.ends_with("199999\n    200000")) << failure;
    EXPECT_LT(failure.size(), 400U);
    EXPECT_TRUE(endless.starts_with("the command was killed after 0.2 s")) << endless;
}

TEST_F(CommandArm, GivesNoResultUnderTheHashOfAnotherScript) {
    const Study study = load(usual);
    folder.write("method.sh", one_test + "\n");

    const std::string before = study.run(study.jobs()[0]).error.value_or("");
    // The pause outlasts a tick of the file system's clock.
    const std::string during = error_of(one_test + "sleep 0.05; cp method.sh copy; cp copy method.sh");

    EXPECT_TRUE(before.starts_with(R"("method.sh" is no longer as it was)")) << before;
    EXPECT_TRUE(during.starts_with(R"("method.sh" was changed while the command ran)")) << during;
}

}  // namespace
}  // namespace spide::test
