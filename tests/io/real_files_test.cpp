// Files that other people wrote, against the facts in the README beside them.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "cohorts.hpp"
#include "io/counts/count_source.hpp"
#include "io/counts/h5ad_frame.hpp"
#include "spide/io/csv.hpp"
#include "support/real_files.hpp"
#include "support/scratch_folder.hpp"

namespace spide::test {
namespace {

namespace fs = std::filesystem;

struct Totals {
    std::size_t n_genes = 0;
    std::size_t n_cells = 0;
    std::size_t n_non_zero = 0;
    std::size_t sum = 0;

    friend bool operator==(const Totals&, const Totals&) = default;
};

Totals totals_of(const CountMatrix& counts) {
    Totals totals{counts.n_genes(), counts.n_cells()};
    for (std::size_t gene = 0; gene < counts.n_genes(); ++gene) {
        for (std::size_t cell = 0; cell < counts.n_cells(); ++cell) {
            totals.n_non_zero += counts.at(gene, cell) > 0;
            totals.sum += counts.at(gene, cell);
        }
    }
    return totals;
}

std::vector<double> cell_totals(const Cohort& cohort) {
    std::vector<std::uint32_t> cells(cohort.cells.size());
    std::iota(cells.begin(), cells.end(), 0);
    return cohort.counts.cell_totals(cells);
}

class RealFiles : public WithRealFiles {
protected:
    void SetUp() override {
        WithRealFiles::SetUp();
        real = reference / "real";
    }

    /// Reads a file that is no cohort, with a synthetic table of cells.
    [[nodiscard]] Cohort read_counts(const fs::path& path, const std::string& layer,
                                     std::string_view first_cell, double pixel_size = 0) const {
        const auto ids =
            open_counts(find_input_files(real / path), {.layer = layer, .pixel_size = pixel_size}).cell_ids;
        EXPECT_EQ(ids.front(), first_cell);
        std::string table = "cell_id,sample_id,condition,cell_type,u,v\n";
        for (std::size_t i = ids.size(); i-- > 0;)
            table += fmt::format("{0},{1},{1},{2},{3},0\n", ids[i], i % 2, i % 3, i);
        CohortReadOptions options{
            .cells = {folder.write("cells.csv", table)}, .layer = layer, .pixel_size = pixel_size};
        if (!path.string().starts_with("vendor")) options.columns = {.x = "u", .y = "v"};
        return read_cohort(real / path, options).cohort;
    }

    /// A copy of a folder that lacks barcodes.tsv, with the remedy that its refusal gives.
    [[nodiscard]] fs::path with_barcodes(const fs::path& path) const {
        EXPECT_TRUE(refused(real / path, {}, "tail -n +2 cells.csv | cut -d, -f1 > barcodes.tsv"));
        fs::path copy = folder / "copy";
        fs::create_directory(copy);
        for (const auto& file : fs::directory_iterator(real / path))
            fs::create_symlink(file, copy / file.path().filename());
        CsvWriter barcodes(copy / "barcodes.tsv");
        for (CsvReader cells(copy / "cells.csv", {}); cells.next();) barcodes.row(cells.text(0));
        barcodes.close();
        return copy;
    }

