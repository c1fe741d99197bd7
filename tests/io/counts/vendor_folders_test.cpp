// Xenium, CosMx and MERSCOPE, as the instruments and GEO give them.

#include "support/vendor_folders.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <random>

#include "io/cohorts.hpp"
#include "io/counts/dense_csv.hpp"
#include "support/input_error.hpp"
#include "support/scratch_folder.hpp"

namespace spide::test {
namespace {

using Names = std::vector<std::string>;

TEST(VendorFolders, GiveTheCohortThatWasWritten) {
    Cohort cohort = random_cohort(41, 400);
    for (std::uint32_t cell = 0; cell < 400; ++cell) cohort.cells[cell].sample = cell / 100;
    for (const CohortFormat vendor : {CohortFormat::xenium, CohortFormat::cosmx, CohortFormat::merscope}) {
        const ScratchFolder folder;
        const auto [folders, options] = write_vendor_cohort(folder.path(), cohort, vendor);

        const CohortInput input = read_cohort(folders, options);

        EXPECT_TRUE(same(input.cohort, cohort)) << name_of(vendor);
        EXPECT_EQ(input.inputs.at(3).format, vendor);
        EXPECT_EQ(input.sections.at(3), Names{"slide3"});
        EXPECT_EQ(input.dropped_features.size(), 1);
        EXPECT_TRUE(input.left_out.empty());
    }
}

TEST(VendorFolders, XeniumWithOnlyParquetGetsTheLinesThatConvertIt) {
    const ScratchFolder folder;
    const auto [folders, options] =
        write_vendor_cohort(folder.path(), random_cohort(3, 8), CohortFormat::xenium);

    std::filesystem::rename(folders[0] / "cells.csv.gz", folders[0] / "cells.parquet");

    EXPECT_TRUE(refused(folders[0], options, "pandas.read_parquet("));
}

/// Four fields of 100 pixels in a row, each with two cells in its corners. The last lies apart.
class CosmxSlide : public testing::Test {
protected:
    CosmxSlide() {
        std::string counts = "\"\",fov,cell_ID,cell,A,B\n";
        for (int fov = 1; fov <= 4; ++fov) {
            for (const int cell : {1, 2})
                counts += fmt::format("0,{0},{1},\"c_7_{0}_{1}\",{0},{1}\n", fov, cell);
        }
        folder.write("s_exprMat_file.csv", counts);
        write_metadata("", "");
        options.samples = folder.write("cores.csv", "fov,patient,condition\n1,p,a\n2,q,b\n3,q,b\n4,q,b\n");
    }

    /// In `more`, {0} is the field and {1} the cell.
    void write_metadata(const std::string& heading, const std::string& more) const {
        folder.write("s_metadata_file.csv", rows("fov,cell_ID,CenterX_global_px,CenterY_global_px" + heading,
                                                 "{0},{1},{2},{3}" + more));
    }
    [[nodiscard]] static std::string rows(std::string text, const std::string& row) {
        for (int fov = 4; fov > 0; --fov) {
            for (const int cell : {1, 2})
                text +=
                    '\n' + fmt::format(fmt::runtime(row), fov, cell, 100 * (fov + fov / 4) + 98 * (cell - 1),
                                       98 * cell, "TB"[cell - 1]);
        }
        return text + '\n';
    }
    [[nodiscard]] CohortInput read(const std::string& heading = "cell_id,cell_type",
                                   const std::string& row = "{1}_{0},{4}") {
        options.cells = {folder.write("types.csv", rows(heading, row))};
        return read_cohort(folder.path(), options);
    }

