// The tables of cells and samples: joins, the choice of columns, and who is left out.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/cohorts.hpp"
#include "support/scratch_folder.hpp"

namespace spide::test {
namespace {

using enum LeftOutReason;
using Names = std::vector<std::string>;
using Groups = std::vector<LeftOutCells>;

/// One gene, whose count in a cell is the cell's number. The cells are called 1 to 8.
class CellTable : public testing::Test {
protected:
    CellTable() {
        std::string matrix = "%%MatrixMarket matrix coordinate integer general\n1 8 8\n";
        for (int cell = 1; cell <= 8; ++cell) matrix += fmt::format("1 {0} {0}\n", cell);
        folder.write("matrix.mtx", matrix);
        folder.write("genes.txt", "g\n");
        folder.write("barcodes.tsv", "1\n2\n3\n4\n5\n6\n7\n8\n");
    }

    /// Writes cells.csv, column by column. Each string is a name and then eight values, between spaces.
    void write_cells(const Names& columns) const {
        Names rows(9);
        for (const std::string& column : columns) {
            std::istringstream words(column);
            for (std::string& row : rows) {
                std::string word;
                words >> word;
                row += (word == "_" ? "" : word) + ',';
            }
        }
        folder.write("cells.csv", fmt::to_string(fmt::join(rows, "\n")));
    }
    [[nodiscard]] CohortReadOptions with_samples(std::string_view text) const {
        return {.samples = folder.write("samples.csv", text)};
    }
    [[nodiscard]] CohortInput read(const CohortReadOptions& options = {}) const {
        return read_cohort(folder.path(), options);
    }
    [[nodiscard]] testing::AssertionResult refuses(std::string_view expected,
                                                   const CohortReadOptions& options = {}) const {
        return refused(folder.path(), options, expected);
    }

