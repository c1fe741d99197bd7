// .h5ad and 10x .h5 files.

#include <cmath>
#include <functional>

#include "io/cohorts.hpp"
#include "io/hdf5/lzf_filter.hpp"
#include "spide/io/cohort_folder.hpp"
#include "spide/io/h5ad.hpp"
#include "support/hdf5_tree.hpp"
#include "support/scratch_folder.hpp"

namespace spide::test {
namespace {

using Names = std::vector<std::string>;

std::vector<double>& numbers(Hdf5Tree& tree, const std::string& path) {
    return tree.at(path).values.value().numbers;
}

class Hdf5Cohort : public testing::Test {
protected:
    [[nodiscard]] std::filesystem::path written() const { return write_tree(folder / "data.h5", tree); }
    [[nodiscard]] CohortInput read(const CohortReadOptions& options = {}) const {
        return read_cohort(written(), options);
    }
    [[nodiscard]] CohortReadOptions with_cells() const {
        write_cohort_folder(folder.path(), cohort);
        return {.cells = {folder / "cells.csv"}};
    }
    /// Replaces or adds a column of obs, whose entries the caller then sets.
    void new_column(const std::string& name) {
        remove_entry(tree, "obs/" + name);
        tree["obs"].attributes["column-order"].texts.push_back(name);
    }