    ScratchFolder folder;
    CohortReadOptions options{.pixel_size = 0.5};
};

TEST_F(CosmxSlide, HoldsSeveralPatientsAndSetsApartFieldsThatDoNotTouch) {
    const CohortInput input = read();

    EXPECT_EQ(input.cohort.genes, (Names{"A", "B"}));
    EXPECT_EQ(input.cohort.counts.at(0, 7), 4);
    EXPECT_EQ(input.cohort.cells[7].x, 299);
    EXPECT_EQ(input.sections, (std::vector<Names>{{"fov 3"}, {"fov 3", "fov 4"}}));
    options.columns.section = "none";
    EXPECT_EQ(read().sections[1].size(), 1);
}

TEST_F(CosmxSlide, TakesEachSpellingOfAnId) {
    const Cohort expected = read().cohort;
    for (const char* own : {"", "cell_id", "cell"}) {
        if (*own != '\0') write_metadata(std::string(",") + own, ",c_7_{0}_{1}");
        for (const auto& [heading, row] : {std::pair{"cell_id", "{1}_{0}"},
                                           {"cell_ID", "c_7_{0}_{1}"},
                                           {"", "c_7_{0}_{1}"},
                                           {"fov,cell_ID", "{0},{1}"},
                                           {"cell_id,cell_ID,fov", "c_7_{0}_{1},{1},{0}"}}) {
            EXPECT_TRUE(
                same(read(heading + std::string(",cell_type"), row + std::string(",{4}")).cohort, expected))
                << own << ' ' << heading;
        }
    }
    EXPECT_TRUE(
        refuses([&] { return read("cell_id,cell_type", "c_8_{0}_{1},{4}"); }, "Only 0 of the 8 rows"));
    EXPECT_TRUE(refuses([&] { return read("cell_ID,cell_type", "{1},{4}"); }, "types.csv"));
}

TEST_F(CosmxSlide, FindsThePixelSizeOrAsks) {
    options.pixel_size = 0;
    EXPECT_TRUE(refuses([&] { return read(); }, "--pixel-size"));
    folder.write("s_fov_positions_file.csv", "FOV,x_global_px,x_global_mm\n1,0,0\n2,-1000,-0.18\n");
    EXPECT_EQ(read().inputs[0].pixel_size, 0.18);

    write_metadata(",Area,Area.um2", ",10000,144.67");

    EXPECT_NE(describe(read())[0].find("with 0.12028 µm to a pixel"), std::string::npos);
}

TEST_F(CosmxSlide, AsksIfATableOfTypesBringsOtherCoordinates) {
    const auto with_pixels = [&] { return read("cell_id,cell_type,x,y", "{1}_{0},{4},{2},{3}"); };
    EXPECT_TRUE(refuses(with_pixels, "\"vendor_x\""));

    options.columns = {.x = "vendor_x", .y = "vendor_y"};

    EXPECT_EQ(with_pixels().cohort.cells[7].x, 299);
}

TEST(MerscopeRegion, ReadsIdsAfterRAndKeepsTwoSegmentationsApart) {
    const ScratchFolder folder;
    const CohortReadOptions options{
        .cells = {folder.write("types.csv", "cell,patient,condition,cell_type\n0,p,a,T\n1,q,b,B\n")}};
    folder.write("cell_by_gene_S1.csv", "\"\",\"X\",\"A\",\"Blank.1\"\n\"1\",0,3.0,1.0\n\"2\",1,5.0,0.0\n");
    folder.write("cell_metadata_S1.csv", "\"\",\"X\",\"center_x\",\"center_y\"\n\"1\",1,7,7\n\"2\",0,-9,9\n");

    const Cohort cohort = read_cohort(folder.path(), options).cohort;

    EXPECT_EQ(cohort.genes, Names{"A"});
    EXPECT_EQ(cohort.counts.at(0, 0), 3);
    EXPECT_EQ(cohort.cells[0].x, -9);
    folder.write("cell_by_gene_S1.csv", "A,Cell\n3,0\n5,1\n");
    folder.write("cell_metadata_S1.csv", "center_y,center_x,EntityID\n7,7,1\n9,-9,0\n");
    EXPECT_TRUE(same(read_cohort(folder.path(), options).cohort, cohort));
    const auto other = folder.write("cellpose_cell_by_gene_S1.csv", "cell,A\n0,1\n1,1\n");
    EXPECT_TRUE(refused(folder.path(), options, "several files of counts"));
    EXPECT_TRUE(refused(other, options, "no cell_metadata.csv with the same prefix"));
}

/// The counts of a file whose column `id` is a label.
CountMatrix read_dense(const std::filesystem::path& path) {
    CsvReader csv(path, {"id"});
    std::vector<std::uint32_t> cells;
    const DenseCsvCounts dense(csv, std::array{csv.column("id")}, [&](auto /*labels*/) {
        cells.push_back(static_cast<std::uint32_t>(cells.size()));
        return true;
    });
    std::vector<std::uint32_t> genes(csv.header().size() - 1);
    std::iota(genes.begin(), genes.end(), 0);
    CountMatrix counts(genes.size(), cells.size());
    CountSink sink(counts, genes, cells);
    dense.add_to(sink);
    return counts;
}

TEST(DenseCsv, ReadsRandomMatricesInEverySpelling) {
    const ScratchFolder folder;
    std::mt19937 random(1);
    for (std::size_t trial = 0; trial < 60; ++trial) {
        const std::size_t n_genes = 1 + random() % 70;
        const std::size_t n_cells = trial < 3 ? 9000 : 20;
        const auto label = static_cast<std::ptrdiff_t>(random() % (n_genes + 1));
        const std::string delimiter(1, ",;\t"[trial % 3]);
        const std::string ending = std::array{"\n", "\r\n", "\r", "\n\n"}[trial % 4];
        CountMatrix expected(n_genes, n_cells);
        std::string text = "A title" + ending;
        for (std::size_t row = 0; row <= n_cells; ++row) {
            Names fields(n_genes, "g");
            for (std::size_t gene = 0; gene < n_genes && row > 0; ++gene) {
                const auto count = static_cast<std::uint32_t>(
                    random() % 5 > 0 ? 0 : random() >> (random() % 3 > 0 ? 28 : random() % 28));
                expected.set(gene, row - 1, count);
                const std::array spellings{"{}", "{}.0", " {} ", "\"{}\"", "{}e0", "0{}"};
                fields[gene] =
                    fmt::format(fmt::runtime(spellings[random() % 9 > 0 ? 0 : random() % 6]), count);
            }
            fields.insert(fields.begin() + label, row == 0 ? "id" : "0");
            text += fmt::format("{}{}", fmt::join(fields, delimiter),
                                row < n_cells || trial % 5 > 0 ? ending : "");
        }

        const CountMatrix counts = read_dense(folder.write("t.csv", text));

        for (std::size_t tile = 0; tile < expected.n_tiles(); ++tile)
            ASSERT_TRUE(counts.tile(tile) == expected.tile(tile)) << trial;
    }
}

TEST(DenseCsv, NamesTheLineAndTheCauseOfEachFault) {
    const ScratchFolder folder;
    for (const auto& [row, expected] :
         {std::pair{"x,0,0,0,0,0,0,0", "line 3: the row has only 8 of 9 fields"},
          {"x,0,0,0,0,0,0,0,", "column \"h\" is empty"},
          {"x,0,0,0,0,0,0,0,0,0,0,0,0,0", "more fields"},
          {"x,0,12.5,0,0,0,0,0,0", "the intensities of proteins"},
          {"x,0,1.05,0,0,0,0,0,0", "column \"b\" holds \"1.05\""},
          {"x,0,-1,0,0,0,0,0,0", "holds \"-1\""},
          {"x,NA,0,0,0,0,0,0,0", "holds \"NA\""},
          {"x,\"1,000\",0,0,0,0,0,0,0", "holds \"1,000\""},
          {"x,4294967296,0,0,0,0,0,0,0", "holds \"4294967296\""}}) {
        const auto path = folder.write("t.csv", std::string("id,a,b,c,d,e,f,g,h\nw,0,0,0,0,0,0,0,1\n") + row);
        EXPECT_TRUE(refuses([&] { return read_dense(path); }, expected));
    }
}

}  // namespace
}  // namespace spide::test