    ScratchFolder folder;
    const std::string id = "cell_id 1 2 3 4 5 6 7 8";
    const std::string sample = "sample_id 6 6 7 7 8 8 9 9";
    const std::string condition = "condition a a a a b b b b";
    const std::string type = "cell_type T B T B T B T B";
    const std::string x = "x 0 9 0 9 0 9 0 9";
    const std::string y = "y 1 8 2 9 1 8 2 9";
};

std::vector<std::uint32_t> cell_numbers(const Cohort& cohort) {
    std::vector<std::uint32_t> numbers(cohort.cells.size());
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = cohort.counts.at(0, i);
    return numbers;
}

TEST_F(CellTable, JoinsBothTablesByIdWhateverTheirOrderAndTheSpellingOfNumbers) {
    write_cells({id, sample, condition, type, x, y});
    const Cohort expected = read().cohort;
    write_cells({"_ 1 2 3 4 5 6 7 8", "Barcode 8.0 7.0 6e+00 5E+00 4 3 2 1", "Donor 9 9.0 8 8 7 7 6 6",
                 "celltype B T B T B T B T", "X 1 2 3 4 5 6 7 8", "x_centroid 9 0 9 0 9 0 9 0",
                 "y_centroid 9 2 8 1 9 2 8 1"});

    const CohortInput input =
        read(with_samples("Clinical data\n\npid;Group\n9.0;b\n6.0;a\n8;b\n7;a\n10;c\n"));

    EXPECT_TRUE(same(input.cohort, expected));
    EXPECT_EQ(
        describe(input).at(1),
        R"(Columns: cell id = "Barcode", sample = "Donor", condition = "Group", cell type = "celltype", )"
        R"(x = "x_centroid", y = "y_centroid".)");
}

TEST_F(CellTable, TakesBothSpellingsOfAnAccentForOne) {
    write_cells({id, sample, condition, "cell_type caf\u00E9 cafe\u0301 B B \xE9 B B B", x, y});

    EXPECT_EQ(read().cohort.types, (Names{"B", "caf\u00E9", "\xE9"}));
}

TEST_F(CellTable, RefusesLabelsThatLookAlike) {
    for (const std::string twin : {"t\u00E9", "T\u00C9", "T\u00E9.", "\uFF34\u00E9", "T\u200B\u00E9"}) {
        write_cells({id, sample, condition, "cell_type T\u00E9 CD4+ CD4- CD4 B B B " + twin, x, y});
        EXPECT_TRUE(refuses("line 9: cell_type"));
        write_cells({id, "sample_id T\u00E9 6 7 7 8 8 9 " + twin, condition, type, x, y});
        EXPECT_TRUE(refuses("differs only in letter case or the like"));
    }
}

TEST_F(CellTable, NeverJoinsByOrder) {
    write_cells({"_ 1 2 3 4 5 6 7 8", sample, condition, type, x, y});
    EXPECT_TRUE(refuses("never matched by order"));
    EXPECT_EQ(read({.columns = {.cell_id = "_index"}}).cohort.cells.size(), 8);

    write_cells({id, "sample_id 1 1 2 2 3 3 4 4", type, x, y});
    EXPECT_TRUE(refuses("never matched by order", with_samples(",condition\n1,a\n2,a\n3,b\n4,b\n")));
    std::filesystem::remove(folder / "barcodes.tsv");
    EXPECT_TRUE(refuses("nothing says which cell each column of the matrix is"));
}

TEST_F(CellTable, RefusesIdsOfAnotherKind) {
    write_cells({"cell_id 1-1 2-1 3-1 4-1 5-1 6-1 7-1 8", sample, condition, type, x, y});
    EXPECT_TRUE(
        refuses("line 2: cell_id \"1-1\" is not in barcodes.tsv, whose cell \"1\" is not in the table"));

    write_cells({id, "barcode 2 1 3 4 5 6 7 8", sample, condition, type, x, y});
    EXPECT_EQ(read().columns.cell_id, "cell_id");
    write_cells({"cell 1 2 3 4 5 6 7 8", "barcode 2 1 3 4 5 6 7 8", sample, condition, type, x, y});
    EXPECT_TRUE(refuses("Name one with --id-column"));

    write_cells({id, sample, condition, type, x, y});
    folder.write("barcodes.tsv", "0\n1\n2\n3\n4\n5\n6\n7\n");
    EXPECT_TRUE(refuses("One counts from 0 and the other from 1"));
    folder.write("barcodes.tsv", "2\n3\n4\n5\n6\n7\n8\n9\n");
    EXPECT_TRUE(refuses("One counts from 0 and the other from 1"));
    folder.write("barcodes.tsv", "1\n2\n3\n4\n5\n6\n7\n8\n");
    write_cells({"cell_id 0 1 2 3 _ 5 6 7", "sample_id 6 6 7 7 _ 8 9 9", "condition a a a a _ b b b",
                 "cell_type T B T B _ B T B", "x 0 9 0 9 _ 9 0 9", "y 1 8 2 9 _ 8 2 9"});
    EXPECT_TRUE(refuses("One counts from 0 and the other from 1"));
}

TEST_F(CellTable, LeavesOutIncompleteCellsAndSaysWhose) {
    write_cells({"cell_id 1 2 3 4 5 6 7 80", "sample_id 6 6 7 NA 8 8 9 9", "condition a _ a a b b b b",
                 "cell_type T B _ B T B T B", "x 0 9 0 9 0 NaN 0 9", y});

    const CohortInput input = read();

    EXPECT_EQ(cell_numbers(input.cohort), (std::vector<std::uint32_t>{1, 2, 5, 7}));
    EXPECT_EQ(input.left_out, (Groups{{not_in_matrix, "9", "b", 1, false},
                                      {not_in_cell_table, "", "", 1, false},
                                      {no_sample, "", "a", 1, false},
                                      {no_type, "7", "a", 1, true},
                                      {no_coordinates, "8", "b", 1, false}}));
    EXPECT_EQ(describe(input.left_out).at(3),
              R"(Left out 1 cell with no cell type: 1 of "7" in "a" (sample lost).)");
}

TEST_F(CellTable, SaysFirstIfAFifthOfTheCellsAreLeftOut) {
    write_cells({id, sample, condition, "cell_type T B _ B T B T B", x, y});
    EXPECT_FALSE(heavy_loss(read()));

    write_cells({id, sample, condition, "cell_type T B _ _ T B T B", x, y});
    EXPECT_EQ(heavy_loss(read()),
              "25% of the cells were left out (2 of 8), all with no cell type. That loses 1 of the 4 "
              "samples. Check that this is what you want.");
}

TEST_F(CellTable, TakesNoRowOfDataOrTitleForTheHeader) {
    write_cells({id, sample, type, x, y});
    const std::string rows =
        "6,case,mouse,treatment\n7,case,mouse,treatment\n8,control,mouse,placebo\n9,control,mouse,placebo\n";

    for (const std::string header : {"sample_id,dx,species,arm\n", "pid,dx,species,arm\n",
                                     "Group,Smith\nPatient,,,\n\nsample_id,dx,species,arm\n"}) {
        CohortReadOptions options = with_samples(header + rows);
        EXPECT_TRUE(refuses(R"("dx", "species", "arm")", options)) << header;
        options.columns.condition = "arm";
        EXPECT_EQ(read(options).cohort.samples.size(), 4) << header;
    }
}

TEST_F(CellTable, RefusesACohortThatLosesAConditionAndSaysHow) {
    write_cells({id, sample, condition, "cell_type T B T B _ _ _ _", x, y});

    EXPECT_TRUE(refuses("no usable cell of \"b\""));
    EXPECT_TRUE(refuses("Left out 4 cells with no cell type"));
}

TEST_F(CellTable, ComparesTwoOfSeveralConditions) {
    write_cells({id, sample, "stage early early late late none none _ _", type, x, y});

    const CohortInput input = read({"NONE", "late"});

    EXPECT_EQ(input.cohort.reference_condition, "none");
    EXPECT_EQ(cell_numbers(input.cohort), (std::vector<std::uint32_t>{3, 4, 5, 6}));
    EXPECT_TRUE(input.cohort.samples[0].responder);
    EXPECT_EQ(input.left_out,
              (Groups{{no_condition, "9", "", 2, true}, {other_condition, "6", "early", 2, true}}));
    EXPECT_EQ(describe(input.left_out).at(1),
              R"(Left out 2 cells with a condition that is not compared: 1 sample of "early".)");
    EXPECT_TRUE(refuses(R"("early", "late", "none". Name the two to compare)", {"none"}));
    EXPECT_TRUE(refuses("the same condition", {"none", "none"}));
}

TEST_F(CellTable, LeavesOutASampleWithoutARowUnlessItLooksMisspelt) {
    write_cells({id, sample, type, x, y});

    EXPECT_EQ(read(with_samples("sample_id,condition\n6,a\n7,a\n8,b\n")).left_out,
              (Groups{{not_in_sample_table, "9", "", 2, true}}));
    EXPECT_TRUE(refuses("line 5: no cell has sample_id \"09\", while sample_id \"9\" has no row",
                        with_samples("sample_id,condition\n6,a\n7,a\n8,b\n09,b\n")));
    EXPECT_TRUE(refuses("line 3: sample_id \"6\" is also on line 2",
                        with_samples("sample_id,condition\n6,a\n6.0,b\n")));
}

TEST_F(CellTable, TakesConditionsFromTheTableOfSamplesFirstAndSaysSo) {
    write_cells({id, sample, condition, type, x, y});

    const CohortInput input = read(with_samples("sample_id,condition,stratum\n9,a,v\n8,a,u\n7,b,u\n6,b,v\n"));

    EXPECT_TRUE(input.cohort.samples[0].responder);
    EXPECT_EQ(input.strata, (Names{"v", "u"}));
    EXPECT_EQ(input.cohort.samples[2].stratum, 1);
    EXPECT_EQ(describe(input).at(2),
              R"(Passed over the column "condition" of "cells.csv"; see --condition-column.)");
}

TEST_F(CellTable, NumbersSectionsWithinTheirSample) {
    write_cells({id, "patient p p p p q q q q", "imageID z a z a a a b _", condition, type, x, y});

    const CohortInput input = read();

    EXPECT_EQ(input.sections, (std::vector<Names>{{"z", "a"}, {"a", "b"}}));
    EXPECT_EQ(input.cohort.cells[3].section, 1);
    EXPECT_EQ(input.cohort.cells[4].section, 0);
    EXPECT_EQ(input.left_out, (Groups{{no_section, "q", "b", 1, false}}));
}

TEST_F(CellTable, TakesNoSectionForAPatient) {
    write_cells({id, sample, type, x, y});
    CohortReadOptions options = with_samples("sample_id,patient,condition\n6,p,a\n7,p,a\n8,q,b\n9,q,b\n");
    EXPECT_TRUE(refuses("Name one with --sample-column: the patients", options));
    options.columns.sample = "patient";
    EXPECT_TRUE(
        refuses("\"sample_id\" splits sample \"p\" into 2 parts that lie on top of each other", options));

    options.columns.section = "sample_id";
    const CohortInput input = read(options);

    EXPECT_EQ(input.sections, (std::vector<Names>{{"6", "7"}, {"8", "9"}}));
    EXPECT_EQ(input.cohort.samples[1].name, "q");
}

TEST_F(CellTable, AsksAboutFieldsOfViewOnlyIfTheyOverlap) {
    const std::string patient = "patient p p p p q q q q";
    const std::string fov = "fov 1 1 2 2 1 1 2 2";

    write_cells({id, patient, fov, condition, type, "x 0 9 10 19 0 9 10 19", y});
    EXPECT_EQ(read().sections[0].size(), 1);
    write_cells({id, patient, fov, condition, type, x, y});
    EXPECT_TRUE(refuses("give --section-column \"fov\""));
    EXPECT_EQ(read({.columns = {.section = "none"}}).sections[0].size(), 1);
}

TEST_F(CellTable, AsksAboutStackedSectionsWhateverTheirColumnIsCalled) {
    const std::string patient = "patient p p p p q q q q";

    write_cells({id, patient, "Scan u u v v u u v v", condition, type, x, y});
    EXPECT_TRUE(refuses("give --section-column \"Scan\""));
    EXPECT_EQ(read({.columns = {.section = "Scan"}}).sections[0].size(), 2);
    write_cells(
        {id, "patient p p q q p p q q", "Scan u u u u v v v v", "condition a a b b a a b b", type, x, y});
    EXPECT_TRUE(refuses("give --section-column \"Scan\""));
    write_cells({id, patient, "Scan u u v v u u v v", condition, type, "x 0 9 10 19 0 9 10 19", y});
    EXPECT_EQ(read().sections[0].size(), 1);
}

TEST_F(CellTable, TakesNoAnnotationOfCellsForSections) {
    const std::string patient = "patient p p p p q q q q";

    write_cells({id, patient, "phase u u v v u v v u", condition, type, x, y});
    EXPECT_EQ(read().sections[0].size(), 1);
    for (const std::string types : {"cell_type B T E F B T E F", "cell_type B B B B T T T T"}) {
        write_cells({id, patient, "kind u u v v u u v v", condition, types, x, y});
        EXPECT_EQ(read().sections[0].size(), 1) << types;
    }
}

TEST_F(CellTable, KeepsWordsThatOnlyResembleAMissingValue) {
    for (const std::string word : {"Null", "null", "None", "Nil", "Unknown", "-/-"}) {
        write_cells({id, sample, fmt::format("genotype WT WT NULL nan {0} {0} {0} {0}", word), type, x, y});

        const CohortInput input = read({"WT"});

        EXPECT_EQ(input.cohort.tested_condition, word);
        EXPECT_EQ(input.left_out, (Groups{{no_condition, "7", "", 2, true}}));
    }
}

TEST_F(CellTable, SaysHowToGivePairedSamples) {
    const std::string patient = "patient p p p p q q q q";
    write_cells({id, patient, "biopsy 6 6 7 7 8 8 9 9", "condition a a b b a a b b", type, x, y});
    EXPECT_TRUE(refuses("name each biopsy with --sample-column and its patient with --strata-column"));

    const CohortInput input = read({.columns = {.sample = "biopsy", .stratum = "patient"}});

    EXPECT_EQ(input.cohort.samples.size(), 4);
    EXPECT_EQ(input.strata, (Names{"p", "q"}));
}

TEST_F(CellTable, RefusesSamplesOfOnePatientUnlessTheyArePaired) {
    write_cells({id, sample, type, x, y});
    CohortReadOptions options = with_samples("sample_id,Donor,condition\n6,p,a\n7,q,a\n8,p,b\n9,q,b\n");
    options.columns.sample = "sample_id";
    EXPECT_TRUE(refuses(R"(so 2 patients would count as 4. If they are paired)", options));
    options.columns.stratum = "donor";
    EXPECT_EQ(read(options).strata, (Names{"p", "q"}));

    folder.write("samples.csv", "sample_id,Donor,condition\n6,p,a\n7,p,a\n8,q,b\n9,r,b\n");
    options.columns.stratum = "none";
    EXPECT_TRUE(refuses(R"(give --sample-column "Donor" --section-column "sample_id")", options));
    folder.write("samples.csv", "sample_id,case,condition\n6,no,a\n7,no,a\n8,yes,b\n9,yes,b\n");
    EXPECT_EQ(read(options).cohort.samples.size(), 4);
}

TEST_F(CellTable, ReadsCovariatesFromEitherTable) {
    write_cells({id, sample, condition, type, x, y, "sex F _ M M F F M M"});
    CohortReadOptions options = with_samples("sample_id;Age\n9;70\n8;61,5\n7;50\n6;44\n");
    options.covariates = {"age", "sex"};

    const auto columns = read(options).cohort.sample_columns;

    ASSERT_EQ(columns.size(), 2);
    EXPECT_EQ(columns[0].name, "Age");
    EXPECT_EQ(std::get<SampleColumn::Numbers>(columns[0].values), (std::vector{44., 50., 61.5, 70.}));
    EXPECT_EQ(std::get<SampleColumn::Labels>(columns[1].values), (Names{"F", "M", "F", "M"}));
}

TEST_F(CellTable, RefusesCovariatesWithTheCause) {
    write_cells({id, sample, condition, type, x, y, "area 1 2 3 3 4 4 5 5", "bmi 20 20 _ _ 22 22 23 23",
                 "age 40 40 50 50 >90 >90 60 60", "sex F F M M F F M M"});

    EXPECT_TRUE(refuses(R"(no column "weight" for --covariates)", {.covariates = {"weight"}}));
    EXPECT_TRUE(refuses(R"(sample "6" has area "2" here but "1")", {.covariates = {"area"}}));
    EXPECT_TRUE(refuses(R"(missing for 1 of the 4 samples: "7")", {.covariates = {"bmi"}}));
    EXPECT_TRUE(refuses(R"(holds numbers, but ">90" for sample "8")", {.covariates = {"age"}}));
    EXPECT_TRUE(refuses("names the samples or the conditions", {.covariates = {"condition"}}));
    EXPECT_TRUE(refuses("twice", {.covariates = {"sex", "Sex"}}));
}

TEST_F(CellTable, ReadsSeveralConditionsInTheOrderGiven) {
    write_cells({id, sample, "stage III III I I IV IV II II", type, x, y});

    const CohortInput input = read({.levels = {"II", "III", "I"}});
    const Cohort stages = read({.levels = {"I", "II", "III"}, .trend = true}).cohort;

    EXPECT_EQ(input.conditions, (Names{"II", "III", "I"}));
    EXPECT_EQ(input.cohort.reference_condition, "II");
    EXPECT_TRUE(describe(input)[0].ends_with(R"(: 1 of "II" (the reference), 1 of "III" and 1 of "I".)"));
    EXPECT_TRUE(describe(read({.levels = {"I", "II", "III"}, .trend = true}))[0].ends_with(
        R"(with a trend from "I" to "III".)"));
    EXPECT_TRUE(input.cohort.samples[1].responder && !input.cohort.samples[2].responder);
    EXPECT_EQ(std::get<Names>(input.cohort.sample_columns.at(0).values), (Names{"III", "I", "II"}));
    EXPECT_EQ(std::get<SampleColumn::Numbers>(stages.sample_columns.at(0).values), (std::vector{2., 0., 1.}));
    EXPECT_TRUE(read({.levels = {"IV", "I"}}).cohort.sample_columns.empty());
    EXPECT_TRUE(refuses("has no condition \"V\"", {.levels = {"I", "V"}}));
    EXPECT_TRUE(refuses("--trend needs numbers", {.trend = true}));
}

TEST_F(CellTable, ReadsANumericConditionOrNone) {
    write_cells({id, sample, "dose 10 10 2.5 2.5 9 9 10 10", type, x, y});

    const Cohort trend = read({.columns = {.condition = "dose"}, .trend = true}).cohort;
    const Cohort pooled = read({.has_conditions = false}).cohort;

    EXPECT_EQ(trend.reference_condition, "up to 9");
    EXPECT_EQ(std::get<SampleColumn::Numbers>(trend.sample_columns.at(0).values),
              (std::vector{10., 2.5, 9., 10.}));
    EXPECT_EQ(std::ranges::count(pooled.samples, false, &Sample::responder), 4);
}

TEST_F(CellTable, GuessesOnlyBetweenColumnsThatAgree) {
    write_cells({id, sample, "group a a a a b b b b", "treatment u u u u v v v v", type, x, y});
    EXPECT_EQ(read().columns.condition, "group");

    write_cells({id, sample, "group a a a a b b b b", "treatment u u v v u u v v", type, x, y});
    EXPECT_TRUE(refuses("Name one with --condition-column"));
    EXPECT_EQ(read({.columns = {.condition = "Treatment"}}).cohort.tested_condition, "v");

    write_cells({id, sample, condition, type, x, y, "x 1 1 1 1 1 1 1 1"});
    EXPECT_TRUE(refuses("Rename or remove one"));
}

TEST_F(CellTable, ListsTheColumnsThatExist) {
    write_cells({id, sample, "arm a a a a b b b b", type, x, y});
    const std::string columns = R"(has the columns "cell_id", "sample_id", "arm", "cell_type", "x", "y")";

    EXPECT_TRUE(refuses(columns +
                        ". Name the column of conditions with --condition-column, or add it with --samples"));
    EXPECT_TRUE(refuses(columns, {.columns = {.condition = "arm", .stratum = "slide"}}));
    EXPECT_TRUE(refuses(columns, {.columns = {.cell_id = "barcode"}}));
    EXPECT_TRUE(refuses("go together", {.columns = {.x = "x"}}));
    EXPECT_TRUE(refuses("it is not an .h5ad", {.layer = "counts"}));
}

TEST_F(CellTable, RefusesAStratumThatVariesWithinASample) {
    write_cells({id, sample, condition, type, x, y, "stratum u v u u u u u u"});

    EXPECT_TRUE(refuses("line 3: sample \"6\" has stratum \"v\" here but \"u\" on line 2"));
}

}  // namespace
}  // namespace spide::test
