#include "spide/io/cohort_folder.hpp"

#include <gtest/gtest.h>

#include "support/input_error.hpp"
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
    const Cohort cohort = read_cohort_folder(SmallFolder().path());

    EXPECT_EQ(cohort.genes, (std::vector<std::string>{"g1", "g2"}));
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

    const Cohort plain = read_cohort_folder(folder.path());
    const Cohort turned = read_cohort_folder(folder.path(), {"Treated"});

    EXPECT_EQ(plain.tested_condition, "Treated");
    EXPECT_TRUE(plain.samples[0].responder);
    EXPECT_EQ(turned.tested_condition, "control");
    EXPECT_FALSE(turned.samples[0].responder);
    EXPECT_TRUE(
        test::refuses([&] { return read_cohort_folder(folder.path(), {"sham"}); }, "no condition \"sham\""));
}

TEST(CohortFolder, TakesTheLowerOfTwoNumbersAsTheReference) {
    const SmallFolder folder;
    for (const auto& [reference, tested] :
         {std::pair{"2", "10"}, {"-2", "-1"}, {"9.5", "1e1"}, {"0", "1"}, {"10", "2x"}}) {
        folder.write("cells.csv", header + "c1,p1," + tested + ",A,1,2\nc2,p2," + reference +
                                      ",B,3,4\nc3,p2," + reference + ",A,5,6\n");

        EXPECT_EQ(read_cohort_folder(folder.path()).reference_condition, reference);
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
        {"features.tsv", "g1\ng1\n", "features.tsv, line 2: the id \"g1\" is also on line 1"},
        {"features.tsv", "\n", "features.tsv, line 1: the file is empty"},
        {"cells.csv", two_cells, "barcodes.tsv, line 2: cell \"c2\" has no row"},
        {"cells.csv", two_cells + "c9,p2,Treated,B,3,4\n", "cells.csv, line 4: cell_id \"c9\" is not in"},
        {"cells.csv", two_cells + "c1,p2,Treated,B,3,4\n", "line 4: cell_id \"c1\" is also on line 3"},
        {"cells.csv", two_cells + "c2,p1,Treated,B,3,4\n",
         "line 4: sample \"p1\" has condition \"Treated\" here"},
        {"cells.csv", two_cells + "c2,p3,sham,B,3,4\n", "line 4: condition \"sham\" is one too many"},
        {"cells.csv", two_cells + "c2,p2,Treated,tumour,3,4\n", "line 4: cell_type \"tumour\" differs only"},
        {"cells.csv", two_cells + "c2,p2,Treated,NA,3,4\n", "line 4: cell_type is missing"},
        {"cells.csv", two_cells + "c2,p2,Treated,B,,4\n", "line 4: column \"x\" is empty"},
        {"cells.csv", two_cells + "c2,p2,Treated,Tumour,3,4\n", "needs a second type"},
        {"cells.csv", header + "c1,p,a,A,0,0\nc2,q,a,B,0,0\nc3,q,a,B,0,0\n", "needs two conditions"},
    };
    for (const auto& [file, text, expected] : cases) {
        const SmallFolder folder;
        folder.write(file, text);

        EXPECT_TRUE(test::refuses([&] { return read_cohort_folder(folder.path()); }, expected));
    }
    EXPECT_TRUE(test::refuses([] { return read_cohort_folder("absent"); }, "there is no such file"));
}

TEST(CohortFolder, WritesTheReferenceCaseAsItWasRead) {
    const Cohort& cohort = test::reference_cohort();
    Truth truth{{}, std::vector<GeneTruth>(cohort.genes.size()), {}};
    truth.genes[0] = {GeneCategory::marker, GeneEffect::planted, 1, 0.25, 4};
    const test::ScratchFolder folder;
    const std::filesystem::path original = test::reference_case_folder;

    write_cohort_folder(folder.path(), cohort, truth);

    for (const char* name : {"matrix.mtx.gz", "features.tsv", "barcodes.tsv", "cells.csv"}) {
        const test::CsvTable written(folder / name);
        const test::CsvTable expected(original / name);
        ASSERT_EQ(written.header(), expected.header());
        for (const std::string& column : expected.header())
            EXPECT_TRUE(written.text(column) == expected.text(column)) << column;
    }
    EXPECT_TRUE(test::read_file(folder / "truth.csv")
                    .starts_with("gene,category,marker_of,planted,mean,psi,flat,stress\n"
                                 "G0001,marker,B,1,0.25,4,0,none\n"
                                 "G0002,background,NA,0,0,0,0,none\n"));
}

}  // namespace
}  // namespace spide
