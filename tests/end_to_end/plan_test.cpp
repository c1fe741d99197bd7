#include <regex>

#include "tiny_study.hpp"

namespace spide::test {
namespace {

class PlanCommand : public TinyStudy {
protected:
    void make_pilot(const std::string& name, const std::string& n_patients) const {
        Words words{"simulate", "--out", name};
        for (const char* setting :
             {"n_per=200", "n_genes=64", "n_markers=0", "n_housekeeping=64", "n_planted=0", "n_flat=0",
              "beta=0", "layout=patches", "gene_slope_sd=0.2"})
            words = words + Words{"--set", setting};
        ASSERT_TRUE(exits(run(spide + words + Words{"--set", "S=" + n_patients}), 0));
    }

    [[nodiscard]] Ended plan(const std::string& out, const Words& more,
                             const std::string& pilot = "pilot") const {
        return run(Words{"OMP_NUM_THREADS=1"} + spide +
                   Words{"plan", pilot, "--out", out, "--genes", "8", "--replicates", "4", "--set", "index=A",
                         "--set", "niche=B"} +
                   more);
    }
};

TEST_F(PlanCommand, EndsWithTheNumberOfPatientsAndTheSmallestEffect) {
    make_pilot("pilot", "6");

    const Ended ended = plan("out", {"--effect", "0.05,1"});

    ASSERT_TRUE(exits(ended, 0));
    EXPECT_TRUE(says(ended.out, "8 genes, 200 cells each: 6 patients "));
    EXPECT_TRUE(
        says(ended.out, "effect 0.05: 80% of such genes at FDR 0.05 is out of reach of 256 patients"));
    std::smatch found;
    ASSERT_TRUE(std::regex_search(
        ended.out, found,
        std::regex(R"(effect 1: (\d+) patients \((\d+) to (\d+)\) find 80% of such genes at FDR 0.05.\n$)")))
        << ended.out;
    EXPECT_LT(std::stoi(found[2]), std::stoi(found[1]));
    EXPECT_LT(std::stoi(found[1]), std::stoi(found[3]));
    EXPECT_TRUE(read_file(folder / "out/plan.csv")
                    .starts_with("patients,cells,effect,genes,recall,recall_se,low,high,"));
    EXPECT_TRUE(says(read_file(folder / "out/report.html"), "The pilot beside a simulated cohort"));
    EXPECT_TRUE(exits(run(spide + Words{"report", "out/plan.h5"}), 0));
}

TEST_F(PlanCommand, IsTheSameOverRanksAndResumes) {
    make_pilot("pilot", "6");
    const Words options{"--effect", "1", "--patients", "12,24", "--cells-each", "150,300"};
    const Ended here = plan("here", options);
    ASSERT_TRUE(exits(plan("there", options + Words{"--scenario-only"}), 0));
    ASSERT_TRUE(exits(run(mpirun(3) + Words{SPIDE_MPI_PROGRAM, "there/plan.json", "--store", "there/plan.h5",
                                            "--threads", "1", "--replicates", "3"}),
                      0));

    const Ended there = plan("there", options);

    ASSERT_TRUE(exits(there, 0));
    EXPECT_TRUE(says(here.err, "40 of 40 cohorts"));
    EXPECT_TRUE(says(there.err, "10 of 40 cohorts"));
    EXPECT_EQ(read_file(folder / "there/plan.csv"), read_file(folder / "here/plan.csv"));
    EXPECT_TRUE(exits(plan("here", {"--effect", "2"}), 2));
    std::filesystem::remove_all(folder / "pilot");
    make_pilot("pilot", "8");
    EXPECT_TRUE(says(plan("here", options).err, "--force"));
    EXPECT_EQ(read_file(folder / "there/plan.json"), read_file(folder / "here/plan.json"));
}

TEST_F(PlanCommand, TakesAPilotWithoutConditionsAndRefusesWhatItCannotPlan) {
    make_pilot("pilot", "4");
    const Words options{"--effect", "1", "--patients", "8", "--scenario-only"};
    const auto refusal = [&](const Words& more) {
        const Ended ended = plan("refused", more);
        EXPECT_TRUE(exits(ended, 2));
        EXPECT_FALSE(std::filesystem::exists(folder / "refused"));
        return ended.err;
    };

    EXPECT_TRUE(says(refusal(options), "too small to show how patients vary"));
    EXPECT_TRUE(exits(plan("given", options + Words{"--set", "gene_slope_sd=0.2"}), 0));
    std::string cells = read_file(folder / "pilot/cells.csv");
    folder.write("pilot/cells.csv", cells.replace(cells.find("condition"), 9, "remark"));
    EXPECT_TRUE(says(plan("blind", options).err, "count as one group"));
    EXPECT_TRUE(std::filesystem::exists(folder / "blind/plan.json"));

    EXPECT_TRUE(says(refusal({"--condition-column", "absent"}), "absent"));
    EXPECT_TRUE(says(refusal({"--effect", "0,5"}), "decimal point"));
    EXPECT_TRUE(says(refusal({"--patients", "4"}), "--patients"));
    EXPECT_TRUE(says(refusal({"--power", "80"}), "--power"));
    EXPECT_TRUE(says(refusal({"--set", "sigma=20,50"}), "one sigma"));
}

}  // namespace
}  // namespace spide::test
