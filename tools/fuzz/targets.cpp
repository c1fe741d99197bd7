// Whatever the input, a reader must give a valid result or an InputError. The HDF5 targets bend the structure
// of a sound file and leave its bytes to HDF5, whose own parser is not the subject.
//
//     fuzz --target=NAME CORPUS

#include <fmt/format.h>
#include <lzf.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <set>

#include "io/hdf5/lzf_filter.hpp"
#include "spide/error.hpp"
#include "spide/io/cohort_input.hpp"
#include "spide/io/csv.hpp"
#include "spide/io/gene_sets.hpp"
#include "spide/io/image_csv.hpp"
#include "spide/io/imzml.hpp"
#include "support/hdf5_tree.hpp"
#include "support/scratch_folder.hpp"

namespace {

using namespace spide;
using namespace spide::test;
using namespace std::string_literals;

const ScratchFolder folder;

void require(bool condition) {
    if (!condition) std::abort();
}

/// Takes the input apart from its start. Past its end everything is 0 or empty.
class Input {
public:
    explicit Input(std::string_view bytes) : bytes_(bytes) {}

    [[nodiscard]] bool empty() const { return bytes_.empty(); }
    std::string_view rest() { return take(bytes_.size()); }
    std::string_view up_to_nul() {
        const std::string_view part = take(bytes_.find('\0'));
        take(1);
        return part;
    }
    std::size_t below(std::size_t n) { return empty() ? 0 : static_cast<unsigned char>(take(1)[0]) % n; }
    template <class T>
    T one_of(std::initializer_list<T> values) {
        return values.begin()[below(values.size())];
    }

private:
    std::string_view take(std::size_t n) {
        const std::string_view part = bytes_.substr(0, n);
        bytes_.remove_prefix(part.size());
        return part;
    }

