#include "spide/io/gene_sets.hpp"

#include "support/input_error.hpp"
#include "support/scratch_folder.hpp"

namespace spide::test {
namespace {

GeneSetInput read_gmt(std::string_view text) {
    const ScratchFolder folder;
    const std::vector<std::string> genes{"Cd4", "HLA.A", "Ab", "AB", "KRT8"};
    return read_gene_sets(folder.write("sets.gmt", text), genes);
}

using GeneNumbers = std::vector<std::uint32_t>;

TEST(GmtFile, GivesTheSameSetsAsUsersSaveIt) {
    for (const char* text :
         {"T cell\thttp://a.b\tKRT8\tCd4\nnone\tNA\tZ\nother\t\tAB\n",
          "\xEF\xBB\xBFT cell\tNA\tKRT8\tCd4\t\t\r\n\t\t\r\nnone\tNA\tZ\t\t\t\r\nother\tother\tAB",
          "\"T cell\"\t\"a, b\"\t KRT8 \t\t\"Cd4\"\tKRT8\rnone\tNA\tZ\r\rother\tNA\tAB\r"}) {
        const GeneSetInput input = read_gmt(text);

        ASSERT_EQ(input.sets.size(), 2) << text;
        EXPECT_EQ(input.sets[0].name, "T cell");
        EXPECT_EQ(input.sets[0].genes, (GeneNumbers{0, 4}));
        EXPECT_EQ(input.sets[1].genes, GeneNumbers{3});
        EXPECT_TRUE(input.note.starts_with("Kept 2 of the 3 gene sets")) << input.note;
        EXPECT_TRUE(input.note.ends_with("3 of the cohort's 5 genes.")) << input.note;
    }
}

TEST(GmtFile, TakesAnotherSpellingOnlyIfOneGeneHasIt) {
    EXPECT_EQ(read_gmt("s\tNA\tCD4\tHLA-A\tab\n").sets.at(0).genes, (GeneNumbers{0, 1}));
}

TEST(GmtFile, NamesTheLineAndTheCauseOfEachFault) {
    for (const auto& [text, expected] :
         {std::pair{"s\tNA\tCd4\nt,NA,Cd4\n", "line 2: \"t,NA,Cd4\" is no gene set"},
          {"s\tNA\tCd4\n\tNA\tCd4\n", "line 2: "},
          {"s\tNA\tCd4\ns\tNA\tAB\n", "line 2: the set \"s\" is on line 1 too"},
          {"s\tCd4\tKRT8\n", "line 1: the description of the set is \"Cd4\", which is a gene"},
          {"s\tNA\t920\t3856\n", R"(names genes like "3856", and the cohort like "Cd4")"},
          {"\n", "has no gene set"}})
        EXPECT_TRUE(refuses([gmt = text] { return read_gmt(gmt); }, expected));
}

}  // namespace
}  // namespace spide::test
