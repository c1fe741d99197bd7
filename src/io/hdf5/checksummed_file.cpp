#include "spide/io/hdf5.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <span>

#include "io/hdf5/calls.hpp"

namespace spide {
namespace {

H5::StrType text_type(std::size_t width) {
    H5::StrType type(H5::PredType::C_S1, width);
    type.setCset(H5T_CSET_UTF8);
    type.setStrpad(H5T_STR_NULLPAD);
    return type;
}

template <class T>
void write_scalar(const H5::H5Object& object, const std::string& name, T value) {
    object.createAttribute(name, native_type<T>(), H5::DataSpace{}).write(native_type<T>(), &value);
}

H5::Attribute open_scalar(const H5::H5Object& object, const std::string& name) {
    auto attribute = object.openAttribute(name);
    if (n_values(attribute) != 1) throw H5::Exception("", "it is not a single value");
    return attribute;
}

template <class T>
T read_scalar(const H5::H5Object& object, const std::string& name) {
    T value{};
    open_scalar(object, name).read(native_type<T>(), &value);
    return value;
}

template <class Values>
std::uint64_t hash_of(const Values& values) {
    return XXH3_64bits(values.data(), std::span(values).size_bytes());
}

void check_hash(const H5::H5Object& object, const std::string& name, std::uint64_t hash) {
    if (object.attrExists(name) && read_scalar<std::uint64_t>(object, name) != hash) {
        throw H5::Exception("", "its checksum is wrong");
    }
}

template <class Values>
void write_dataset(H5::H5File& file, const std::string& path, const H5::DataType& type, hsize_t n,
                   const Values& values) {
    const auto dataset = file.createDataSet(path, type, H5::DataSpace(1, &n));
    if (n > 0) dataset.write(values.data(), type);
    write_scalar(dataset, "xxh3", hash_of(values));
}

template <class T>
std::vector<T> read_dataset(const H5::DataSet& dataset, const H5::DataType& type) {
    std::vector<T> values(n_values(dataset) * type.getSize() / sizeof(T));
    if (!values.empty()) dataset.read(values.data(), type);
    check_hash(dataset, "xxh3", hash_of(values));
    return values;
}

/// Makes the core driver keep its file in `bytes`, where it outlives the closing. H5Fget_file_image would
/// be simpler, but in HDF5 1.10 it leaves the superblock with a wrong checksum.
void keep_image_in(std::string& bytes, const H5::FileAccPropList& access) {
    H5FD_file_image_callbacks_t callbacks{};
    callbacks.image_realloc = [](void*, std::size_t size, H5FD_file_image_op_t, void* owner) -> void* {
        try {
            static_cast<std::string*>(owner)->resize(size);
            return static_cast<std::string*>(owner)->data();
        } catch (const std::bad_alloc&) {
            return nullptr;
        }
    };
    callbacks.image_free = [](void*, H5FD_file_image_op_t, void*) -> herr_t { return 0; };
    callbacks.udata_copy = [](void* owner) { return owner; };
    callbacks.udata_free = [](void*) -> herr_t { return 0; };
    callbacks.udata = &bytes;
    checked(H5Pset_file_image_callbacks(access.getId(), &callbacks), "H5Pset_file_image_callbacks");
}

}  // namespace

Hdf5Writer::Hdf5Writer() {
    on_object("a new file", [&] {
        const H5::FileAccPropList access;
        access.setCore(std::size_t{1} << 20, /*backing_store=*/false);
        keep_image_in(bytes_, access);
        access.setLibverBounds(H5F_LIBVER_V18, H5F_LIBVER_V18);
        // HDF5 tells open files apart by name, and first tries to open this one on disk.
        const auto name = fmt::format("/dev/null/{}", static_cast<const void*>(this));
        file_ = std::make_unique<H5::H5File>(name, H5F_ACC_TRUNC, H5::FileCreatPropList::DEFAULT, access);
    });
}

Hdf5Writer::~Hdf5Writer() = default;

void Hdf5Writer::attribute(const std::string& name, std::int64_t value) {
    on_object(name, [&] { write_scalar(*file_, name, value); });
}

void Hdf5Writer::attribute(const std::string& name, const std::string& text) {
    on_object(name, [&] {
        const auto type = text_type(std::max<std::size_t>(text.size(), 1));
        file_->createAttribute(name, type, H5::DataSpace{}).write(type, text.c_str());
        write_scalar(*file_, name + "_xxh3", hash_of(text));
    });
}

void Hdf5Writer::group(const std::string& path) {
    on_object(path, [&] {
        const H5::PropList create(H5P_GROUP_CREATE);
        checked(H5Pset_link_creation_order(create.getId(), H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED),
                "H5Pset_link_creation_order");
        const hid_t group =
            H5Gcreate2(file_->getId(), path.c_str(), H5P_DEFAULT, create.getId(), H5P_DEFAULT);
        checked(H5Gclose(checked(group, "H5Gcreate2")), "H5Gclose");
    });
}

template <class T>
void Hdf5Writer::write(const std::string& path, const std::vector<T>& values) {
    on_object(path, [&] {
        if constexpr (std::is_same_v<T, std::string>) {
            std::size_t width = 1;
            for (const auto& text : values) width = std::max(width, text.size());
            std::string padded(values.size() * width, '\0');
            for (std::size_t i = 0; i < values.size(); ++i) values[i].copy(&padded[i * width], width);
            write_dataset(*file_, path, text_type(width), values.size(), padded);
        } else {
            write_dataset(*file_, path, native_type<T>(), values.size(), values);
        }
    });
}

void Hdf5Writer::write_bytes(const std::string& path, std::string_view bytes) {
    on_object(path, [&] { write_dataset(*file_, path, H5::PredType::NATIVE_UINT8, bytes.size(), bytes); });
}

std::string Hdf5Writer::finish() {
    return on_object("a new file", [&] {
        file_->close();
        // The driver grows its buffer in steps. A version 2 superblock has the true end at byte 28.
        std::uint64_t size = 0;
        for (std::size_t i = 0; i < sizeof size; ++i)
            size |= std::uint64_t{static_cast<unsigned char>(bytes_.at(28 + i))} << 8 * i;
        bytes_.resize(size);
        return std::move(bytes_);
    });
}

Hdf5Reader::Hdf5Reader(const std::filesystem::path& path) {
    on_object("the start of the file", [&] {
        const H5::FileAccPropList access;
        access.setFileLocking(/*use_file_locking=*/false, /*ignore_when_disabled=*/true);
        file_ = std::make_unique<H5::H5File>(path.string(), H5F_ACC_RDONLY, H5::FileCreatPropList::DEFAULT,
                                             access);
    });
}

Hdf5Reader::~Hdf5Reader() = default;

bool Hdf5Reader::has_attribute(const std::string& name) const {
    return on_object(name, [&] { return file_->attrExists(name); });
}

std::int64_t Hdf5Reader::integer_attribute(const std::string& name) const {
    return on_object(name, [&] { return read_scalar<std::int64_t>(*file_, name); });
}

std::string Hdf5Reader::text_attribute(const std::string& name) const {
    return on_object(name, [&] {
        const auto attribute = open_scalar(*file_, name);
        if (attribute.getTypeClass() != H5T_STRING) throw H5::Exception("", "it is not text");
        std::string text;
        attribute.read(attribute.getStrType(), text);
        check_hash(*file_, name + "_xxh3", hash_of(text));
        return text;
    });
}

std::vector<std::string> Hdf5Reader::members(const std::string& path) const {
    return on_object(path, [&] {
        const auto group = file_->openGroup(path);
        H5G_info_t info{};
        checked(H5Gget_info(group.getId(), &info), "H5Gget_info");
        const auto order = info.max_corder > 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME;
        std::vector<std::string> names;
        for (hsize_t i = 0; i < info.nlinks; ++i) {
            const auto get_name = [&](char* name, std::size_t size) {
                return checked(
                    H5Lget_name_by_idx(group.getId(), ".", order, H5_ITER_INC, i, name, size, H5P_DEFAULT),
                    "H5Lget_name_by_idx");
            };
            auto& name = names.emplace_back(static_cast<std::size_t>(get_name(nullptr, 0)), '\0');
            get_name(name.data(), name.size() + 1);
        }
        return names;
    });
}

Hdf5Kind Hdf5Reader::kind(const std::string& path) const {
    return on_object(path, [&] {
        switch (file_->openDataSet(path).getTypeClass()) {
            case H5T_STRING:
                return Hdf5Kind::text;
            case H5T_INTEGER:
                return Hdf5Kind::integer;
            case H5T_FLOAT:
                return Hdf5Kind::real;
            default:
                throw H5::Exception("", "it holds neither text nor numbers");
        }
    });
}

template <class T>
std::vector<T> Hdf5Reader::read(const std::string& path) const {
    return on_object(path, [&] {
        const auto dataset = file_->openDataSet(path);
        if constexpr (std::is_same_v<T, std::string>) {
            const auto type = dataset.getStrType();
            if (type.getClass() != H5T_STRING || type.isVariableStr()) {
                throw H5::Exception("", "it is not text of fixed length");
            }
            const auto padded = read_dataset<char>(dataset, type);
            const auto width = type.getSize();
            std::vector<std::string> values;
            for (const char* text = padded.data(); text != padded.data() + padded.size(); text += width) {
                values.emplace_back(text, std::find(text, text + width, '\0'));
            }
            return values;
        } else {
            return read_dataset<T>(dataset, native_type<T>());
        }
    });
}

std::vector<char> Hdf5Reader::read_bytes(const std::string& path) const {
    return on_object(
        path, [&] { return read_dataset<char>(file_->openDataSet(path), H5::PredType::NATIVE_UINT8); });
}

template void Hdf5Writer::write(const std::string&, const std::vector<std::string>&);
template void Hdf5Writer::write(const std::string&, const std::vector<float>&);
template void Hdf5Writer::write(const std::string&, const std::vector<double>&);
template void Hdf5Writer::write(const std::string&, const std::vector<std::int64_t>&);
template void Hdf5Writer::write(const std::string&, const std::vector<std::uint32_t>&);
template void Hdf5Writer::write(const std::string&, const std::vector<std::uint64_t>&);
template std::vector<std::string> Hdf5Reader::read(const std::string&) const;
template std::vector<float> Hdf5Reader::read(const std::string&) const;
template std::vector<double> Hdf5Reader::read(const std::string&) const;
template std::vector<std::int64_t> Hdf5Reader::read(const std::string&) const;
template std::vector<std::uint32_t> Hdf5Reader::read(const std::string&) const;
template std::vector<std::uint64_t> Hdf5Reader::read(const std::string&) const;

}  // namespace spide
