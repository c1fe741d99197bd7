// Several inputs, and several tables of cells, as one cohort.

#include <fmt/format.h>

#include "io/cohorts.hpp"
#include "spide/io/h5ad.hpp"
#include "support/input_error.hpp"
#include "support/scratch_folder.hpp"

namespace spide::test {
namespace {

namespace fs = std::filesystem;
using Texts = std::vector<std::string>;

/// Regions of MERSCOPE called u and v. Both have the cells 1 and 2, whose counts of A are 1, 2 and 3, 4.
class SeveralInputs : public testing::Test {
protected:
    SeveralInputs() {
        add("u", "cell,A,B\n1,1,5\n2,2,6\n");
        add("v", "cell,A,B\n1,3,7\n2,4,8\n");
        with_cells("section,cell_id,cell_type\nv,2,T\nu,1,T\nv,1,B\nu,2,B\n");
        with_samples("section,condition\nv,b\nu,a\n");
    }

    void add(const std::string& name, const std::string& counts,
             const std::string& cells = "1,0,0\n2,9,9\n") {
        fs::create_directories(inputs.emplace_back(folder / name));
        folder.write(name + "/cell_by_gene.csv", counts);
        folder.write(name + "/cell_metadata.csv", "EntityID,center_x,center_y\n" + cells);
    }
    void with_cells(std::string_view text) { options.cells = {folder.write("types.csv", text)}; }
    void with_samples(std::string_view text) { options.samples = folder.write("samples.csv", text); }
    [[nodiscard]] CohortInput read() const { return read_cohort(inputs, options); }
    [[nodiscard]] testing::AssertionResult stops(std::string_view expected) const {
        return refuses([&] { return read(); }, expected);
    }
    /// Each cell's count of A, type and sample.
    [[nodiscard]] std::string cells() const {
        const Cohort cohort = read().cohort;
        std::string text;
        for (std::size_t i = 0; const Cell& cell : cohort.cells)
            text += fmt::format("{}{}{} ", cohort.counts.at(0, i++), cohort.types[cell.type],
                                cohort.samples[cell.sample].name);
        return text;
    }