    fs::path real;
    ScratchFolder folder;
};

TEST_F(RealFiles, StarmapIsTheSameAsAFolderAndAnH5ad) {
    const fs::path h5ad = real / "spatial/starmap_mpfc/starmap_mpfc.h5ad";
    const CohortReadOptions synthetic{.samples =
                                          folder.write("samples.csv",
                                                       "sample_id,condition\n20180424_BZ14_control,b\n"
                                                       "20180417_BZ5_control,a\n20180419_BZ9_control,a\n")};
    EXPECT_TRUE(refused(h5ad, {}, "--condition-column, or add it with --samples FILE"));

    const Cohort cohort = read_cohort(h5ad, synthetic).cohort;
    Cohort from_folder = read_cohort(with_barcodes("spatial/starmap_mpfc"), synthetic).cohort;

    EXPECT_EQ(totals_of(cohort.counts), (Totals{166, 3190, 149'151, 1'567'133}));
    EXPECT_EQ(totals_of(cohort.counts.select_genes(std::vector<std::size_t>{0})).sum, 4163);
    EXPECT_EQ(cohort.genes[1], "Adcyap1");
    EXPECT_EQ(cohort.types.size(), 15);
    EXPECT_EQ(std::ranges::count(cohort.types, "eL2/3"), 1);
    EXPECT_EQ(cohort.types[cohort.cells[0].type], "Smc");
    const auto totals = cell_totals(cohort);
    std::vector<double> of_sample(3);
    for (std::size_t i = 0; i < totals.size(); ++i) {
        of_sample[cohort.cells[i].sample] += totals[i];
        // R wrote 15 digits to the CSV.
        for (const auto axis : {&Cell::x, &Cell::y})
            EXPECT_NEAR(std::exchange(from_folder.cells.at(i).*axis, cohort.cells[i].*axis),
                        cohort.cells[i].*axis, 1e-10);
    }
    EXPECT_EQ(totals[0], 309);
    EXPECT_EQ(of_sample, (std::vector<double>{702'301, 381'683, 483'149}));
    EXPECT_TRUE(same(from_folder, cohort));
}

TEST_F(RealFiles, KidneyHasMillimetresAndEmptyCells) {
    const Cohort cohort = read_cohort(with_barcodes("spatial/cosmx_kidney"),
                                      {.samples = folder.write("samples.csv", "fov,condition\n23,b\n18,a\n"),
                                       .columns = {.sample = "fov"}})
                              .cohort;

    EXPECT_EQ(totals_of(cohort.counts), (Totals{11, 6555, 23'228, 92'925}));
    EXPECT_EQ(cohort.genes.front() + cohort.genes.back(), "ITGAVB2M");
    EXPECT_EQ(cohort.types.size(), 26);
    EXPECT_EQ(std::ranges::count(cohort.cells, 0, &Cell::sample), 3059);
    EXPECT_NEAR(std::ranges::min(cohort.cells, {}, &Cell::y).y, -8.22, 0.005);
    EXPECT_EQ(std::ranges::count(cell_totals(cohort), 0), 129);
}

TEST_F(RealFiles, PancreasGivesTwoOfItsStagesOnceItHasIdsAndCounts) {
    const fs::path original = real / "spatial/imc_pancreas/cells.csv.gz";
    EXPECT_TRUE(refused(original, {}, "A table of cells goes after --cells"));
    EXPECT_TRUE(refused(original.parent_path(), {}, "it holds no matrix.mtx.gz"));
    std::string table;
    std::string barcodes;
    for (LineReader lines(original); const auto line = lines.next();) {
        table += fmt::format("{},{}\n", lines.line() == 1 ? "cell_id" : std::to_string(lines.line()), *line);
        if (lines.line() > 1) barcodes += fmt::format("{}\n", lines.line());
    }
    folder.write("cells.csv", table);
    folder.write("barcodes.tsv", barcodes);
    folder.write("genes.txt", "synthetic\n");
    folder.write("matrix.mtx", "%%MatrixMarket matrix coordinate integer general\n1 253777 0\n");
    EXPECT_TRUE(refused(folder.path(), {}, R"(3 conditions: "Long-duration", "Non-diabetic", "Onset")"));

    const CohortInput input = read_cohort(folder.path(), {"Non-diabetic", "Long-duration"});

    const Cohort& cohort = input.cohort;
    EXPECT_EQ(cohort.cells.size(), 95'046 + 78'850);
    EXPECT_EQ(cohort.types.size(), 16);
    EXPECT_EQ(cohort.samples.size(), 8);
    for (const auto& sections : input.sections) EXPECT_EQ(sections.size(), 10);
    EXPECT_EQ(std::ranges::count_if(cohort.cells,
                                    [&](const Cell& cell) {
                                        return cohort.types[cell.type] == "beta" &&
                                               cohort.samples[cell.sample].responder;
                                    }),
              1);
    EXPECT_TRUE(
        describe(input).back().starts_with("Left out 79881 cells with a condition that is not compared"));
}

TEST_F(RealFiles, ThoseWithoutCountsAreRefusedWithTheRemedy) {
    for (const auto& [path, expected] :
         {std::pair{"spatial/merfish_hypothalamus/merfish_hypothalamus.h5ad",
                    "Normalised values cannot be fitted. No other layer holds counts"},
          {"h5ad/anndata_v0.5.0.h5ad", "before 0.7, which is not read. Convert the file in Python"},
          {"h5ad/anndata_v0.11.4.h5ad", "no matrix called \"X\". No other layer holds counts"},
          {"h5ad/zellkonverter_example.h5ad", "these hold counts: \"counts\"."},
          {"h5ad/anndataR_example.h5ad", R"(these hold counts: "counts", "csc_counts", "dense_counts".)"},
          {"vendor/cosmx_flat", "Give it in micrometres with --pixel-size"},
          {"vendor/cosmx_flat/lung_p9s1_metadata_file.csv", "goes after --cells"},
          {"vendor/xenium", "--sample-column, or add it with --cells"}}) {
        EXPECT_TRUE(refused(real / path, {}, expected));
    }
}

TEST_F(RealFiles, EveryMatrixOfCountsHasItsTotals) {
    struct Case {
        const char *path, *layer, *first_cell, *first_gene;
        Totals totals;
    };
    const Case cases[] = {
        {"h5ad/anndata_v0.7.8.h5ad", "", "cell0", "gene0", {20, 30, 239, 302}},
        {"h5ad/anndata_v0.7.8.h5ad", "raw", "cell0", "gene0", {40, 30, 453, 568}},
        {"h5ad/zellkonverter_example.h5ad", "counts", "Cell1", "Gene1", {459, 200, 53'667, 610'126}},
        {"h5ad/anndataR_example.h5ad", "counts", "Cell000", "Gene000", {100, 50, 4317, 9805}},
        {"h5ad/anndataR_example.h5ad", "csc_counts", "Cell000", "Gene000", {100, 50, 4317, 9805}},
        {"h5ad/anndataR_example.h5ad", "dense_counts", "Cell000", "Gene000", {100, 50, 4317, 9805}},
        {"10x/v1_filtered_gene_bc_matrices.h5", "", "AACACGTGTACGCTGC-1", "DSCAM", {343, 12, 12, 12}},
        {"10x/v1_mtx", "", "AACACGTGTACGCTGC-1", "DSCAM", {343, 12, 12, 12}},
        {"10x/v3_filtered_feature_bc_matrix.h5",
         "",
         "AAACCCAAGGAGAGTA-1",
         "CH507-9B2.2",
         {507, 1107, 23'866, 41'549}},
        {"10x/v3_mtx", "", "AAACCCAAGGAGAGTA-1", "CH507-9B2.2", {507, 1107, 23'866, 41'549}},
        // Three of its 15 stored values are 0.
        {"vendor/xenium/cell_feature_matrix.h5", "", "1", "ABCC11", {4, 6, 12, 21}},
    };
    std::map<std::size_t, Cohort> by_sum;
    for (const auto& [path, layer, first_cell, first_gene, totals] : cases) {
        const Cohort cohort = read_counts(path, layer, first_cell);

        EXPECT_EQ(totals_of(cohort.counts), totals) << path << ' ' << layer;
        EXPECT_EQ(cohort.genes.front(), first_gene);
        EXPECT_TRUE(same(by_sum.try_emplace(totals.sum, cohort).first->second, cohort))
            << path << ' ' << layer;
    }
}

TEST_F(RealFiles, VendorsFoldersHaveTheirTotalsAndPlaces) {
    const Cohort xenium = read_counts("vendor/xenium-1.0-excerpt", "", "1");
    const Cohort cosmx = read_counts("vendor/cosmx-legacy-excerpt", "", "1_10", 0.18);
    const Cohort merscope = read_counts("vendor/merscope-vpt", "", "2317032900000100001");
    const Cohort legacy = read_counts("vendor/merscope-legacy", "", "15589");

    EXPECT_EQ(totals_of(xenium.counts), (Totals{248, 300, 22'919, 82'259}));
    EXPECT_EQ(totals_of(cosmx.counts), (Totals{960, 800, 68'184, 118'667}));
    EXPECT_EQ(totals_of(merscope.counts), (Totals{130, 997, 83'041, 590'155}));
    EXPECT_EQ(totals_of(legacy.counts), (Totals{9, 8, 0, 0}));
    EXPECT_EQ(totals_of(read_counts("vendor/xenium", "", "1").counts), (Totals{4, 6, 12, 21}));
    const Totals flat = totals_of(read_counts("vendor/cosmx_flat", "", "1_10", 0.18).counts);
    EXPECT_EQ(flat, (Totals{8, 9, flat.n_non_zero, 7}));
    EXPECT_NEAR(xenium.cells[0].x, 1898.8149, 1e-4);
    EXPECT_NEAR(legacy.cells[0].y, 10251.2253, 1e-4);
    EXPECT_NEAR(cosmx.cells[0].x, 0.18 * (7205.56 + 381), 0.01);
}

TEST_F(RealFiles, ColumnsHaveTheirLevelsAndGaps) {
    const auto labels = [&](const char* path, const char* column) {
        const Hdf5Node obs = Hdf5Node(real / path).at("obs");
        return read_labels(obs, column, read_index(obs, max_cells).size());
    };
    const char* merfish = "spatial/merfish_hypothalamus/merfish_hypothalamus.h5ad";

    EXPECT_EQ(labels("h5ad/anndata_v0.7.8.h5ad", "obs_cat").levels.size(), 21);
    EXPECT_EQ(labels("h5ad/anndata_v0.7.8.h5ad", "cat_ordered").levels.size(), 24);
    EXPECT_EQ(labels("h5ad/zellkonverter_example.h5ad", "louvain").levels.size(), 6);
    EXPECT_EQ(labels("h5ad/anndataR_example.h5ad", "leiden").levels.size(), 6);
    for (const char* column : {"FloatNA", "IntNA", "BoolNA"})
        EXPECT_EQ(std::ranges::count(labels("h5ad/anndataR_example.h5ad", column).codes, LabelList::missing),
                  1);
    EXPECT_EQ(labels(merfish, "Cell_class").levels.size(), 15);
    EXPECT_EQ(labels(merfish, "samples").levels, (std::vector<std::string>{"1.-0.09", "7.0.16", "7.-0.09"}));
}

TEST_F(RealFiles, XeniumJoinsItsOwnTableOfCells) {
    const fs::path matrix = real / "vendor/xenium/cell_feature_matrix.h5";
    CohortReadOptions options{.cells = {real / "vendor/xenium/cells.csv.gz"}};
    EXPECT_TRUE(refused(matrix, options, R"(has the columns "_index", "cell_id", "x_centroid")"));
    // The file has no labels, so other columns stand in for them.
    options.columns = {.sample = "total_counts", .cell_type = "transcript_counts"};
    options.samples =
        folder.write("samples.csv", "total_counts,condition\n385,a\n146,a\n81,a\n315,b\n640,b\n270,b\n");

    const CohortInput input = read_cohort(matrix, options);

    EXPECT_EQ(input.columns.cell_id, "cell_id");
    EXPECT_EQ(input.cohort.cells[5].y, 2560.04436035156);
    EXPECT_EQ(totals_of(input.cohort.counts).sum, 21);
}

}  // namespace
}  // namespace spide::test
