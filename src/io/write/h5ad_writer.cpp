// The layout is that of AnnData 0.8 and later, whose every element says how it is encoded.

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <system_error>

#include "io/hdf5/calls.hpp"
#include "io/write/label_columns.hpp"
#include "spide/data/sparse_counts.hpp"
#include "spide/io/h5ad.hpp"
#include "spide/io/output_file.hpp"

namespace spide {
namespace {

namespace fs = std::filesystem;

H5::StrType text_type() {
    H5::StrType type(H5::PredType::C_S1, H5T_VARIABLE);
    type.setCset(H5T_CSET_UTF8);
    return type;
}

H5::DataSpace space_of(hsize_t n) {
    return {1, &n};
}

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
    std::vector<const char*> pointers(texts.size());
    std::ranges::transform(texts, pointers.begin(), [](const std::string& text) { return text.c_str(); });
    return pointers;
}

void set_text(const H5::H5Object& object, const char* name, const char* text) {
    object.createAttribute(name, text_type(), H5::DataSpace{}).write(text_type(), &text);
}

void set_encoding(const H5::H5Object& object, const char* type, const char* version) {
    set_text(object, "encoding-type", type);
    set_text(object, "encoding-version", version);
}

/// Keeps the time of writing out of a new file, group or dataset, so that one cohort gives the same bytes.
template <class Properties>
Properties undated(const Properties& create) {
    checked(H5Pset_obj_track_times(create.getId(), false), "H5Pset_obj_track_times");
    return create;
}

H5::Group create_group(const H5::Group& parent, const std::string& name, const char* type,
                       const char* version) {
    const auto create = undated(H5::PropList{H5P_GROUP_CREATE});
    const hid_t id = H5Gcreate2(parent.getId(), name.c_str(), H5P_DEFAULT, create.getId(), H5P_DEFAULT);
    checked(H5Gclose(checked(id, "H5Gcreate2")), "H5Gclose");
    H5::Group group = parent.openGroup(name);
    set_encoding(group, type, version);
    return group;
}

H5::DataSet create_dataset(const H5::Group& group, const char* name, const H5::DataType& type,
                           const H5::DataSpace& space) {
    return group.createDataSet(name, type, space, undated(H5::DSetCreatPropList{}));
}

void write_texts(const H5::Group& group, const char* name, const std::vector<std::string>& texts) {
    const auto dataset = create_dataset(group, name, text_type(), space_of(texts.size()));
    dataset.write(pointers_to(texts).data(), text_type());
    set_encoding(dataset, "string-array", "0.2.0");
}

void write_categorical(const H5::Group& frame, const CellLabels& labels) {
    const auto group = create_group(frame, labels.name, "categorical", "0.2.0");
    // h5py stores a bool as this enumeration.
    const H5::EnumType boolean(H5::IntType{H5::PredType::NATIVE_INT8});
    std::array<std::int8_t, 2> values{0, 1};
    boolean.insert("FALSE", &values[0]);
    boolean.insert("TRUE", &values[1]);
    group.createAttribute("ordered", boolean, H5::DataSpace{}).write(boolean, &values[0]);
    write_texts(group, "categories", labels.levels);
    const auto codes = create_dataset(group, "codes", H5::PredType::STD_I32LE, space_of(labels.codes.size()));
    codes.write(labels.codes.data(), native_type<std::uint32_t>());
    set_encoding(codes, "array", "0.2.0");
}

void write_frame(const H5::Group& root, const char* name, const std::vector<std::string>& index,
                 const std::vector<CellLabels>& columns, const std::vector<CellValues>& numbers) {
    const auto frame = create_group(root, name, "dataframe", "0.2.0");
    set_text(frame, "_index", "_index");
    write_texts(frame, "_index", index);
    std::vector<const char*> order;
    for (const CellLabels& column : columns) {
        write_categorical(frame, column);
        order.push_back(column.name.c_str());
    }
    for (const auto& [column, values] : numbers) {
        const auto dataset =
            create_dataset(frame, column.c_str(), H5::PredType::IEEE_F64LE, space_of(values.size()));
        dataset.write(values.data(), native_type<double>());
        set_encoding(dataset, "array", "0.2.0");
        order.push_back(column.c_str());
    }
    const auto attribute = frame.createAttribute("column-order", text_type(), space_of(order.size()));
    if (!order.empty()) attribute.write(text_type(), order.data());
}

void write_coordinates(const H5::Group& root, const std::vector<Cell>& cells) {
    std::vector<std::array<double, 2>> points(cells.size());
    std::ranges::transform(cells, points.begin(), [](const Cell& cell) {
        return std::array{cell.x, cell.y};
    });
    const std::array<hsize_t, 2> shape{cells.size(), 2};
    const auto dataset = create_dataset(create_group(root, "obsm", "dict", "0.1.0"), "spatial",
                                        H5::PredType::IEEE_F64LE, H5::DataSpace(2, shape.data()));
    dataset.write(points.data(), native_type<double>());
    set_encoding(dataset, "array", "0.2.0");
}

/// R has no wider integer, so this is the type to write wherever it holds every count.
bool all_fit_int32(const CountMatrix& counts) {
    for (std::size_t tile = 0; tile < counts.n_tiles(); ++tile) {
        const auto* cells = std::get_if<std::vector<Lanes<std::uint32_t>>>(&counts.tile(tile));
        const auto too_large = [](const Lanes<std::uint32_t>& cell) {
            return std::ranges::max(cell) > std::uint32_t{std::numeric_limits<std::int32_t>::max()};
        };
        if (cells != nullptr && std::ranges::any_of(*cells, too_large)) return false;
    }
    return true;
}

void write_part(const H5::DataSet& dataset, hsize_t first, std::span<const std::uint32_t> values) {
    const hsize_t n = values.size();
    const auto space = dataset.getSpace();
    space.selectHyperslab(H5S_SELECT_SET, &n, &first);
    // Values that fit a signed 32-bit dataset have the same bits there, which spares HDF5's conversion.
    const auto& type =
        dataset.getDataType().getSize() == 4 ? native_type<std::int32_t>() : native_type<std::uint32_t>();
    if (n > 0) dataset.write(values.data(), type, space_of(n), space);
}

void write_counts(const H5::Group& root, const Cohort& cohort, std::span<const std::uint64_t> offsets) {
    const CountMatrix& counts = cohort.counts;
    const auto group = create_group(root, "X", "csr_matrix", "0.1.0");
    const std::array<std::uint64_t, 2> shape{counts.n_cells(), counts.n_genes()};
    group.createAttribute("shape", H5::PredType::STD_I64LE, space_of(2))
        .write(native_type<std::uint64_t>(), shape.data());
    const auto integer = [](bool narrow) {
        return narrow ? H5::PredType::STD_I32LE : H5::PredType::STD_I64LE;
    };
    const auto index_type = integer(offsets.back() <= std::numeric_limits<std::int32_t>::max());
    create_dataset(group, "indptr", index_type, space_of(offsets.size()))
        .write(offsets.data(), native_type<std::uint64_t>());
    const auto indices = create_dataset(group, "indices", index_type, space_of(offsets.back()));
    const auto data = create_dataset(group, "data", integer(all_fit_int32(counts)), space_of(offsets.back()));
    const std::vector<std::uint32_t> cells = every_cell(cohort);
    const std::size_t run = cells_in_run(counts);
    for (std::size_t first = 0; first < counts.n_cells(); first += run) {
        const SparseCounts sparse =
            sparse_counts(counts, std::span{cells}.subspan(first, std::min(run, cells.size() - first)));
        write_part(indices, offsets[first], sparse.genes);
        write_part(data, offsets[first], sparse.counts);
    }
}

}  // namespace

