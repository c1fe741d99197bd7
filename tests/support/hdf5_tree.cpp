#include "support/hdf5_tree.hpp"

#include <H5Cpp.h>
#include <fmt/format.h>
#include <lzf.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "io/write/label_columns.hpp"

namespace spide::test {
namespace {

constexpr H5Z_filter_t lzf_filter = 32000;

H5::DataType type_of(const Values& values) {
    using H5::PredType;
    if (values.type == Stored::boolean) {
        const H5::EnumType type(H5::IntType{PredType::NATIVE_INT8});
        for (std::int8_t value = 0; value < 2; ++value) type.insert(value ? "TRUE" : "FALSE", &value);
        return type;
    }
    if (values.type == Stored::compound) {
        const H5::CompType type(sizeof(double));
        type.insertMember("index", 0, PredType::NATIVE_DOUBLE);
        return type;
    }
    if (values.type == Stored::text) return H5::StrType(PredType::C_S1, H5T_VARIABLE);
    if (values.type == Stored::fixed_text) {
        std::size_t width = 1;
        for (const std::string& text : values.texts) width = std::max(width, text.size());
        H5::StrType type(PredType::C_S1, width);
        type.setStrpad(H5T_STR_NULLPAD);
        return type;
    }
    const std::array types{&PredType::STD_I8LE,   &PredType::STD_U8LE,  &PredType::STD_I32LE,
                           &PredType::STD_U32LE,  &PredType::STD_I64LE, &PredType::STD_U64BE,
                           &PredType::IEEE_F32LE, &PredType::IEEE_F64LE};
    return *types.at(static_cast<std::size_t>(values.type));
}

std::size_t size_of(const Values& values) {
    return values.type == Stored::text || values.type == Stored::fixed_text ? values.texts.size()
                                                                            : values.numbers.size();
}

std::vector<hsize_t> shape_of(const Values& values) {
    if (!values.shape) return {size_of(values)};
    return {values.shape->begin(), values.shape->end()};
}

H5::DataSpace space_of(const Values& values) {
    const auto shape = shape_of(values);
    return {static_cast<int>(shape.size()), shape.data()};
}

/// Calls `write(buffer, type)`, if the values fill their shape.
template <class Write>
void write_values(const Values& values, const Write& write) {
    const std::size_t n = size_of(values);
    if (n == 0 || static_cast<std::size_t>(space_of(values).getSimpleExtentNpoints()) != n) return;
    const H5::DataType type = type_of(values);
    if (values.type == Stored::text) {
        std::vector<const char*> pointers(n);
        std::ranges::transform(values.texts, pointers.begin(), [](const auto& text) { return text.c_str(); });
        write(pointers.data(), type);
    } else if (values.type == Stored::fixed_text) {
        std::string padded(n * type.getSize(), '\0');
        for (std::size_t i = 0; i < n; ++i) values.texts[i].copy(&padded[i * type.getSize()], type.getSize());
        write(padded.data(), type);
    } else if (values.type == Stored::boolean) {
        std::vector<std::int8_t> flags(n);
        std::ranges::transform(values.numbers, flags.begin(), [](double value) { return value != 0; });
        write(flags.data(), type);
    } else {
        write(values.numbers.data(), values.type == Stored::compound ? type : H5::PredType::NATIVE_DOUBLE);
    }
}

void write_attributes(const H5::H5Object& object, const Entry& entry) {
    for (const auto& [name, values] : entry.attributes) {
        const auto attribute = object.createAttribute(name, type_of(values), space_of(values));
        write_values(values, [&](const void* buffer, const auto& type) { attribute.write(type, buffer); });
    }
}

/// All of the dataset, as one chunk that is packed here.
void write_lzf(const H5::DataSet& dataset, const Values& values) {
    std::vector<std::int32_t> plain(values.numbers.size());
    std::ranges::transform(values.numbers, plain.begin(),
                           [](double value) { return static_cast<std::int32_t>(std::llrint(value)); });
    std::string packed(8 * plain.size() + 16, '\0');
    packed.resize(lzf_compress(plain.data(), static_cast<unsigned>(4 * plain.size()), packed.data(),
                               static_cast<unsigned>(packed.size())));
    const std::array<hsize_t, 2> origin{};
    if (H5Dwrite_chunk(dataset.getId(), H5P_DEFAULT, 0, origin.data(), packed.size(), packed.data()) < 0)
        throw std::runtime_error("H5Dwrite_chunk failed");
}

void write_dataset(const H5::H5File& file, const std::string& path, const Entry& entry,
                   const Values& values) {
    const bool lzf = entry.packing == Packing::lzf && values.type == Stored::i32;
    const H5::DSetCreatPropList create;
    std::vector<hsize_t> chunk = shape_of(values);
    for (std::size_t i = 0; !lzf && i < std::min(chunk.size(), entry.chunk.size()); ++i)
        chunk[i] = std::min<hsize_t>(chunk[i], entry.chunk[i]);
    if (entry.packing == Packing::other_file) {
        create.setExternal("elsewhere.bin", 0, H5F_UNLIMITED);
    } else if (entry.packing != Packing::none) {
        create.setChunk(static_cast<int>(chunk.size()), chunk.data());
    }
    if (entry.packing == Packing::gzip) {
        create.setShuffle();
        create.setDeflate(1);
    }
    const std::array<unsigned, 3> parameters{4, 0x105, static_cast<unsigned>(4 * size_of(values))};
    if (lzf) create.setFilter(lzf_filter, H5Z_FLAG_OPTIONAL, parameters.size(), parameters.data());
    // HDF5 keeps the filters from 256 to 511 for tests.
    if (entry.packing == Packing::unknown_filter) create.setFilter(300, H5Z_FLAG_OPTIONAL);

    const auto dataset = file.createDataSet(path, type_of(values), space_of(values), create);
    write_attributes(dataset, entry);
    if (lzf) return write_lzf(dataset, values);
    if (entry.packing == Packing::other_file) return;
    write_values(values, [&](const void* buffer, const auto& type) { dataset.write(buffer, type); });
}

}  // namespace

std::filesystem::path write_tree(const std::filesystem::path& path, const Hdf5Tree& tree) try {
    H5::Exception::dontPrint();
    // HDF5 writes a dataset for a filter that it does not know, but not for one that can only read.
    if (H5Zfilter_avail(lzf_filter) > 0 && H5Zunregister(lzf_filter) < 0)
        throw std::runtime_error("H5Zunregister failed");
    const H5::H5File file(path.string(), H5F_ACC_TRUNC);
    for (const auto& [name, entry] : tree) {
        for (auto slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
            if (!file.nameExists(name.substr(0, slash))) file.createGroup(name.substr(0, slash));
        }
        if (!entry.link_target.empty()) {
            if (H5Lcreate_external(entry.link_target.c_str(), name.c_str(), file.getId(), name.c_str(),
                                   H5P_DEFAULT, H5P_DEFAULT) < 0)
                throw std::runtime_error("H5Lcreate_external failed");
        } else if (entry.values) {
            write_dataset(file, name, entry, *entry.values);
        } else {
            write_attributes(file.createGroup(name), entry);
        }
    }
    return path;
} catch (const H5::Exception& error) {
    throw std::runtime_error(error.getDetailMsg());
}

void remove_entry(Hdf5Tree& tree, const std::string& path) {
    std::erase_if(
        tree, [&](const auto& entry) { return entry.first == path || entry.first.starts_with(path + '/'); });
}

Values texts(std::vector<std::string> values) {
    return {Stored::text, {}, std::move(values)};
}

Values text(const std::string& value) {
    return {Stored::text, {}, {value}, std::vector<std::size_t>{}};
}

void put_matrix(Hdf5Tree& tree, const std::string& path, const CountMatrix& counts, MatrixLayout layout,
                Stored type) {
    remove_entry(tree, path);
    const std::size_t n_cells = counts.n_cells();
    const std::size_t n_genes = counts.n_genes();
    Values data{type};
    if (layout == MatrixLayout::dense) {
        for (std::size_t i = 0; i < n_cells * n_genes; ++i)
            data.numbers.push_back(counts.at(i % n_genes, i / n_genes));
        data.shape = {n_cells, n_genes};
        tree[path] = {data};
        return;
    }
    const bool csr = layout == MatrixLayout::csr;
    Values indices{Stored::i32};
    Values offsets{Stored::i64, {0}};
    for (std::size_t line = 0; line < (csr ? n_cells : n_genes); ++line) {
        for (std::size_t i = csr ? n_genes : n_cells; i-- > 0;) {
            const std::uint32_t count = csr ? counts.at(i, line) : counts.at(line, i);
            if (count == 0) continue;
            data.numbers.push_back(count);
            indices.numbers.push_back(static_cast<double>(i));
        }
        offsets.numbers.push_back(static_cast<double>(data.numbers.size()));
    }
    tree[path].attributes = {
        {"encoding-type", text(csr ? "csr_matrix" : "csc_matrix")},
        {"shape", {Stored::i64, {static_cast<double>(n_cells), static_cast<double>(n_genes)}}}};
    tree[path + "/data"] = {data};
    tree[path + "/indices"] = {indices};
    tree[path + "/indptr"] = {offsets};
}

Hdf5Tree h5ad_tree(const Cohort& cohort) {
    Hdf5Tree tree;
    put_matrix(tree, "X", cohort.counts, MatrixLayout::csr, Stored::f32);
    tree["var/_index"] = {texts(cohort.genes)};
    tree["obs"].attributes = {{"_index", text("_index")},
                              {"column-order", texts({"sample_id", "condition", "cell_type"})}};
    tree["obs/_index"] = {texts(numbered_cell_ids(cohort.cells.size()))};
    Values samples = texts({});
    for (const Sample& sample : cohort.samples) samples.texts.push_back(sample.name);
    Values sample_codes{Stored::i32};
    Values conditions{Stored::i8};
    Values types{Stored::i8};
    Values points{Stored::f64, {}, {}, {{cohort.cells.size(), 2}}};
    for (const Cell& cell : cohort.cells) {
        sample_codes.numbers.push_back(cell.sample);
        conditions.numbers.push_back(cohort.samples[cell.sample].responder ? 0 : 1);
        types.numbers.push_back(cell.type);
        points.numbers.insert(points.numbers.end(), {cell.x, cell.y});
    }
    tree["obs/sample_id/categories"] = {samples};
    tree["obs/sample_id/codes"] = {sample_codes};
    tree["obs/condition/categories"] = {texts({cohort.tested_condition, cohort.reference_condition})};
    tree["obs/condition/codes"] = {conditions};
    tree["obs/cell_type/categories"] = {texts(cohort.types)};
    tree["obs/cell_type/codes"] = {types};
    tree["obsm/spatial"] = {points};
    return tree;
}

Hdf5Tree tenx_tree(const Cohort& cohort) {
    Hdf5Tree tree;
    put_matrix(tree, "matrix", cohort.counts, MatrixLayout::csr, Stored::i32);
    tree["matrix"] = {};
    const std::size_t n_genes = cohort.genes.size();
    std::vector<std::string> ids(n_genes);
    for (std::size_t i = 0; i < n_genes; ++i) ids[i] = fmt::format("E{}", i + 1);
    tree["matrix/shape"] = {
        Values{Stored::i32, {static_cast<double>(n_genes), static_cast<double>(cohort.cells.size())}}};
    tree["matrix/barcodes"] = {Values{Stored::fixed_text, {}, numbered_cell_ids(cohort.cells.size())}};
    tree["matrix/features/id"] = {Values{Stored::fixed_text, {}, ids}};
    tree["matrix/features/name"] = {Values{Stored::fixed_text, {}, cohort.genes}};
    tree["matrix/features/feature_type"] = {
        Values{Stored::fixed_text, {}, std::vector<std::string>(n_genes, "Gene Expression")}};
    return tree;
}

void stop_hdf5_reusing_memory() {
    H5::H5Library::setFreeListLimits(0, 0, 0, 0, 0, 0);
}

}  // namespace spide::test