    ScratchFolder folder;
    Cohort cohort = random_cohort(5, 8);
    Hdf5Tree tree = h5ad_tree(cohort);
};

TEST_F(Hdf5Cohort, ReadsEveryLayoutTypeAndPacking) {
    cohort = random_cohort(37, 23);
    tree = h5ad_tree(cohort);
    for (const MatrixLayout layout : {MatrixLayout::dense, MatrixLayout::csr, MatrixLayout::csc}) {
        for (const Stored type :
             {Stored::i32, Stored::u32, Stored::i64, Stored::u64, Stored::f32, Stored::f64}) {
            for (const Packing packing : {Packing::none, Packing::gzip, Packing::lzf}) {
                put_matrix(tree, "X", cohort.counts, layout, type);
                Entry& data = tree[layout == MatrixLayout::dense ? "X" : "X/data"];
                data.packing = packing;
                data.chunk = {7, 5};

                EXPECT_TRUE(same(read().cohort, cohort));
            }
        }
    }
}

TEST_F(Hdf5Cohort, ReadsMatricesOfSeveralBlocks) {
    cohort = random_cohort(301, 2003);
    tree = h5ad_tree(cohort);
    for (const MatrixLayout layout : {MatrixLayout::csr, MatrixLayout::csc, MatrixLayout::dense}) {
        put_matrix(tree, "X", cohort.counts, layout, Stored::i32);
        EXPECT_TRUE(same(read().cohort, cohort));
    }
    tree["X"].packing = Packing::gzip;
    for (const std::vector<std::size_t>& chunk : {std::vector<std::size_t>{1500, 7}, {2003, 301}, {9, 100}}) {
        tree["X"].chunk = chunk;
        EXPECT_TRUE(same(read().cohort, cohort));
    }
    numbers(tree, "X").back() = -2;
    EXPECT_TRUE(refused(written(), {}, "it holds -2 for cell 2003"));
}

TEST_F(Hdf5Cohort, AddsUpRepeatedEntries) {
    numbers(tree, "X/data") = {200, 7, 100};
    numbers(tree, "X/indices") = {3, 1, 3};
    numbers(tree, "X/indptr") = {0, 0, 3, 3, 3, 3, 3, 3, 3};
    EXPECT_EQ(read().cohort.counts.at(3, 1), 300);

    numbers(tree, "X/data") = {3e9, 7, 3e9};
    EXPECT_TRUE(refused(written(), {}, "add up to more than"));
}

TEST_F(Hdf5Cohort, RefusesNormalisedValuesAndListsTheLayersWithCounts) {
    const Cohort raw = random_cohort(9, 8, 2);
    put_matrix(tree, "layers/counts", cohort.counts, MatrixLayout::csc, Stored::u8);
    put_matrix(tree, "layers/scaled", cohort.counts, MatrixLayout::dense, Stored::f64);
    put_matrix(tree, "raw/X", raw.counts, MatrixLayout::csr, Stored::f32);
    tree["raw/var/_index"] = {texts(raw.genes)};
    numbers(tree, "layers/scaled")[3] = -1;

    for (const double value : {0.25, -1.0, 5e9, double{NAN}, HUGE_VAL}) {
        numbers(tree, "X/data")[0] = value;
        EXPECT_TRUE(refused(written(), {}, R"(these hold counts: "counts", "raw".)"));
    }
    EXPECT_TRUE(refused(written(), {.layer = "count"}, "no matrix called \"count\""));
    EXPECT_TRUE(same(read({.layer = "counts"}).cohort, cohort));
    EXPECT_EQ(read({.layer = "raw"}).cohort.genes, raw.genes);

    put_matrix(tree, "layers/raw", cohort.counts, MatrixLayout::csr, Stored::i8);
    EXPECT_TRUE(refused(written(), {.layer = "raw"}, R"("counts", "layers/raw", "raw/X")"));
    EXPECT_EQ(read({.layer = "raw/X"}).inputs[0].matrix, "raw/X");
}

TEST_F(Hdf5Cohort, ReadsOldCategoricalsWithUnusedLevelsAndMissingCodes) {
    new_column("cell_type");
    tree["obs/cell_type"] = {Values{Stored::i8, {3, 0, -1, 3, 0, 3, 0, 3}},
                             {{"categories", text("a reference")}}};
    tree["obs/__categories/cell_type"] = {texts({"T", "t", "unused", "B"})};

    const CohortInput input = read();

    EXPECT_EQ(input.cohort.types, (Names{"B", "T"}));
    EXPECT_EQ(input.cohort.cells[2].x, cohort.cells[3].x);
    EXPECT_EQ(input.cohort.counts.at(4, 6), cohort.counts.at(4, 7));
    EXPECT_EQ(input.left_out,
              (std::vector<LeftOutCells>{{LeftOutReason::no_type, "p3", "Non-responder", 1}}));
}

TEST_F(Hdf5Cohort, AsksAboutStackedSectionsInAColumnOfAnyEncoding) {
    cohort = random_cohort(5, 200);
    tree = h5ad_tree(cohort);
    Values halves{Stored::i32, std::vector<double>(100, 0)};
    halves.numbers.resize(200, 1);
    new_column("Scan");

    Names names(100, "u");
    names.resize(200, "v");
    for (const Values& values : {halves, Values{Stored::f64, halves.numbers}, texts(names)}) {
        tree["obs/Scan"] = {values};
        EXPECT_TRUE(refused(written(), {}, "give --section-column \"Scan\""));
    }
    remove_entry(tree, "obs/Scan");
    tree["obs/Scan/codes"] = {halves};
    tree["obs/Scan/categories"] = {texts({"u", "v"})};
    EXPECT_TRUE(refused(written(), {}, "give --section-column \"Scan\""));
    EXPECT_EQ(read({.columns = {.section = "Scan"}}).sections[0], (Names{"u", "v"}));
}

TEST_F(Hdf5Cohort, ReadsFactorsAndMissingIntegersAsRWritesThem) {
    constexpr double na = -2147483648.0;
    new_column("cell_type");
    tree["obs/cell_type"] = {Values{Stored::i32, {1, 0, na, 1, 0, 1, 0, 1}}};
    EXPECT_EQ(read().cohort.types, (Names{"0", "1"}));
    tree["obs/__categories/cell_type"] = {texts({"1", "2"})};
    for (const char* axis : {"x", "y"}) {
        new_column(axis);
        tree[std::string("obs/") + axis] = {Values{Stored::i32, {1, 2, 3, 4, 5, 6, 7, na}}};
    }

    const CohortInput input = read({.columns = {.x = "x", .y = "y"}});

    EXPECT_EQ(input.cohort.types, (Names{"1", "2"}));
    EXPECT_EQ(input.cohort.cells[0].type, 1);
    EXPECT_EQ(input.cohort.cells.size(), 6);
}

TEST_F(Hdf5Cohort, AsksAboutFieldsThatOverlapEvenWhereSectionsAreNamed) {
    cohort = random_cohort(5, 200);
    tree = h5ad_tree(cohort);
    Values fovs{Stored::i32};
    Values global = tree["obsm/spatial"].values.value();
    for (std::size_t cell = 0; cell < 200; ++cell)
        global.numbers[2 * cell] += 1000 * fovs.numbers.emplace_back(cell % 5);
    tree["obsm/spatial_fov"] = {global};
    for (const char* name : {"fov", "slide"}) new_column(name);
    tree["obs/fov"] = {fovs};
    tree["obs/slide"] = {texts(Names(200, "A"))};

    for (const char* obsm : {"", "spatial"})
        EXPECT_TRUE(
            refused(written(), {.obsm = obsm, .columns = {.section = "slide"}}, "the column \"fov\" splits"));
    EXPECT_EQ(read({.obsm = "spatial_fov", .columns = {.section = "slide"}}).cohort.cells[1].x,
              cohort.cells[1].x + 1000);
}

TEST_F(Hdf5Cohort, RefusesIdsThatRecurWithinASection) {
    tree["obs/_index"] = {texts({"a", "b", "c", "d", "e", "f", "g", "d"})};
    EXPECT_TRUE(refused(written(), {}, R"(the id "d" occurs more than once in sample "p4")"));
    EXPECT_TRUE(same(read({.columns = {.section = "none"}}).cohort, cohort));

    new_column("section");
    tree["obs/section"] = {Values{Stored::i8, {1, 1, 1, 1, 2, 2, 2, 2}}};
    EXPECT_EQ(read().sections[3].size(), 2);
}

TEST_F(Hdf5Cohort, BlamesAnOuterJoinForNaN) {
    put_matrix(tree, "X", cohort.counts, MatrixLayout::dense, Stored::f32);
    numbers(tree, "X").back() = NAN;

    EXPECT_TRUE(refused(written(), {}, "An outer join of different gene panels"));
}

TEST_F(Hdf5Cohort, DropsControlsByTheirNamesOrByBioconductorsTypes) {
    const Names controls{"NegControlProbe_00074",
                         "NegControlCodeword-0500",
                         "BLANK_0005",
                         "UnassignedCodeword_1",
                         "DeprecatedCodeword_0321",
                         "Intergenic_Region_10",
                         "antisense_PROKR2",
                         "NegPrb3",
                         "Negative10",
                         "SystemControl1",
                         "FalseCode7",
                         "Blank-1",
                         "Blank.12"};
    const Names genes{"NEGR1",    "BLNK",      "Negative", "Blank", "NegPrb3b",
                      "XBlank-1", "antisense", "Custom1",  "42"};
    cohort = random_cohort(controls.size() + genes.size(), 8);
    cohort.genes = controls;
    cohort.genes.insert(cohort.genes.end(), genes.begin(), genes.end());
    tree = h5ad_tree(cohort);

    const CohortInput input = read();

    EXPECT_EQ(input.cohort.genes, genes);
    EXPECT_TRUE(
        describe(input).at(2).starts_with(R"(Dropped 13 control probes, known by name: "BLANK_0005")"));
    Names types(cohort.genes.size(), "Gene Expression");
    types.back() = "Genomic Control";
    tree["var"].attributes["column-order"] = texts({"Type"});
    tree["var/Type"] = {texts(types)};
    EXPECT_EQ(read().cohort.genes, Names(genes.begin(), genes.end() - 1));
}

TEST_F(Hdf5Cohort, JoinsOnTheColumnOfIdsThoughTheIndexMatchesAsMany) {
    CohortReadOptions options{
        .cells = {folder.write("types.csv", "cell_id,cell_type\n0,D\n1,E\n2,D\n3,E\n4,D\n5,E\n6,D\n7,E\n")}};
    tree["obs/_index"] = {texts({"0", "1", "2", "3", "4", "5", "6", "7"})};
    new_column("cell_id");
    tree["obs/cell_id"] = {Values{Stored::i64, {1, 2, 3, 4, 5, 6, 7, 0}}};
    EXPECT_EQ(read(options).cohort.cells[0].type, 1);

    folder.write("types.csv", "cell_id,cell_type\na,D\nb,E\nc,D\nd,E\ne,D\nf,E\ng,D\nh,E\n");
    tree["obs/_index"] = {texts({"a", "b", "c", "d", "e", "f", "g", "h"})};
    tree["obs/cell_id"] = {texts({"b", "c", "d", "e", "f", "g", "h", "z"})};
    EXPECT_TRUE(refused(written(), options, "own column of that name or its index, which differ"));
    options.columns.cell_id = "cell_id";
    EXPECT_EQ(read(options).cohort.cells[0].type, 1);
}

TEST_F(Hdf5Cohort, ReadsNullableColumnsAndIndices) {
    const auto make_nullable = [&](const std::string& path, const Values& values, std::size_t missing) {
        Values mask{Stored::boolean, std::vector<double>(values.numbers.size() + values.texts.size())};
        if (missing < mask.numbers.size()) mask.numbers[missing] = 1;
        remove_entry(tree, path);
        tree[path + "/values"] = {values};
        tree[path + "/mask"] = {mask};
    };
    for (const char* index : {"obs/_index", "var/_index"})
        make_nullable(index, Values{tree[index].values.value()}, 9);
    make_nullable("obs/cell_type/categories", texts(cohort.types), 9);
    make_nullable("obs/sample_id", {Stored::i64, {6, 7, 6, 7, 6, 7, 6, 7}}, 0);
    make_nullable("obs/condition", {Stored::boolean, {0, 1, 0, 1, 0, 1, 0, 0}}, 7);
    new_column("section");
    make_nullable("obs/section", texts({"a", "a", "a", "a", "a", "b", "b", "b"}), 2);

    const CohortInput input =
        read({.samples = folder.write("samples.csv", "sample_id,age\n7.0,50\n6.0,60\n")});

    EXPECT_EQ(input.cohort.genes, cohort.genes);
    EXPECT_EQ(input.cohort.cells.size(), 6);
    EXPECT_EQ(input.cohort.tested_condition, "True");
    EXPECT_EQ(input.cohort.samples[0].name, "7");
    EXPECT_EQ(input.sections[1], (Names{"a", "b"}));
}

TEST_F(Hdf5Cohort, FindsCoordinatesInObsOrObsmAndAsksIfTheyDiffer) {
    for (const char* axis : {"x", "y"}) {
        new_column(axis);
        tree[std::string("obs/") + axis] = {Values{Stored::i32, {1, 2, 3, 4, 5, 6, 7, 8}}};
    }
    EXPECT_TRUE(refused(written(), {}, "or with --obsm"));
    EXPECT_TRUE(same(read({.obsm = "spatial"}).cohort, cohort));
    EXPECT_EQ(read({.columns = {.x = "x", .y = "y"}}).cohort.cells[7].y, 8);
    EXPECT_TRUE(refused(written(), {.obsm = "xy"}, "those that it has: \"spatial\""));

    tree = h5ad_tree(cohort);
    tree["obsm/spatial"] = {Values{Stored::f32, std::vector<double>(24, 2), {}, {{8, 3}}}};
    EXPECT_TRUE(refused(written(), {}, "it has 3 columns"));
    EXPECT_EQ(read({.obsm = "spatial"}).cohort.cells[7].y, 2);
}

TEST_F(Hdf5Cohort, JoinsATableToTheIndexOrToAColumnOfTheSameName) {
    const CohortReadOptions options{
        .cells = {folder.write("types.tsv", "cell_id\tcell_type\n4\tD\n3\tE\n2\tD\n1\tE\n")}};
    tree["obs/_index"] = {texts({"0", "1", "2", "3", "4", "5", "6", "7"})};
    EXPECT_EQ(read(options).cohort.cells[0].x, cohort.cells[1].x);

    new_column("cell_id");
    tree["obs/cell_id"] = {Values{Stored::f64, {1, 2, 3, 4, 5, 6, 7, 8}}};
    const Cohort joined = read(options).cohort;

    EXPECT_EQ(joined.cells[0].x, cohort.cells[0].x);
    EXPECT_EQ(joined.types[joined.cells[0].type], "E");
}

TEST_F(Hdf5Cohort, ToleratesRepeatedNamesThatNothingIsJoinedBy) {
    tree["obs/_index"] = {texts({"c00001", "c00001", "c00001", "c00001", "b", "b", "b", "b"})};
    tree["var/_index"] = {texts({"a", "b", "a", "c", "d"})};

    EXPECT_EQ(read().cohort.genes, (Names{"a (1)", "b", "a (3)", "c", "d"}));
    EXPECT_TRUE(refused(written(), with_cells(), "Make the ids unique"));
}

TEST_F(Hdf5Cohort, RefusesEachKindOfDamage) {
    const std::pair<std::function<void()>, const char*> cases[] = {
        {[&] { numbers(tree, "X/indptr")[3] = 1000; }, "X/indptr: its value number 4 is 1000"},
        {[&] { numbers(tree, "X/indptr")[0] = 1; }, "must rise from 0"},
        {[&] { numbers(tree, "X/indptr")[7] = 0; }, "must rise from 0"},
        {[&] { --numbers(tree, "X/indptr").back(); }, "must rise from 0"},
        {[&] { numbers(tree, "X/indptr").pop_back(); }, "it has 8 values, not 9"},
        {[&] { numbers(tree, "X/indices")[1] = 5; }, "X/indices: its value number 2 is 5"},
        {[&] { numbers(tree, "X/indices")[1] = -1; }, "from 0 to 4"},
        {[&] { numbers(tree, "X/indices").pop_back(); }, "indices"},
        {[&] {
             tree["X"].attributes["shape"].numbers = {8, 1e15};
         },
         "but there are 8 cells and 5 genes"},
        {[&] { tree["X"].attributes["encoding-type"] = text("coo_matrix"); }, "neither dense, CSR nor CSC"},
        {[&] { tree["X/data"] = {texts({"1"})}; }, "does not hold numbers"},
        {[&] { tree.erase("X/data"); }, "it lacks \"data\""},
        {[&] {
             tree["obs/_index"] = {Values{Stored::text, {}, {}, {{90'000'000}}}};
         },
         "it claims 90000000 values"},
        {[&] {
             tree["X/data"] = {Values{Stored::f32, {}, {}, {{1ULL << 40}}}};
         },
         "more than a file of"},
        {[&] { tree["X/data"] = {.link_target = "other.h5"}; }, "X/data: it is a link"},
        {[&] { tree["X/data"].packing = Packing::other_file; }, "lie in other files"},
        {[&] { tree["X/data"].packing = Packing::unknown_filter; }, "filter 300"},
        {[&] { numbers(tree, "obs/cell_type/codes")[0] = 3; }, "code 3 but 3 categories"},
        {[&] { numbers(tree, "obs/cell_type/codes").pop_back(); }, "obs/cell_type: it has 7 values, not 8"},
        {[&] {
             tree["obsm/spatial"].values.value().shape = {2, 8};
         },
         "two coordinates for each cell"},
        {[&] { remove_entry(tree, "obs"); }, "it lacks \"obs\""},
        {[&] {
             tree = {{"uns", {}}};
         },
         "neither AnnData nor a 10x matrix"},
        {[&] {
             tree = {{"obs", {Values{Stored::compound, {1}}}}};
         },
         "before 0.7"},
    };
    for (const auto& [damage, expected] : cases) {
        tree = h5ad_tree(cohort);
        damage();

        EXPECT_TRUE(refused(written(), {}, expected));
    }
}

TEST_F(Hdf5Cohort, RefusesEveryTruncation) {
    const std::string bytes = read_file(written());

    for (std::size_t size = 0; size < bytes.size(); size += 499)
        EXPECT_TRUE(refused(folder.write("cut.h5ad", bytes.substr(0, size)), {}, "copy or export it again"));
}

TEST_F(Hdf5Cohort, ReadsBothLayoutsOf10x) {
    tree = tenx_tree(cohort);
    EXPECT_TRUE(refused(written(), {}, "--cells FILE, with ids such as \"c00001\""));
    CohortReadOptions options = with_cells();
    EXPECT_TRUE(same(read(options).cohort, cohort));
    for (const char* name : {"data", "indices", "indptr", "shape"})
        tree[std::string("matrix/") + name].values.value().type = Stored::f64;
    EXPECT_TRUE(same(read(options).cohort, cohort));

    Hdf5Tree old;
    for (const std::string genome : {"hg19/", "mm10/"}) {
        for (const char* name : {"data", "indices", "indptr", "shape", "barcodes"})
            old[genome + name] = tree[std::string("matrix/") + name];
        old[genome + "genes"] = tree["matrix/features/id"];
        old[genome + "gene_names"] = tree["matrix/features/name"];
    }
    tree = old;
    EXPECT_TRUE(refused(written(), options, R"("hg19", "mm10". Name one with --layer)"));
    options.layer = "mm10";
    EXPECT_TRUE(same(read(options).cohort, cohort));
    numbers(tree, "mm10/indices")[0] = 0.5;
    EXPECT_TRUE(refused(written(), options, "must be whole numbers"));
}

TEST_F(Hdf5Cohort, DropsOtherFeaturesFromBothFormats) {
    const Names types{"Gene Expression", "Blank Codeword", "Gene Expression", "Antibody Capture",
                      "Blank Codeword"};
    Hdf5Tree tenx = tenx_tree(cohort);
    tenx["matrix/features/feature_type"] = {texts(types)};
    tree["var"].attributes["column-order"] = texts({"feature_types"});
    tree["var/feature_types"] = {texts(types)};

    for (const CohortInput& input :
         {read(), read_cohort(write_tree(folder / "tenx.h5", tenx), with_cells())}) {
        EXPECT_EQ(input.cohort.genes, (Names{"g1", "g3"}));
        for (std::size_t cell = 0; cell < 8; ++cell)
            EXPECT_EQ(input.cohort.counts.at(1, cell), cohort.counts.at(2, cell));
        EXPECT_EQ(describe(input).at(3), R"(Dropped 2 features of type "Blank Codeword": "g2", "g5".)");
    }
}

TEST_F(Hdf5Cohort, ReadsBackWhatEitherWriterWrote) {
    for (unsigned seed = 1; seed <= 5; ++seed) {
        cohort = random_cohort(13 * seed, 20 + 1500 * (seed - 1), seed);
        cohort.counts.set(0, 0, seed == 1 ? 4'000'000'000 : 1);
        cohort.types = {"=A", "B, \"naïve\"", "C/D"};
        cohort.samples[3].stratum = seed % 2;
        cohort.cells.back().section = seed / 2 % 2;

        write_h5ad(folder / "cohort.h5ad", cohort);
        write_cohort_folder(folder.path(), cohort);

        EXPECT_TRUE(same(read_cohort(folder / "cohort.h5ad").cohort, cohort));
        EXPECT_TRUE(same(read_cohort(folder.path()).cohort, cohort));
    }
}

TEST(OtherFormats, AreRefusedWithTheLinesThatConvertThem) {
    for (const auto& [file, expected] : {std::pair{".zgroup", "anndata.read_zarr("},
                                         {"zarr.json", "anndata.read_zarr("},
                                         {"binned_outputs", "scanpy.read_10x_h5("},
                                         {"cell_feature_matrix.tar.gz", "tar -xf"}}) {
        const ScratchFolder folder;
        folder.write(file, "{}");
        EXPECT_TRUE(refused(folder.path(), {}, expected));
    }
    const ScratchFolder folder;
    for (const auto& [file, expected] : {std::pair{"a.rds", "readRDS("},
                                         {"a.RData", "get(load("},
                                         {"a.zarr.zip", "read_zarr("},
                                         {"a.parquet", "read_parquet("}})
        EXPECT_TRUE(refused(folder.write(file, "x"), {}, expected));
    EXPECT_TRUE(refused(folder.path(), {.cells = {folder / "a.parquet"}}, "pandas.read_parquet("));
}

TEST(Lzf, UnpacksOnlyWholeChunks) {
    // One literal byte, then 264 copies of the byte before.
    const std::vector packed{std::byte{0}, std::byte{7}, std::byte{0xE0}, std::byte{255}, std::byte{0}};
    const std::vector expected(265, std::byte{7});

    for (const std::size_t noted : {0U, 100U, 265U}) EXPECT_EQ(unpack_lzf(packed, noted), expected);
    for (const std::size_t noted : {266U, 4'000'000'000U}) EXPECT_TRUE(unpack_lzf(packed, noted).empty());
    for (const std::size_t size : {0U, 1U, 3U, 4U}) EXPECT_TRUE(unpack_lzf({packed.data(), size}, 0).empty());
}

}  // namespace
}  // namespace spide::test