void write_h5ad(const fs::path& path, const Cohort& cohort) {
    const auto offsets = sparse_starts(cohort.counts, every_cell(cohort));
    // HDF5 does not recover from a full disk, so that is found out beforehand.
    const std::uint64_t n_bytes = 8 * (offsets.back() + cohort.sample_columns.size() * cohort.cells.size()) +
                                  128 * (cohort.cells.size() + cohort.genes.size()) +
                                  (std::uint64_t{1} << 20);
    if (fs::space(fs::absolute(path).parent_path()).available < n_bytes)
        throw std::system_error(ENOSPC, std::generic_category(), "cannot write " + path.string());

    const TemporaryName temporary(path);
    on_object("cannot write " + path.string(), [&] {
        const H5::FileAccPropList access;
        access.setFileLocking(/*use_file_locking=*/false, /*ignore_when_disabled=*/true);
        H5::H5File file(temporary.path().string(), H5F_ACC_TRUNC, undated(H5::FileCreatPropList{}), access);
        {
            const H5::Group root = file.openGroup("/");
            set_encoding(root, "anndata", "0.1.0");
            write_frame(root, "obs", numbered_cell_ids(cohort.cells.size()), cell_labels(cohort),
                        cell_values(cohort));
            write_frame(root, "var", cohort.genes, {}, {});
            write_coordinates(root, cohort.cells);
            write_counts(root, cohort, offsets);
        }
        file.close();
    });
    temporary.commit();
}

}  // namespace spide