    ScratchFolder folder;
    std::vector<fs::path> inputs;
    CohortReadOptions options;
};

TEST_F(SeveralInputs, JoinOnInputAndIdAndAreSamplesUnlessPatientsAreNamed) {
    EXPECT_EQ(cells(), "1Tu 2Bu 3Bv 4Tv ");
    EXPECT_TRUE(describe(read()).at(2).starts_with("No column names the patients"));

    for (const std::string key : {"sample_id", "Folder", "whatever"}) {
        with_cells(key + ",cell_id,cell_type\nV,2,T\nU,1,T\nV,1,B\nU,2,B\n");
        with_samples(key + ",condition\nv,b\nu,a\n");
        EXPECT_EQ(read().cohort.cells[2].type, 0) << key;
        EXPECT_TRUE(read().cohort.samples[1].responder) << key;
    }
}

TEST_F(SeveralInputs, AreTheSectionsOfTheirPatient) {
    add("other/v", "cell,A,B\n1,5,0\n2,6,0\n");
    const std::string first = folder.path().filename().string() + "/v";
    with_cells(fmt::format("section,cell_id,cell_type\nu,1,T\n{0},1,B\nother/v,2,T\n", first));
    with_samples(fmt::format("section,patient,condition\nu,p,a\n{},q,b\nother/v,q,b\n", first));

    EXPECT_EQ(cells(), "1Tp 3Bq 6Tq ");
    EXPECT_EQ(read().sections[1], (Texts{first, "other/v"}));
    inputs.push_back(folder / "u/");
    EXPECT_TRUE(stops("given twice"));
}

TEST_F(SeveralInputs, GoByWhatTellsThemApartOrByAnyEndOfTheirPath) {
    inputs.clear();
    add("p/outs", "cell,A,B\n1,1,5\n2,2,6\n");
    add("q/outs", "cell,A,B\n1,3,7\n2,4,8\n");
    with_cells("section,cell_id,cell_type\np,1,T\np,2,B\nq,1,B\nq,2,T\n");
    with_samples(fmt::format("section,condition\np/outs,a\n{},b\n", inputs[1].string()));
    EXPECT_EQ(cells(), "1Tp 2Bp 3Bq 4Tq ");

    add("q/more", "cell,A,B\n1,5,0\n2,6,0\n");
    with_cells("section,cell_id,cell_type\np/outs,1,T\nq/outs,1,B\nq/more,2,T\n");
    with_samples("section,patient,condition\np/outs,p,a\nq/outs,q,b\nq/more,q,b\n");
    EXPECT_EQ(cells(), "1Tp 3Bq 6Tq ");
}

TEST_F(SeveralInputs, AreRefusedIfOneIsSeveralRegionsMerged) {
    folder.write("u/cell_by_gene.csv", "cell,A,B\n1,1,5\n2,2,6\n3,1,5\n4,2,6\n");
    folder.write("u/cell_metadata.csv",
                 "EntityID,center_x,center_y,run\n1,0,0,a\n2,9,9,a\n3,0,0,b\n4,9,9,b\n");
    folder.write("v/cell_metadata.csv", "EntityID,center_x,center_y,run\n1,0,0,c\n2,9,9,c\n");
    with_cells("section,cell_id,cell_type\nu,1,T\nu,2,B\nu,3,T\nu,4,B\nv,1,B\nv,2,T\n");
    EXPECT_TRUE(stops("\"run\" splits sample \"u\" into 2 parts"));

    options.columns.section = "run";

    EXPECT_EQ(read().sections[0], (Texts{"u, a", "u, b"}));
}

TEST_F(SeveralInputs, AreNamedWhereTheyAreLeftOutAndRefusedAsOnePatientTwice) {
    add("w", "cell,A,B\n1,5,0\n2,6,0\n");
    with_cells("section,cell_id,cell_type\nu,1,T\nv,1,B\nw,1,T\nw,2,T\nu,2,B\nv,2,T\n");
    with_samples("section,patient,condition\nu,p,a\nv,q,b\n");
    EXPECT_EQ(read().left_out,
              (std::vector<LeftOutCells>{{LeftOutReason::not_in_sample_table, "w", "", 2, true}}));

    with_samples("section,Patient No.,condition\nu,1,a\nv,2,b\nw,2,b\n");

    EXPECT_TRUE(stops(R"(gives samples "v" and "w" the same patient)"));
}

TEST_F(SeveralInputs, MayEachHoldSeveralPatients) {
    with_cells("section,cell_id,cell_type,patient\nv,2,T,q\nu,1,T,p\nv,1,B,r\nu,2,B,q\n");

    for (const char* sheet :
         {"patient,condition\np,a\nq,b\nr,b\n", "slide,patient,condition\nu,p,a\nu,q,b\nv,q,b\nv,r,b\n"}) {
        with_samples(sheet);
        EXPECT_EQ(cells(), "1Tp 2Bq 3Br 4Tq ");
        EXPECT_EQ(read().sections[1], (Texts{"u", "v"}));
    }
}

TEST_F(SeveralInputs, NeverShareAFieldOfViewOrAnId) {
    for (const std::string name : {"u", "v"})
        folder.write(name + "/cell_metadata.csv", "EntityID,fov,center_x,center_y\n1,1,0,0\n2,2,9,9\n");
    with_samples("fov,patient,condition\n1,p,a\n2,q,b\n");
    EXPECT_TRUE(stops("fov \"1\" is in several inputs"));
    with_samples("section,fov,patient,condition\nu,1,p,a\nu,2,q,b\nv,1,r,a\nv,2,s,b\n");
    EXPECT_EQ(cells(), "1Tp 2Bq 3Br 4Ts ");

    with_cells("cell_id,cell_type\n1,T\n2,B\n");
    EXPECT_TRUE(stops("could be a cell of several inputs, and no column names them"));
}

TEST_F(SeveralInputs, NeedNoColumnOfInputsWhereIdsAreUnique) {
    add("v", "cell,A,B\n7,3,7\n8,4,8\n", "7,0,0\n8,9,9\n");
    inputs.pop_back();

    with_cells("cell_id,cell_type\n8,T\n1,T\n7,B\n2,B\n");

    EXPECT_EQ(cells(), "1Tu 2Bu 3Bv 4Tv ");
}

TEST_F(SeveralInputs, TakeATableForEachOrForEachKindOfFact) {
    options.cells = {folder.write("v/types.csv", "cell_id,cell_type\n1,B\n2,T\n"),
                     folder.write("u/types.csv", "barcode,Cell type\n1,T\n2,B\n")};
    EXPECT_EQ(cells(), "1Tu 2Bu 3Bv 4Tv ");

    options.cells.push_back(folder.write("who.csv", "section,cell_id,patient\nu,1,p\nu,2,p\nv,2,q\n"));
    EXPECT_EQ(cells(), "1Tp 2Bp 4Tq ");
    folder.write("u/types.csv", "cell_id,kind\n1,T\n2,B\n");
    EXPECT_TRUE(stops("u/types.csv: it has no column \"cell_type\""));
}

TEST_F(SeveralInputs, RefuseAMisspeltNameOrIdsThatAreShiftedInOne) {
    with_cells("section,cell_id,cell_type\nu,1,T\nu,2,B\nw,1,B\nw,2,T\n");
    EXPECT_TRUE(stops(R"(line 4: section "w" is none of the inputs, while the input "v" has no row)"));
    with_cells("section,cell_id,cell_type\nu,1,T\nu,2,B\nv,0,B\nv,1,T\n");
    EXPECT_TRUE(stops("One counts from 0"));
}

TEST_F(SeveralInputs, AskIfTwoColumnsCouldNameThem) {
    with_samples("sample_id,slide,condition\nu,v,a\nv,u,b\n");
    EXPECT_TRUE(stops(R"(could be named by "slide" or "sample_id", which differ)"));

    options.columns.section = "sample_id";

    EXPECT_EQ(cells(), "1Tu 2Bu 3Bv 4Tv ");
}

TEST_F(SeveralInputs, NeverJoinOnTheRowNamesThatRAddedToTheirOwnTable) {
    for (const std::string name : {"u", "v"})
        folder.write(name + "/cell_metadata.csv", ",EntityID,center_x,center_y\n1,2,9,9\n2,1,0,0\n");

    with_cells(",section,cell_type\n2,v,T\n1,u,T\n1,v,B\n2,u,B\n");

    EXPECT_EQ(cells(), "1Tu 2Bu 3Bv 4Tv ");
}

TEST_F(SeveralInputs, GiveTheirCommonGenesAndNameTheRest) {
    folder.write("v/cell_by_gene.csv", "cell,C,B,A\n1,9,7,3\n2,9,8,4\n");
    folder.write("u/cell_by_gene.csv", "cell,A,D,B\n1,1,9,5\n2,2,9,6\n");

    const CohortInput input = read();

    EXPECT_EQ(input.cohort.genes, (Texts{"A", "B"}));
    EXPECT_EQ(cells(), "1Tu 2Bu 3Bv 4Tv ");
    EXPECT_EQ(input.cohort.counts.at(1, 3), 8);
    EXPECT_EQ(describe(input).back(), R"(Dropped 2 genes that some inputs lack: "C", "D".)");
    folder.write("v/cell_by_gene.csv", "cell,a\n1,9\n2,9\n");
    EXPECT_TRUE(stops("none of its genes"));
}

TEST(SeveralH5ads, MakeOneCohortWithASectionForEach) {
    const ScratchFolder folder;
    const std::array parts{random_cohort(20, 12, 1), random_cohort(20, 8, 2)};
    const std::vector files{folder / "one.h5ad", folder / "two.h5ad"};
    for (const std::size_t i : {0U, 1U}) write_h5ad(files[i], parts[i]);

    const CohortInput input = read_cohort(files);

    ASSERT_EQ(input.cohort.cells.size(), 20);
    EXPECT_EQ(input.sections, std::vector(4, Texts{"one", "two"}));
    for (std::size_t cell = 0; cell < 20; ++cell) {
        const Cohort& part = parts[cell / 12];
        EXPECT_EQ(input.cohort.cells[cell].x, part.cells[cell % 12].x);
        for (std::size_t gene = 0; gene < 20; ++gene)
            EXPECT_EQ(input.cohort.counts.at(gene, cell), part.counts.at(gene, cell % 12));
    }
}

}  // namespace
}  // namespace spide::test