    std::string_view bytes_;
};

const std::string matrix_text =
    "%%MatrixMarket matrix coordinate real general\n%\n2 4 3\n1 1 4\n2 3 7e4\n2 4 300\n";
const std::string cells_text =
    "cell_id,sample_id,condition,cell_type,x,y,fov,section\nc00001,1,a,A,0,1.5,1,s\nc00002,1,a,B,2,3,2,s\n"
    "c00003,2.0,b,A,4,5,1,t\nc00004,3,b,\"B\",6,7,1,NA\n";

void check(const CohortInput& input) {
    const Cohort& cohort = input.cohort;
    require(cohort.counts.n_genes() == cohort.genes.size() && cohort.counts.n_cells() == cohort.cells.size());
    require(std::set(cohort.genes.begin(), cohort.genes.end()).size() == cohort.genes.size());
    require(cohort.types.size() >= 2 && !describe(input).empty());
    for (const bool tested : {false, true})
        require(std::ranges::count(cohort.samples, tested, &Sample::responder) > 0);
    for (const Cell& cell : cohort.cells) {
        require(std::isfinite(cell.x) && std::isfinite(cell.y) && cell.type < cohort.types.size());
        require(cell.section < input.sections.at(cell.sample).size());
        require(cohort.samples.at(cell.sample).stratum < input.strata.size());
    }
}

CohortReadOptions some_options(Input& input) {
    CohortReadOptions options;
    for (std::size_t n = input.below(4); n > 0; --n) {
        auto& [id, sample, section, condition, type, x, y, stratum] = options.columns;
        std::string* option = input.one_of({&id, &sample, &section, &condition, &type, &x, &y, &stratum,
                                            &options.reference_condition, &options.tested_condition});
        *option = input.one_of({"cell_id", "sample_id", "condition", "cell_type", "x", "y", "fov", "patient",
                                "none", "_index", "a", "b", "obsm/spatial[0]"});
    }
    switch (input.below(8)) {
        case 1:
            options.covariates = {"age", input.one_of({"stratum", "fov", "x"})};
            break;
        case 2:
            options.levels = {"a", "b", "c"};
            break;
        case 3:
            options.trend = true;
            break;
        default:
            break;
    }
    return options;
}

void fuzz_csv(Input input) {
    CsvReader csv(folder.write("table.csv", input.rest()), {"x", "y"});
    while (csv.next()) require(csv.missing(csv.column("x")) || std::isfinite(csv.number(csv.column("x"))));
}

void fuzz_matrix_market(Input input) {
    folder.write("features.tsv", input.up_to_nul());
    folder.write("barcodes.tsv", input.up_to_nul());
    folder.write("matrix.mtx", input.rest());
    folder.write("cells.csv", cells_text);
    check(read_cohort(folder.path()));
}

void fuzz_tables(Input input) {
    CohortReadOptions options = some_options(input);
    folder.write("features.tsv", "g1\ng2\n");
    folder.write("barcodes.tsv", "c00001\nc00002\nc00003\nc00004\n");
    folder.write("matrix.mtx", matrix_text);
    folder.write("cells.csv", input.up_to_nul());
    if (!input.empty()) options.samples = folder.write("samples.csv", input.rest());
    check(read_cohort(folder.path(), options));
}

/// Two inputs with the same table of cells, of which the second has fixed counts.
void read_vendor_pair(Input input, const std::string& counts, const std::string& cells,
                      const std::string& fixed) {
    CohortReadOptions options = some_options(input);
    const std::vector inputs{folder.write("u_" + counts, input.up_to_nul()),
                             folder.write("v_" + counts, fixed)};
    const std::string_view table = input.up_to_nul();
    for (const char* prefix : {"u_", "v_"}) folder.write(prefix + cells, table);
    options.samples = folder.write("samples.csv", input.up_to_nul());
    while (!input.empty() && options.cells.size() < 3)
        options.cells.push_back(
            folder.write(fmt::format("types{}.csv", options.cells.size()), input.up_to_nul()));
    check(read_cohort(inputs, options));
}

const std::string cosmx_text =
    "fov,cell_ID,A,B,C,D,E,F,NegPrb1\n1,0,1,0,0,0,0,0,0\n1,1,0,0,0,0,0,5000,0\n2,1,3,\"4\",0,12,0,0,1\n";
const std::string merscope_text = "cell;A;B;C;D;E;F;Blank-1\r\n0;1.0;0;0;0;0;0;0\r\n1;0;0;0;0;7;3,0;0";

void fuzz_cosmx(Input input) {
    read_vendor_pair(input, "exprMat_file.csv", "metadata_file.csv", cosmx_text);
}

void fuzz_merscope(Input input) {
    read_vendor_pair(input, "cell_by_gene.csv", "cell_metadata.csv", merscope_text);
}

void fuzz_gene_sets(Input input) {
    const std::vector<std::string> genes{"A", "b", "B", "C.1", "D"};
    for (const GeneSet& set : read_gene_sets(folder.write("sets.gmt", input.rest()), genes).sets) {
        require(!set.name.empty() && !set.genes.empty() && set.genes.back() < genes.size());
        require(std::ranges::adjacent_find(set.genes, std::greater_equal{}) == set.genes.end());
    }
}

Cohort small_cohort() {
    Cohort cohort{CountMatrix(3, 4),
                  {"g1", "g2", "g3"},
                  {{0, 1, 0, 0}, {2, 3, 0, 1}, {4, 5, 1, 0}, {6, 7, 1, 1}},
                  {{"1"}, {"2", true}},
                  {"A", "B"}};
    for (std::uint32_t i = 0; i < 7; ++i) cohort.counts.set(i % 3, i % 4, 100 * i);
    return cohort;
}

void bend(Values& values, Input& input) {
    const auto size = [&] {
        return input.one_of<std::size_t>({0, 1, 2, 3, 4, 5, 12, 1U << 16, 1ULL << 31, 1ULL << 40});
    };
    switch (input.below(5)) {
        case 0:
            values.type = static_cast<Stored>(input.below(12));
            break;
        case 1:
            values.numbers.resize(input.below(14));
            values.texts.resize(values.numbers.size());
            break;
        case 2:
            values.shape.emplace(input.below(4));
            std::ranges::generate(*values.shape, size);
            break;
        case 3:
            if (values.numbers.empty()) break;
            values.numbers[input.below(values.numbers.size())] = input.one_of<double>(
                {0, 1, 2, 3, 4, 6, -1, -2, 0.5, 255, 1 << 25, 4294967295, 1e18, NAN, HUGE_VAL});
            break;
        default:
            if (values.texts.empty()) break;
            values.texts[input.below(values.texts.size())] =
                input.one_of({"", "g1", "c00001", "1.0", "a", "NA", "x", "y", "cell_id", "cell_type",
                              "section", "a/b", "/", ".", "csc_matrix", "Peaks", "feature_types", "\xff"});
    }
}

void bend(Hdf5Tree& tree, Input& input) {
    const auto any = [&](auto& map) {
        return std::next(map.begin(), static_cast<std::ptrdiff_t>(input.below(map.size())));
    };
    const std::string path = any(tree)->first;
    Entry& entry = tree[path];
    switch (input.below(8)) {
        case 0:
            remove_entry(tree, path);
            break;
        case 1: {
            Entry copy = any(tree)->second;
            remove_entry(tree, path);
            tree[path + input.one_of({"", "/values", "/codes", "2"})] = std::move(copy);
            break;
        }
        case 2:
            entry.packing = static_cast<Packing>(input.below(5));
            entry.chunk = {1 + input.below(5), 1 + input.below(5)};
            break;
        case 3:
            if (!entry.attributes.empty()) bend(any(entry.attributes)->second, input);
            break;
        case 4:
            entry.attributes[input.one_of({"categories", "_index", "column-order", "shape"})] =
                texts({"x", "y"});
            break;
        default:
            if (entry.values) bend(*entry.values, input);
    }
}

void read_bent(Hdf5Tree tree, const CohortReadOptions& options, Input input) {
    for (int n = 0; n < 12 && !input.empty() && !tree.empty(); ++n) bend(tree, input);
    try {
        write_tree(folder / "data.h5", tree);
    } catch (const std::runtime_error&) {
        return;
    }
    check(read_cohort(folder / "data.h5", options));
}

void fuzz_h5ad(Input input) {
    const Cohort cohort = small_cohort();
    Hdf5Tree tree = h5ad_tree(cohort);
    put_matrix(tree, "X", cohort.counts, static_cast<MatrixLayout>(input.below(3)), Stored::i32);
    put_matrix(tree, "layers/counts", cohort.counts, MatrixLayout::dense, Stored::f32);
    tree["obs"].attributes["column-order"].texts.insert(tree["obs"].attributes["column-order"].texts.end(),
                                                        {"section", "fov"});
    tree["obs/section/values"] = {texts({"s", "s", "s", "t"})};
    tree["obs/section/mask"] = {Values{Stored::boolean, {0, 0, 1, 0}}};
    tree["obs/fov"] = {Values{Stored::i8, {0, 0, -1, 0}}, {{"categories", text("")}}};
    tree["obs/__categories/fov"] = {Values{Stored::f32, {1}}};
    CohortReadOptions options = some_options(input);
    options.layer = input.one_of({"", "", "counts", "raw"});
    if (input.below(4) == 1) options.cells = {folder.write("cells.csv", cells_text)};
    read_bent(std::move(tree), options, input);
}

void fuzz_tenx(Input input) {
    read_bent(tenx_tree(small_cohort()), {.cells = {folder.write("cells.csv", cells_text)}}, input);
}

void fuzz_lzf(Input input) {
    const std::size_t noted = input.below(256) << input.below(25);
    const auto bytes = std::as_bytes(std::span{input.rest()});
    const auto unpacked = unpack_lzf(bytes, noted);
    require(unpacked.empty() || unpacked.size() >= noted);

    std::vector<std::byte> packed(2 * bytes.size() + 16);
    packed.resize(lzf_compress(bytes.data(), static_cast<unsigned>(bytes.size()), packed.data(),
                               static_cast<unsigned>(packed.size())));
    require(std::ranges::equal(unpack_lzf(packed, std::min(noted, bytes.size())), bytes));
}

std::string imzml_seed() {
    const auto term = [](std::string_view accession, std::string_view value = "") {
        return fmt::format(R"(<cvParam accession="{}" value="{}"/>)", accession, value);
    };
    const auto array = [&](std::string_view kind, std::string_view offset) {
        return "<binaryDataArray><referenceableParamGroupRef ref=\"g\"/>" + term(kind) +
               term("IMS:1000102", offset) + "</binaryDataArray>";
    };
    const auto spectrum = [&](std::string_view x, std::string_view offset) {
        return "<spectrum><scanList><scan>" + term("IMS:1000050", x) + term("IMS:1000051", "1") +
               "</scan></scanList><binaryDataArrayList>" + array("MS:1000514", offset) +
               array("MS:1000515", "24") + "</binaryDataArrayList></spectrum>";
    };
    return "\0<mzML><fileDescription><fileContent>"s +
           term("IMS:1000080", "30313233343536373839616263646566") +
           "</fileContent></fileDescription><referenceableParamGroupList><g id=\"g\">" + term("MS:1000521") +
           term("MS:1000576") + term("IMS:1000103", "2") + term("IMS:1000104", "8") +
           "</g></referenceableParamGroupList><run><spectrumList>" + spectrum("1", "16") +
           spectrum("2", "20") + "</spectrumList></run></mzML>\0"s + "0123456789abcdefAAABAAACAAADAAAE";
}

void fuzz_imzml(Input input) {
    const auto binning =
        input.one_of<Binning>({{}, {0.5, MzUnits::mz}, {Binning::min_tolerance, MzUnits::ppm, 2}});
    const auto path = folder.write("image.imzML", input.up_to_nul());
    folder.write("image.ibd", input.rest());
    require(read_imzml(path, binning).image.n_pixels() > 0);
}

void fuzz_image_csv(Input input) {
    const Image image = read_image_csv(folder.write("image.csv", input.up_to_nul())).image;
    require(read_pixel_labels(folder.write("labels.csv", input.rest()), image.pixels(), 3).size() ==
            image.n_pixels());
}

struct Target {
    std::string_view name;
    void (*run)(Input);
    std::string seed;  ///< An input that is read without a fault.
};

const std::array<Target, 11> targets{{
    {"csv", fuzz_csv, "\xEF\xBB\xBFtitle\r\n\"x\";Y;z\r\n1,5;\"a\nb\";'=1\r\nNA;;\r\n"},
    {"matrix_market", fuzz_matrix_market,
     "E1\tg\tGene Expression\nE2\tg\tGene Expression\n\0c00001\nc00002\nc00003\nc00004\n\0"s + matrix_text},
    {"tables", fuzz_tables,
     "\0\0"s + cells_text + "\0sample_id,group,stratum,patient,age\n1,u,k,p,5\n2,v,k,q,6\n3,v,l,r,7\n"s},
    {"cosmx", fuzz_cosmx,
     "\0\0"s + cosmx_text +
         "\0fov,cell_ID,CenterX_global_px,CenterY_global_px,Area,Area.um2\n1,1,0,0,64,1\n2,1,9,9,64,1\n"
         "\0section,fov,patient,condition,age\nu,1,p,a,1\nu,2,q,b,2\nv,1,r,a,3\nv,2,q,b,2\n"
         "\0section,cell_id,cell_type\nu,c_1_1_1,T\nu,c_1_2_1,B\n\0section,fov,cell_ID,cell_type\nv,1,1,T\nv,2,1,B\n"s},
    {"merscope", fuzz_merscope,
     "\0\0"s + merscope_text +
         "\0,X,center_x,center_y\n1,1,0,0\n2,0,9,9\n\0sample_id,condition,age\nu,a,1\nv,b,2\n"
         "\0sample_id,cell,cell_type\nu,0,T\nu,1,B\nv,1,T\n"s},
    {"gene_sets", fuzz_gene_sets, "one\tNA\ta\t\"B\"\tZ\t\t\r\n\ntwo\t\tC-1\tD\tb\n"},
    {"h5ad", fuzz_h5ad, std::string(5, '\0')},
    {"tenx", fuzz_tenx, ""},
    {"lzf", fuzz_lzf, "\0\0\0\7\xE0\xFF\0"s},
    {"imzml", fuzz_imzml, imzml_seed()},
    {"image_csv", fuzz_image_csv, "pixel,x,y,100.5,b\n1,1,1,0.5,2\n2,1,2,3,4\n\0x,y,label\n1,2,a\n1,1,2\n"s},
}};

const Target* target = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
    const std::span arguments(*argv, static_cast<std::size_t>(*argc));
    for (const Target& candidate : targets) {
        if (std::ranges::count(arguments, fmt::format("--target={}", candidate.name)) > 0)
            target = &candidate;
    }
    if (target == nullptr) throw InputError("name a target with --target=NAME");
    target->run(Input(target->seed));
    if (const std::filesystem::path corpus = arguments.back(); is_directory(corpus))
        std::ofstream(corpus / "seed", std::ios::binary) << target->seed;
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    try {
        target->run(Input({data, size}));
    } catch (const InputError& error) {
        require(*error.what() != '\0');
    }
    return 0;
}
