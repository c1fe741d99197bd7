#include <gtest/gtest.h>

#include <algorithm>

#include "study/cohort/score.hpp"
#include "study/command/output.hpp"
#include "support/input_error.hpp"
#include "support/scratch_folder.hpp"

namespace spide::test {
namespace {

using study::CommandOutput;

CommandOutput read(std::string_view text) {
    const ScratchFolder folder;
    const std::vector<std::string> genes{"G1", "G2", "G3"};
    const std::vector<std::string> types{"A", "B", "C"};
    return study::read_command_output(folder.write("output.csv", text), genes, types);
}

const TripletTest& at(const CommandOutput& output, std::size_t gene, TypePair pair) {
    const auto place = static_cast<std::size_t>(std::ranges::find(output.pairs, pair) - output.pairs.begin());
    return output.tests.at(gene * output.pairs.size() + place);
}

auto n_tested(const CommandOutput& output) {
    return std::ranges::count(output.tests, TripletStatus::ok, &TripletTest::status);
}

TEST(CommandOutput, GetsBhOverItsTestedRowsHoweverItWasSaved) {
    for (const char* text : {
             "gene,index,niche,p\nG1,A,B,0.01\nG2,A,B,NA\nG3,C,A,0.04\nG2,B,B,0.5\n",
             // R's write.csv and write.csv2, pandas' to_csv, and a spreadsheet.
             R"("","gene","index","niche","p"
"1","G1","A","B",1e-02
"2","G2","A","B",NA
"3","G3","C","A",0.04
"4","G2","B","B",0.5)",
             "\"\";gene;index;niche;p\n1;G1;A;B;0,01\n2;G2;A;B;NaN\n3;G3;C;A;0,04\n4;G2;B;B;0,5\n",
             ",gene,index,niche,p\n0,G2,B,B,0.5\n1,G2,A,B,\n2,G3,C,A,0.04\n3,G1,A,B,0.01\n",
             "\xEF\xBB\xBFP\tNiche\tINDEX\tGene\r\n0.01\tb\ta\tg1\r\n\r\n0.04\tA\tC\tG3\r\n0.5\tB\tB\tG2",
         }) {
        const CommandOutput output = read(text);

        EXPECT_EQ(n_tested(output), 3) << text;
        EXPECT_EQ(at(output, 0, {0, 1}).p, 0.01);
        // p.adjust(c(0.01, NA, 0.04, 0.5), "BH")
        EXPECT_DOUBLE_EQ(at(output, 0, {0, 1}).q, 0.03);
        EXPECT_DOUBLE_EQ(at(output, 2, {2, 0}).q, 0.06);
        EXPECT_DOUBLE_EQ(at(output, 1, {1, 1}).q, 0.5);
        EXPECT_EQ(at(output, 1, {0, 1}).status, TripletStatus::not_estimable);
        EXPECT_FALSE(at(output, 1, {0, 1}).called(0.999));
    }
}

TEST(CommandOutput, KeepsItsOwnQAndPassesOverPooledRows) {
    const CommandOutput output = read(
        "gene,index,niche,test,t,p,q,status\n"
        "G1,A,B,condition,-3,0.5,0.01,ok\n"
        "G2,A,B,condition,Inf,0,NA,ok\n"
        "G3,A,B,condition,NA,NA,0,failed\n"
        "G3,A,C,condition,38,4.94065645841247e-324,1,ok\n"
        "G1,A,B,pooled,1,0.3,0.9,ok\n");

    EXPECT_EQ(n_tested(output), 3);
    EXPECT_TRUE(at(output, 0, {0, 1}).called(0.01));
    EXPECT_EQ(at(output, 0, {0, 1}).t, -3);
    EXPECT_FALSE(at(output, 1, {0, 1}).called(0.999));
    EXPECT_EQ(at(output, 2, {0, 1}).status, TripletStatus::failed);
    EXPECT_FALSE(at(output, 2, {0, 1}).called(0.999));
    EXPECT_EQ(n_tested(read("gene,index,niche,p\n")), 0);
}

TEST(CommandOutput, HasAFingerprintThatSeesAnyChangeButRounding) {
    const auto record = [](const std::string& rows) {
        Record result;
        result.fingerprint = read("gene,index,niche,p,q,t\n" + rows).fingerprint();
        return result;
    };
    const Record first = record("G1,A,B,1e-30,0.5,1\nG2,A,B,0.2,0.5,1\n");

    EXPECT_FALSE(differ_in_result(first, record("G2,A,B,0.2000000000001,0.5,1\nG1,A,B,1e-30,0.5,1\n")));
    for (const char* rows : {"G1,A,B,1e-31,0.5,1\nG2,A,B,0.2,0.5,1", "G2,A,B,1e-30,0.5,1\nG1,A,B,0.2,0.5,1",
                             "G1,A,B,1e-30,NA,1\nG2,A,B,0.2,0.5,1", "G1,A,B,1e-30,0.5,-1\nG2,A,B,0.2,0.5,1",
                             "G1,A,B,1e-30,0.5,1\nG2,A,B,0.201,0.5,1", "G1,A,B,1e-30,0.5,1"}) {
        EXPECT_TRUE(differ_in_result(first, record(rows))) << rows;
    }
}

TEST(CommandOutput, ThatIsMalformedIsRefusedAtItsLine) {
    const std::string start = "gene,index,niche,p,q\nG1,A,B,NA,NA\n";
    for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
             {"", "the file is empty"},
             {"gene,index,niche,pvalue\n", R"(has no column "p")"},
             {start + "7,A,B,0.5,1", R"(line 3: column "gene" holds "7", which is not in the cohort)"},
             {start + "G1,D,B,0.5,1", R"(line 3: column "index" holds "D")"},
             {start + "G1,A,,0.5,1", R"(line 3: column "niche" holds "")"},
             {start + "g1,A,B,0.5,1", "line 3: this gene, index and niche are also on line 2"},
             {start + "G2,A,B,1.01,1", R"(line 3: column "p" holds "1.01". It needs a number from 0 to 1)"},
             {start + "G2,A,B,-Inf,1", R"(line 3: column "p" holds "-Inf")"},
             {start + "G2,A,B,<2e-16,1", R"(line 3: column "p" holds "<2e-16")"},
             {start + "G2,A,B,0.5,2", R"(line 3: column "q" holds "2")"},
         }) {
        EXPECT_TRUE(refuses([&, &text = text] { return read(text); }, message));
    }
}

TEST(CommandOutput, WithoutTRanksNichesByPAndATieIsNotSpecific) {
    Truth truth{.pair = {0, 1}, .genes = std::vector<GeneTruth>(3), .potential = {}};
    for (GeneTruth& gene : truth.genes) gene.effect = GeneEffect::planted;
    const CommandOutput output =
        read("gene,index,niche,p\nG1,A,B,0\nG1,A,C,1e-300\nG2,A,B,0.01\nG2,A,C,0.001\nG3,A,B,1\nG3,A,C,1\n");
    const std::array levels{0.05};

    const Record record = study::score_tests(output.pairs, output.tests, truth, {levels});

    const auto counts = study::read_counts<study::TestCounts>(record, 0);
    EXPECT_EQ(counts.significant, (study::ByCategory{0, 0, 2}));
    EXPECT_EQ(counts.specific, (study::ByCategory{0, 0, 1}));
}

}  // namespace
}  // namespace spide::test
