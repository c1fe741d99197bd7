// Templates and generators as sources of a study's data.

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <sstream>

#include "spide/io/cohort_folder.hpp"
#include "spide/io/h5ad.hpp"
#include "spide/study/cohort_settings.hpp"
#include "studies.hpp"
#include "study/sources/cohort_bytes.hpp"
#include "support/input_error.hpp"
#include "support/poisson_slopes.hpp"
#include "support/scratch_folder.hpp"

namespace spide::test {
namespace {

namespace fs = std::filesystem;

SimulatedCohort small_cohort(std::uint64_t seed, std::vector<std::string> more = {}) {
    more.insert(more.end(),
                {"S=8", "n_per=300", "n_genes=64", "n_markers=0", "n_housekeeping=64", "n_planted=0",
                 "n_flat=0", "beta=0", "layout=patches", "housekeeping_min=4", "housekeeping_max=8"});
    return simulate_cohort(parse_cohort_parameters(more), {seed});
}

class Sources : public testing::Test {
protected:
    static inline const std::string copies = R"("command": ["sh", "generate.sh", "{output}", "{replicate}"])";

    Sources() {
        write_cohort_folder(folder / "made", small_cohort(1).cohort);
        folder.write("made/truth.csv", "gene,index,niche,effect\nG01,A,B,1\n");
        folder.write("generate.sh", "cp -r made $1");
    }

    [[nodiscard]] Study load(const std::string& data,
                             const std::string& family = R"("kind": "power")") const {
        return load_study(folder.write(
            "study.json",
            fmt::format(
                R"({{"replicates": 2, "families": {{"f": {{"data": {{{}}}, "arms": ["slopes", "twostage"], {}}}}}}})",
                data, family)));
    }

    /// Of a job whose generator goes on with this script.
    [[nodiscard]] std::string error_of(const std::string& script) const {
        folder.write("generate.sh", "cp -r made $1; cd $1\n" + script);
        const Study study = load(copies);
        return study.run(study.jobs()[0]).error.value_or("");
    }

    ScratchFolder folder;
};

TEST(CohortBytes, CarryEveryCountAndLabel) {
    std::mt19937 random(3);
    Cohort cohort = small_cohort(2).cohort;
    cohort.counts.keep_genes(
        std::vector<std::size_t>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17});
    cohort.genes.resize(18);
    for (const std::uint32_t count : {0U, 254U, 255U, 256U, 70'000U, 4'000'000'000U})
        cohort.counts.set(random() % 18, random() % 2400, count);
    cohort.cells[5].section = cohort.samples[1].stratum = 1;

    const Cohort copy = study::cohort_from_bytes(study::cohort_to_bytes(cohort));

