#include "spide/io/cohort_folder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "io/cohorts.hpp"
#include "spide/io/line_reader.hpp"
#include "support/reference_case.hpp"
#include "support/scratch_folder.hpp"

namespace spide {
namespace {

const std::string banner = "%%MatrixMarket matrix coordinate integer general\n";
const std::string header = "cell_id,sample_id,condition,cell_type,x,y\n";
const std::string two_cells = header + "c3,p1,control,Tumour,5,6\nc1,p2,Treated,Tumour,1,2\n";

/// Two genes and three cells, whose rows in cells.csv are not in the matrix's order.
struct SmallFolder : test::ScratchFolder {
    SmallFolder() {
        write("matrix.mtx", banner + "% comment\n2 3 3\n1 1 4\n2 3 7.0e4\n2\t1  300\n");
        write("features.tsv", "g1\tCD4\tGene Expression\ng2\tCD8\tGene Expression\n");
        write("barcodes.tsv", "c1\nc2\nc3\n");
        write("cells.csv", two_cells + "c2,p2,Treated,\"b cell, naive\",3,4\n");
    }
};

TEST(CohortFolder, JoinsCellsToBarcodesById) {
    const Cohort cohort = read_cohort(SmallFolder().path()).cohort;

    EXPECT_EQ(cohort.genes, (std::vector<std::string>{"CD4", "CD8"}));
    EXPECT_EQ(cohort.types, (std::vector<std::string>{"b cell, naive", "Tumour"}));
    EXPECT_EQ(cohort.counts.at(1, 0), 300);
    EXPECT_EQ(cohort.counts.at(1, 2), 70'000);
    EXPECT_EQ(cohort.cells[1].x, 3);
    EXPECT_EQ(cohort.cells[1].type, 0);
    EXPECT_EQ(cohort.cells[2].sample, 1);
    EXPECT_EQ(cohort.samples[1].name, "p1");
}

TEST(CohortFolder, TestsTheConditionThatSortsSecondUnlessToldTheReference) {
    const SmallFolder folder;

    const Cohort plain = read_cohort(folder.path()).cohort;
    const Cohort turned = read_cohort(folder.path(), {"Treated"}).cohort;

    EXPECT_EQ(plain.tested_condition, "Treated");
    EXPECT_TRUE(plain.samples[0].responder);
    EXPECT_EQ(turned.tested_condition, "control");
    EXPECT_FALSE(turned.samples[0].responder);
    EXPECT_TRUE(test::refused(folder.path(), {"sham"}, "no condition \"sham\""));
}

TEST(CohortFolder, TakesTheLowerOfTwoNumbersAsTheReference) {
    const SmallFolder folder;
    for (const auto& [reference, tested] :
         {std::pair{"2", "10"}, {"-2", "-1"}, {"9.5", "1e1"}, {"0", "1"}, {"10", "2x"}}) {
        folder.write("cells.csv", header + "c1,p1," + tested + ",A,1,2\nc2,p2," + reference +
                                      ",B,3,4\nc3,p2," + reference + ",A,5,6\n");

        EXPECT_EQ(read_cohort(folder.path()).cohort.reference_condition, reference);
    }
}

TEST(CohortFolder, RefusesEachKindOfDamageWithItsFileAndLine) {
    const std::array<std::string, 3> cases[] = {
        {"matrix.mtx", "", "matrix.mtx, line 1: found \"\""},
        {"matrix.mtx", "%%MatrixMarket matrix coordinate pattern general\n", "matrix.mtx, line 1"},
        {"matrix.mtx", banner, "line 1: the file ends before"},
        {"matrix.mtx", banner + "3 2 0\n", "Transpose it"},
        {"matrix.mtx", banner + "9e18 3 0\n", "features.tsv lists 2 genes"},
        {"matrix.mtx", banner + "2 3 7\n", "line 2: a matrix of this size cannot"},
        {"matrix.mtx", banner + "2 3 2\n1 1 1\n", "line 3: the file ends after 1 of its 2"},
        {"matrix.mtx", banner + "2 3 2\n1 1 1\n2 1", "line 4: found \"2 1\""},
        {"matrix.mtx", banner + "2 3 1\n1 1 1\n2 1 1\n", "line 4: there are more"},
        {"matrix.mtx", banner + "2 3 2\n1 1 1\n1 1 2\n", "line 4: row 1, column 1 has a count already"},
        {"matrix.mtx", banner + "2 3 1\n0 1 1\n", "line 3: row 0, column 1 is outside"},
        {"matrix.mtx", banner + "2 3 1\n1 4 1\n", "line 3: row 1, column 4 is outside"},
        {"matrix.mtx", banner + "2 3 1\n1 1 1.5\n", "line 3: the count is 1.5"},
        {"matrix.mtx", banner + "2 3 1\n1 1 -1\n", "line 3: the count is -1"},
        {"matrix.mtx", banner + "2 3 1\n1 1 nan\n", "line 3: the count is nan"},
        {"matrix.mtx", banner + "2 3 1\n1 1 4294967296\n", "line 3: the count is 4294967296"},
        {"features.tsv", "g1\tCD4\ng1\tCD4\n", "features.tsv: feature 2, \"CD4 (g1)\", repeats"},
        {"features.tsv", "a\ta\tPeaks\nb\tb\tCustom\n", "the types are \"Custom\", \"Peaks\""},
        {"barcodes.tsv", "c1\nc2\nc1\n", "cell 3, \"c1\", has the id of an earlier one"},
        {"cells.csv", two_cells + "c2,p2,Treated,B,3 mm,4\n", "line 4: column \"x\" holds \"3 mm\""},
        {"cells.csv", header, "no row below this header"},
        {"features.tsv", "\n", "features.tsv, line 1: the file is empty"},
        {"cells.csv", two_cells + "c1,p2,Treated,B,3,4\n", "line 4: cell_id \"c1\" is also on line 3"},
        {"cells.csv", two_cells + "c2,p1,Treated,B,3,4\n",
         "line 2: sample \"p1\" has condition \"control\" here but \"Treated\" on line 4"},
        {"cells.csv", two_cells + "c2,p3,sham,B,3,4\n", "has 3 conditions"},
        {"cells.csv", two_cells + "c2,p2,Treated,tumour,3,4\n", "cell_type \"tumour\" differs only"},
        {"cells.csv", two_cells + "c2,p2,Treated,Tumour,3,4\n", "needs a second type"},
        {"cells.csv", header + "c1,p,a,A,0,0\nc2,q,a,B,0,0\nc3,q,a,B,0,0\n", "needs two conditions"},
    };
    for (const auto& [file, text, expected] : cases) {
        const SmallFolder folder;
        folder.write(file, text);

        EXPECT_TRUE(test::refused(folder.path(), {}, expected));
    }
    EXPECT_TRUE(test::refused("absent", {}, "there is no such file"));
}

TEST(CohortFolder, KeepsOnlyGeneExpressionAndTellsNamesakesApart) {
    const SmallFolder folder;
    folder.write("matrix.mtx", banner + "4 3 3\n1 1 4\n2 1 5\n4 1 6\n");
    folder.write("features.tsv",
                 "E1\tCD4\tGene Expression\nN1\tNeg\tNegative Control Probe\n"
                 "E2\tCD8\tGene Expression\nE3\tCD4\tGene Expression\n");

    const CohortInput input = read_cohort(folder.path());

    EXPECT_EQ(input.cohort.genes, (std::vector<std::string>{"CD4 (E1)", "CD8", "CD4 (E3)"}));
    EXPECT_EQ(input.cohort.counts.at(2, 0), 6);
    EXPECT_EQ(describe(input).at(2), R"(Dropped 1 feature of type "Negative Control Probe": "Neg".)");
    EXPECT_EQ(input.n_renamed_genes, 2);
    EXPECT_EQ(read_cohort(folder.path(), {.gene_ids = true}).cohort.genes,
              (std::vector<std::string>{"E1", "E2", "E3"}));
}

TEST(CohortFolder, FindsFilesWithAPrefixAndNeverMixesTwoSets) {
    const SmallFolder folder;
    const Cohort expected = read_cohort(folder.path()).cohort;
    for (const std::string name : {"matrix.mtx", "features.tsv", "barcodes.tsv"})
        std::filesystem::rename(folder / name, folder / ("GSM1_" + name));
    folder.write("._GSM1_matrix.mtx", "what macOS leaves");
    EXPECT_TRUE(test::same(read_cohort(folder.path()).cohort, expected));

    std::filesystem::copy(folder / "GSM1_matrix.mtx", folder / "GSM2_matrix.mtx");
    EXPECT_TRUE(test::refused(folder.path(), {}, "several files of counts"));
    EXPECT_TRUE(test::refused(folder / "GSM2_matrix.mtx", {}, "GSM2_features.tsv: there is no such file"));
    EXPECT_TRUE(test::same(read_cohort(folder / "GSM1_matrix.mtx", {.cells = {folder / "cells.csv"}}).cohort,
                           expected));
}

TEST(CohortFolder, RefusesATableThatIsCutAnywhereWithinARow) {
    const test::ScratchFolder folder;
    write_cohort_folder(folder.path(), test::random_cohort(2, 12));
    const std::string whole = test::read_file(folder / "cells.csv");
    const std::size_t row = whole.find("c00009");

    for (std::size_t size = row + 1; size <= whole.find('\n', row); ++size) {
        folder.write("cells.csv", whole.substr(0, size));
        EXPECT_TRUE(test::refused(folder.path(), {}, "line 10: ")) << size;
    }
}

TEST(CohortFolder, ReadsALongMatrixWithAnyLineEndingAndCountsItsLines) {
    const Cohort cohort = test::random_cohort(40, 4000);
    const test::ScratchFolder folder;
    write_cohort_folder(folder.path(), cohort);
    ASSERT_TRUE(test::same(read_cohort(folder.path()).cohort, cohort));
    std::vector<std::string> lines;
    for (LineReader file(folder / "matrix.mtx.gz"); const auto line = file.next();) lines.emplace_back(*line);
    std::filesystem::remove(folder / "matrix.mtx.gz");

    for (const char* ending : {"\n", "\r\n", "\r"}) {
        const std::string text = fmt::to_string(fmt::join(lines, ending));
        folder.write("matrix.mtx", text);
        EXPECT_TRUE(test::same(read_cohort(folder.path()).cohort, cohort));
        folder.write("matrix.mtx", text + ".5" + ending);
        EXPECT_TRUE(test::refused(folder.path(), {}, fmt::format("line {}: the count is", lines.size())));
    }
}

TEST(CohortFolder, WritesTheReferenceCaseAsItWasRead) {
    const Cohort& cohort = test::reference_cohort();
    Truth truth{{0, 1}, std::vector<GeneTruth>(cohort.genes.size()), {}};
    truth.genes[0] = {GeneCategory::marker, GeneEffect::planted, 1, 0.25, 4};
    const test::ScratchFolder folder;
    const std::filesystem::path original = test::reference_case_folder;

    write_cohort_folder(folder.path(), cohort);
    write_truth(folder / "truth.csv", cohort, truth);

    for (const char* name : {"matrix.mtx.gz", "features.tsv", "barcodes.tsv", "cells.csv"}) {
        const test::CsvTable written(folder / name);
        const test::CsvTable expected(original / name);
        ASSERT_EQ(written.header(), expected.header());
        for (const std::string& column : expected.header())
            EXPECT_TRUE(written.text(column) == expected.text(column)) << column;
    }
    EXPECT_TRUE(test::read_file(folder / "truth.csv")
                    .starts_with("gene,index,niche,effect,category,marker_of,planted,mean,psi,flat,stress\n"
                                 "G0001,A,B,0,marker,B,1,0.25,4,0,none\n"
                                 "G0002,A,B,0,background,NA,0,0,0,0,none\n"));
}

}  // namespace
}  // namespace spide
