#include "spide/sharing/fit_folder.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "spide/data/count_shelf.hpp"
#include "spide/error.hpp"
#include "spide/io/fit_tables.hpp"
#include "spide/io/triplet_table.hpp"
#include "spide/simulate/cohort.hpp"
#include "support/scratch_folder.hpp"

namespace spide {
namespace {

namespace fs = std::filesystem;

class FitInFolder : public testing::Test {
protected:
    /// With programmes, gene sets, three stages, a covariate, a sample without counts and an unmeasured gene.
    FitInFolder() {
        CohortParameters parameters{.n_samples = 15,
                                    .n_per = 200,
                                    .n_genes = 210,
                                    .n_markers = 10,
                                    .n_housekeeping = 150,
                                    .n_planted = 10,
                                    .beta = 4};
        parameters.module_sd = 0.3;
        parameters.n_stages = 3;
        cohort = simulate_cohort(parameters, Seed{4}).cohort;
        for (std::size_t cell = 0; cell < cohort.cells.size(); ++cell) {
            const std::uint32_t sample = cohort.cells[cell].sample;
            if (cohort.samples[sample].responder) cohort.counts.set(60, cell, 0);
            for (std::size_t gene = 0; gene < 210 && sample == 3; ++gene) cohort.counts.set(gene, cell, 0);
        }
        procedure.fit.sigma = {40, 70};
        procedure.fit.tests = {true, true, true};
        procedure.fit.condition = ConditionChoice::stage;
    }

    /// The bytes of all its tables.
    std::string results(const Cohort& data, FitFolder* kept = nullptr) {
        Cohort changed = data;
        Procedure own = procedure;
        if (kept != nullptr) own.fit.parts = kept->parts();
        const Analysis analysis = analyse(data, own, options);
        const Calibration calibration = check_calibration(
            changed, procedure, analysis,
            {.n_maps = 1, .n_permutations = 2, .keeper = kept != nullptr ? kept->nulls() : nullptr});
        write_triplet_table(folder / "0", data, analysis.tables(), 0.05);
        write_patient_slopes(folder / "1", data, analysis);
        write_programmes(folder / "2", data, analysis);
        write_programme_genes(folder / "3", data, analysis);
        write_gene_sets(folder / "4", data, analysis);
        write_dropout(folder / "5", data, analysis);
        write_calibration(folder / "6", data, analysis, calibration);
        std::string bytes;
        for (char name = '0'; name <= '6'; ++name) bytes += test::read_file(folder / std::string{name});
        return bytes;
    }

    /// A crew whose jobs run here, last one first. It stops after `n_allowed` of them.
    FitFolderOptions with_crew(std::string identity = "a") {
        const auto briefing = [this](const fs::path& from, const fs::path& to) {
            compute = fit_job_function(
                from, to, [this](const Cohort&) { return procedure; }, options, 2);
            return std::string{};
        };
        const auto run = [this](const Workload& workload) {
            Records records;
            for (std::size_t i = workload.jobs().size(); i-- > 0 && n_run < n_allowed; ++n_run)
                records[workload.jobs()[i].id] = compute(workload.jobs()[i].id);
            return records;
        };
        return {folder / "unfinished", folder.path(), std::move(identity), 0, {3, run, briefing}};
    }

    /// Returns the jobs that the crew needed.
    std::size_t n_jobs_for(const Cohort& data, const std::string& identity, const std::string& expected) {
        n_run = 0;
        FitFolder kept(data, with_crew(identity));
        EXPECT_TRUE(results(data, &kept) == expected);
        return n_run;
    }

    test::ScratchFolder folder;
    Cohort cohort;
    Procedure procedure{*find_method("ebslopes")};
    AnalysisOptions options{.n_leading = 30};
    JobFunction compute;
    std::size_t n_run = 0;
    std::size_t n_allowed = 100;
};

TEST_F(FitInFolder, AShelfChangesNoByte) {
    Cohort shelved = cohort;
    shelved.shelf = shelve_counts(cohort, folder / "counts");
    shelved.counts = CountMatrix(cohort.genes.size(), 0);

    EXPECT_TRUE(results(shelved) == results(cohort));
}

TEST_F(FitInFolder, ACrewThatWasStoppedGoesOnAndChangesNoByte) {
    const std::string expected = results(cohort);
    n_allowed = 2;
    EXPECT_THROW(n_jobs_for(cohort, "a", expected), FitStopped);

    n_allowed = 100;

    EXPECT_EQ(n_jobs_for(cohort, "a", expected), 4);
    EXPECT_EQ(n_jobs_for(cohort, "a", expected), 0);
}

TEST_F(FitInFolder, ACrewTakesUpWhatOneProcessLeftAndADamagedFileIsMadeAgain) {
    FitFolder alone(cohort, {folder / "unfinished", folder.path(), "a", 0});
    const std::string expected = results(cohort, &alone);

    for (const fs::path& file : fs::recursive_directory_iterator(folder / "unfinished")) {
        if (file.filename() == "index-1" || file.filename() == "label_permutation-0")
            fs::resize_file(file, fs::file_size(file) / 2);
    }

    EXPECT_EQ(n_jobs_for(cohort, "a", expected), 0);
    alone.finish();
    EXPECT_FALSE(fs::exists(folder / "unfinished"));
}

TEST_F(FitInFolder, NothingIsTakenUpOnceACountOrTheCommandHasChanged) {
    procedure.fit = {};
    ASSERT_EQ(n_jobs_for(cohort, "a", results(cohort)), 6);

    // No total changes, by gene, type or sample.
    std::vector<std::uint32_t> cells = cells_by_type(cohort)[0];
    cohort.counts.set(70, cells[0], cohort.counts.at(70, cells[0]) + 1);
    const auto other = std::ranges::find_if(
        cells.begin() + 1, cells.end(), [&](std::uint32_t cell) { return cohort.counts.at(70, cell) > 1; });
    cohort.counts.set(70, *other, cohort.counts.at(70, *other) - 1);
    const std::string expected = results(cohort);

    EXPECT_EQ(n_jobs_for(cohort, "a", expected), 6);
    EXPECT_EQ(n_jobs_for(cohort, "b", expected), 6);
}

TEST_F(FitInFolder, AQuickFitSavesNothing) {
    procedure.fit = {};
    FitFolder quiet(cohort, {folder / "unfinished", folder.path(), "a", 1000});

    std::ignore = results(cohort, &quiet);

    EXPECT_FALSE(fs::exists(folder / "unfinished"));
}

TEST_F(FitInFolder, OutputsAreNotedAtOnceAndOnlyForTheirOwnCommandAndCohort) {
    FitFolderOptions quiet{folder / "unfinished", folder.path(), "a", 1000};
    FitFolder(cohort, quiet).note_outputs();
    EXPECT_TRUE(FitFolder::has_outputs(folder / "unfinished", "a"));
    EXPECT_FALSE(FitFolder::has_outputs(folder / "unfinished", "b"));

    Cohort other = cohort;
    other.counts.set(70, 0, cohort.counts.at(70, 0) + 1);
    EXPECT_THROW(FitFolder(other, quiet), InputError);
    EXPECT_NO_THROW(FitFolder(cohort, quiet));
    quiet.force = true;
    EXPECT_NO_THROW(FitFolder(other, quiet));
}

}  // namespace
}  // namespace spide