    for (std::size_t cell = 0; cell < cohort.cells.size(); ++cell) {
        const auto fields = [&](const Cohort& each) {
            const auto& [x, y, sample, type, section] = each.cells[cell];
            const Sample& own = each.samples[sample];
            return std::tuple(x, y, each.types[type], section, own.name, own.responder, own.stratum);
        };
        ASSERT_EQ(fields(copy), fields(cohort));
        for (std::size_t gene = 0; gene < 18; ++gene)
            ASSERT_EQ(copy.counts.at(gene, cell), cohort.counts.at(gene, cell));
    }
    EXPECT_EQ(copy.genes, cohort.genes);
}

TEST_F(Sources, ATemplateIsKnownByItsCohortWhateverItsFormatOrConditions) {
    Cohort relabelled = small_cohort(1).cohort;
    for (Sample& sample : relabelled.samples) sample.responder = true;
    write_h5ad(folder / "same.h5ad", relabelled);
    relabelled.counts.set(3, 3, relabelled.counts.at(3, 3) + 1);
    write_h5ad(folder / "edited.h5ad", relabelled);
    const auto ids = [&](const std::string& data) { return job_ids(load(data)); };

    const auto first = ids(R"("template": "made")");

    EXPECT_EQ(ids(R"("template": "same.h5ad", "digest": "stale")"), first);
    for (const char* other : {R"("template": "edited.h5ad")", R"("template": "made", "blocks": [2, 1])",
                              R"("template": "made", "effect": 1)"}) {
        for (const JobId id : ids(other)) EXPECT_FALSE(first.contains(id)) << other;
    }
}

TEST_F(Sources, APilotServesAnyKindAndArmAndTravelsWithoutItsFiles) {
    for (const char* family : {R"("kind": "null")", R"("kind": "power", "grid": {"effect": [1]})",
                               R"("kind": "ctresp", "grid": {"beta_ct": [1]})"}) {
        const Study study =
            load(R"("pilot": "made", "S": 10, "n_per": 200, "n_responsive": 5, "n_flat": 5)", family);
        const Study briefed = Study::from_briefing(study.briefing());

        EXPECT_EQ(job_ids(Study(study.held(), "store")), job_ids(study));
        for (const Job& job : study.jobs().first(2)) {
            const Record record = study.run(job);
            ASSERT_FALSE(record.error) << *record.error;
            EXPECT_EQ(record.metrics.at("n_cells"), 2000);
            EXPECT_EQ(briefed.run(briefed.job(job.id)).arrays, record.arrays);
        }
    }
}

TEST_F(Sources, APilotsTypesWithoutCountsCannotBeTested) {
    const std::string data = R"("pilot": ["made"], "counted": "A", "effect_index": )";

    EXPECT_TRUE(refuses([&] { return load(data + R"("A")"); }, "only the cells of"));
    EXPECT_TRUE(refuses([&] { return load(data + R"("B")"); }, "Add it to counted"));
    EXPECT_EQ(load(data + R"("A")", R"("kind": "power", "grid": {"index": ["A"]})").jobs().size(), 4);
}

TEST_F(Sources, AStoreAndAnotherRankNeedNoTemplateFile) {
    const Study study = load(R"("template": "made", "effect": 1, "n_responsive": 5, "blocks": [2, 1],
                                "read": {"sample-column": "sample_id", "gene-ids": true})");
    fs::remove_all(folder / "made");

    const Study stored(study.held(), "store");
    const Study briefed = Study::from_briefing(study.briefing());

    EXPECT_EQ(job_ids(stored), job_ids(study));
    EXPECT_EQ(stored.resolved(), study.resolved());
    const Record record = study.run(study.jobs()[0]);
    ASSERT_EQ(record.error, std::nullopt);
    EXPECT_EQ(briefed.run(briefed.job(record.job)).arrays, record.arrays);
    EXPECT_TRUE(std::isnan(cell(stored.tables({{record.job, record}}), "gene_outcomes", {}, "S")));
}

TEST_F(Sources, OneSectionWithoutSamplesOrConditionsIsCutIntoBlocks) {
    std::string cells = "cell_id,cell_type,x,y\n";
    std::istringstream barcodes(read_file(folder / "made/barcodes.tsv"));
    int i = 0;
    for (std::string id; std::getline(barcodes, id); ++i)
        cells += fmt::format("{},T{},{},{}\n", id, i % 7 / 3, i % 60, i / 60);
    folder.write("made/cells.csv", cells);

    const Study study = load(R"("template": "made", "blocks": [4, 2], "effect": 1, "effect_niche": "T2")");
    const auto [cohort, truth] = study.cohort(study.jobs()[0]);

    EXPECT_EQ(cohort.samples.size(), 8U);
    EXPECT_EQ(std::ranges::count(cohort.samples, true, &Sample::responder), 4);
    EXPECT_EQ(cohort.types[truth.pair.niche], "T2");
    EXPECT_TRUE(refuses([&] { return load(R"("template": "made")"); }, "Cut it into blocks"));
}

TEST_F(Sources, ServeEveryKindOfFamily) {
    folder.write("made/truth.csv", "gene,index,niche,effect,flat\nG01,A,B,0,1\n");
    for (const std::string& data :
         {copies, std::string(R"("template": "made", "beta_ct": 2, "n_flat": 3)")}) {
        for (const char* kind : {"null", "power", "combiner", "pql", "ctresp", "stress"}) {
            const Study study = load(data, fmt::format(R"("kind": "{}")", kind));
            const Record record = study.run(study.jobs()[0]);
            ASSERT_EQ(record.error, std::nullopt) << kind;

            const Table rows = study.replicate_table({{record.job, record}});

            EXPECT_FALSE(std::isnan(TableView(rows).number(0, "spurious"))) << kind;
            EXPECT_GE(study.tables({{record.job, record}}).size(), 3U) << kind;
            EXPECT_NE(study.headline({{record.job, record}}), "") << kind;
        }
    }
}

TEST_F(Sources, AFlatResponseInATemplateHasItsFoldChange) {
    const Study study = load(R"("template": "made", "beta_ct": -1, "n_flat": 20)");
    const Cohort real = small_cohort(1).cohort;

    const auto [cohort, truth] = study.cohort(study.jobs()[0]);

    std::array<double, 2> thinned{};
    for (std::size_t gene = 0; gene < truth.genes.size(); ++gene) {
        for (std::size_t i = 0; i < cohort.cells.size(); ++i) {
            const bool is_hit = truth.genes[gene].effect == GeneEffect::flat &&
                                cohort.cells[i].type == truth.pair.index &&
                                cohort.samples[cohort.cells[i].sample].responder;
            if (!is_hit) {
                ASSERT_EQ(cohort.counts.at(gene, i), real.counts.at(gene, i));
                continue;
            }
            thinned[0] += real.counts.at(gene, i);
            thinned[1] += cohort.counts.at(gene, i);
        }
    }
    // Four binomial standard errors.
    EXPECT_NEAR(thinned[1] / thinned[0], std::exp(-1), 4 * 0.5 / std::sqrt(thinned[0]));
}

TEST_F(Sources, AGeneratorsSlopesAreRecoveredWithoutBias) {
    for (const std::uint64_t replicate : {1U, 2U}) {
        const auto [cohort, truth] =
            small_cohort(replicate, {"effect=1", "effect_down=0.5", "n_responsive=48", "n_other=12"});
        const fs::path made = folder / fmt::format("made{}", replicate);
        write_cohort_folder(made, cohort);
        write_truth(made / "truth.csv", cohort, truth);
    }
    folder.write("generate.sh", "cp -r made$2 $1");
    const Study study = load(copies);
    std::vector<double> errors;

    for (const std::size_t job : {0U, 2U}) {
        const auto [cohort, truth] = study.cohort(study.jobs()[job]);
        ASSERT_EQ(truth.effects.size(), 60U);
        std::ranges::copy(recovery_errors(cohort, truth.effects, 50), std::back_inserter(errors));
    }

    expect_unbiased(errors, 0.1);
}

TEST_F(Sources, AGeneratorGetsItsOptionsAndASeedThatNoArmCanTell) {
    folder.write("generate.sh", "cp -r made $1; echo $2 $3 >>calls");
    const Study study =
        load(R"("command": ["sh", "generate.sh", "{output}", "{seed}", "{beta}"], "options": {"beta": 1})",
             R"("kind": "power", "grid": {"beta": [1, 2.5]})");

    for (const Job& job : study.jobs().first(4)) ASSERT_EQ(study.run(job).error, std::nullopt);

    std::array<std::string, 8> words;
    std::istringstream calls(read_file(folder / "calls"));
    for (std::string& word : words) calls >> word;
    EXPECT_EQ(words[1] + words[3] + words[5] + words[7], "112.52.5");
    EXPECT_EQ(words[0], words[2]);
    EXPECT_NE(words[0], words[4]);
    EXPECT_EQ(job_ids(study_of(study.resolved())), job_ids(study));
}

TEST_F(Sources, AGeneratorThatGoesWrongFailsItsJobWithTheCause) {
    for (const auto& [script, cause] : std::vector<std::pair<std::string, std::string>>{
             {"echo no memory >&2; exit 4",
              "the generator exited with code 4. Its error output ends:\n    no memory"},
             {"ulimit -c 0; kill -SEGV $$", "the generator died of signal 11"},
             {"rm -r $1", "the generator made no folder at {output}"},
             {"rm matrix*", "the generator wrote a cohort that cannot be used."},
             {"echo 1 2 >matrix.mtx.gz", "cohort/matrix.mtx.gz"},
             {"sed -i '$d' cells.csv", "the generator wrote a cohort that cannot be used."},
             {"sed -i 's/Non-responder/Control/; s/Responder/case/' cells.csv",
              R"(could be "case", which sorts first)"},
             {"rm truth.csv", "There is no cohort/truth.csv"},
             {"echo Nope,A,B,1 >>truth.csv", R"(truth.csv, line 3: column "gene" holds "Nope")"},
             {"echo G02,A,Z,1 >>truth.csv", R"(line 3: column "niche" holds "Z")"},
             {"echo G02,A,B,NA >>truth.csv", "line 3: the effect must be a finite number"},
             {"echo g01,A,B,2 >>truth.csv", "line 3: this gene, index and niche are also on line 2"},
         }) {
        const std::string error = error_of(script);
        EXPECT_NE(error.find(cause), std::string::npos) << script << " gave: " << error;
    }
    EXPECT_EQ(error_of(R"(printf '\357\273\277Gene;Index;Niche;Effect\r\n\r\ng01;a;b;0,5\r\n' >truth.csv)"),
              "");
}

TEST_F(Sources, AGeneratorMayNeitherRepeatItsDataNorGiveANullFamilyEffects) {
    const Study power = load(copies);
    const Record first = power.run(power.jobs()[0]);
    const Study null = load(copies, R"("kind": "null")");
    const auto objection = [&](const Study& study, const Job& job) {
        return study.objection(job, power.run(job), {{first.job, first}}).value_or("");
    };

    EXPECT_EQ(objection(power, power.jobs()[1]), "");
    EXPECT_NE(objection(power, power.jobs()[2]).find("the same data as"), std::string::npos);
    EXPECT_NE(objection(null, null.jobs()[1]).find("a family of kind null"), std::string::npos);
}

TEST_F(Sources, ThatCannotWorkAreRefusedWithTheRemedy) {
    for (const auto& [data, message] : std::vector<std::pair<std::string, std::string>>{
             {R"("template": "absent.h5ad")", "$.families.f.data.template: "},
             {R"("template": "made", "S": 4)", "a parameter of the simulator"},
             {R"("template": "made", "blocks": [4])", "columns and of rows"},
             {R"("template": "made", "read": {"type-column": "kind"})", R"(go under "read")"},
             {R"("template": "made", "read": {"type_column": "kind"})", R"(Did you mean "type-column"?)"},
             {R"("template": "made", "read": {"tested": "a"})", "drawn at random"},
             {R"("template": "made", "effect": 1, "effect_index": "Tumour")", "Tumour"},
             {R"("template": "made", )" + copies, "Keep one"},
             {R"("blocks": [4, 4])", R"(beside a "template")"},
             {R"("command": ["sh", "generate.sh", "{output}"])", "neither {seed} nor {replicate}"},
             {R"("command": ["sh", "generate.sh", "{output}", "{input}"])", "unknown placeholder {input}"},
             {R"("command": ["sh", "absent.sh", "{output}", "{seed}"])", "there is no file"},
             {copies + R"(, "beta": 1)", R"("options" of its own)"},
         }) {
        EXPECT_TRUE(refuses([&, &data = data] { return load(data); }, message)) << data;
    }
    EXPECT_TRUE(refuses([&] { return load(R"("template": "made", "effect": 1)", R"("kind": "null")"); },
                        "its effect must be 0"));
}

}  // namespace
}  // namespace spide::test
