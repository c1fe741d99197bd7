#include "io/hdf5/node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "io/hdf5/calls.hpp"
#include "io/hdf5/damage_guard.hpp"
#include "io/hdf5/lzf_filter.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

using Kind = Hdf5Node::Kind;

Kind kind_of(const H5::AbstractDs& values) {
    switch (values.getTypeClass()) {
        case H5T_STRING:
            return Kind::text;
        case H5T_ENUM:  // h5py stores a bool so.
            return values.getEnumType().getNmembers() == 2 ? Kind::boolean : Kind::other;
        case H5T_INTEGER:
            return values.getIntType().getSign() == H5T_SGN_NONE ? Kind::unsigned_integer
                                                                 : Kind::signed_integer;
        case H5T_FLOAT:
            return Kind::real;
        default:
            return Kind::other;
    }
}

/// The largest size_t if the product is larger.
std::size_t product(const std::vector<std::size_t>& sizes) {
    std::size_t result = 1;
    for (const std::size_t size : sizes) {
        if (__builtin_mul_overflow(result, size, &result)) return std::numeric_limits<std::size_t>::max();
    }
    return result;
}

/// `read(buffer, type)` fills the buffer with `n` of `values`.
template <class Read>
std::vector<std::string> read_texts(const H5::AbstractDs& values, std::size_t n, const Read& read) {
    const H5::StrType type = values.getStrType();
    std::vector<std::string> texts(n);
    if (texts.empty()) return texts;
    if (type.isVariableStr()) {
        struct Pointers : std::vector<char*> {
            using std::vector<char*>::vector;
            ~Pointers() { std::ranges::for_each(*this, H5free_memory); }
        } pointers(texts.size());
        read(pointers.data(), type);
        std::ranges::transform(pointers, texts.begin(), [](const char* text) { return text ? text : ""; });
    } else {
        const std::size_t width = type.getSize();
        std::vector<char> padded(texts.size() * width);
        read(padded.data(), type);
        for (std::size_t i = 0; i < texts.size(); ++i)
            texts[i].assign(&padded[i * width], strnlen(&padded[i * width], width));
    }
    return texts;
}

/// HDF5 keeps an object that it fails to close, half freed, and crashes on it when the program ends.
template <class Object>
std::shared_ptr<Object> owned(const Object& object, const std::shared_ptr<const DamageGuard>& guard) {
    return {new Object(object), [guard](Object* open) {
                const std::unique_ptr<Object> owner(open);
                try {
                    open->close();
                } catch (const H5::Exception&) {
                    guard->end_process();
                }
            }};
}

/// While it lives, notes whether a call fails on a version of some structure that this HDF5 does not know.
class VersionWatch {
public:
    VersionWatch() { H5Eset_auto2(H5E_DEFAULT, on_failure, &seen_); }
    VersionWatch(const VersionWatch&) = delete;
    VersionWatch& operator=(const VersionWatch&) = delete;
    ~VersionWatch() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

    [[nodiscard]] bool saw_unknown_version() const { return seen_; }

private:
    static herr_t on_failure(hid_t stack, void* seen) {
        const auto look = [](unsigned, const H5E_error2_t* error, void* flag) -> herr_t {
            if (error->desc && std::strstr(error->desc, "bad version number"))
                *static_cast<bool*>(flag) = true;
            return 0;
        };
        return H5Ewalk2(stack, H5E_WALK_UPWARD, look, seen);
    }

    bool seen_ = false;
};

}  // namespace

/// Many times what a sound file takes: a slow machine unpacks 100 MB, or finds 100,000 chunks, in a second.
double Hdf5Node::seconds_for(const Slab& slab) const {
    double n_chunks = chunk_.empty() ? 0 : 1;
    double n_bytes = static_cast<double>(value_bytes_);
    for (std::size_t axis = 0; axis < std::min(shape_.size(), slab.size.size()); ++axis) {
        const std::size_t side = chunk_.empty() ? 1 : chunk_[axis];
        const std::size_t n_along = slab.size[axis] == 0 ? 0 : (slab.size[axis] - 1) / side + 1;
        n_chunks *= static_cast<double>(n_along);
        n_bytes *= static_cast<double>(n_along) * static_cast<double>(side);
    }
    return 3 + n_bytes / 1e7 + n_chunks / 1e4;
}

/// `body` calls HDF5, and reads no more of a dataset than `slab`.
template <class Body>
auto Hdf5Node::guarded(const Body& body, const Slab& slab) const {
    const DamageGuard::Limit limit(*guard_, seconds_for(slab));
    const VersionWatch watch;
    try {
        return body();
    } catch (const H5::Exception&) {
        // Without a checksum, an unknown version is far more likely a damaged byte.
        if (!watch.saw_unknown_version() || !has_checksums_) fail_damaged("HDF5 cannot read it");
        fail(
            fmt::format("its format is too new for HDF5 {}.{}, with which spide was built. Save the file "
                        "again without libver=\"latest\", or convert it with the newer HDF5's own tool: "
                        "h5repack --low=0 --high=2 IN OUT",
                        H5_VERS_MAJOR, H5_VERS_MINOR));
    }
}

bool Hdf5Node::is_hdf5(const std::filesystem::path& path) {
    H5::Exception::dontPrint();
    const htri_t answer = H5Fis_hdf5(path.c_str());
    if (answer < 0)
        throw InputError(fmt::format("{}: cannot open it. Check its permissions.", path.string()));
    return answer > 0;
}

Hdf5Node::Hdf5Node(const std::filesystem::path& path)
    : guard_(std::make_shared<DamageGuard>(path)), file_(path), file_bytes_(file_size(path)) {
    guarded([&] {
        register_lzf_filter();
        const H5::FileAccPropList access;
        access.setFileLocking(/*use_file_locking=*/false, /*ignore_when_disabled=*/true);
        // The file stays open for as long as anything in it does.
        const H5::H5File file(path.string(), H5F_ACC_RDONLY, H5::FileCreatPropList::DEFAULT, access);
        H5F_info2_t info{};
        file.getFileInfo(info);
        has_checksums_ = info.super.version >= 2;
        group_ = owned(file.openGroup("/"), guard_);
    });
}

std::optional<Hdf5Node> Hdf5Node::find(std::string_view path) const {
    constexpr std::ptrdiff_t max_depth = 16;
    if (std::ranges::count(path, '/') > max_depth) return std::nullopt;
    const std::size_t slash = path.find('/');
    auto member = find_member(std::string(path.substr(0, slash)));
    return member && slash != std::string_view::npos ? member->find(path.substr(slash + 1)) : member;
}

std::optional<Hdf5Node> Hdf5Node::find_member(const std::string& member) const {
    if (!is_group() || member.empty() || member == ".") return std::nullopt;
    if (!guarded([&] { return group_->nameExists(member); })) return std::nullopt;
    Hdf5Node node;
    node.guard_ = guard_;
    node.file_ = file_;
    node.has_checksums_ = has_checksums_;
    node.file_bytes_ = file_bytes_;
    node.name_ = name_.empty() ? member : name_ + '/' + member;
    node.guarded([&] {
        // A soft link could lead through an external one.
        if (group_->getLinkInfo(member).type != H5L_TYPE_HARD)
            node.fail("it is a link, which is not followed. Save the file again with the data in it.");
        if (group_->childObjType(member) == H5O_TYPE_GROUP) {
            node.group_ = owned(group_->openGroup(member), guard_);
        } else {
            node.open_dataset(*group_, member);
        }
    });
    return node;
}

void Hdf5Node::open_dataset(const H5::Group& parent, const std::string& member) {
    dataset_ = owned(parent.openDataSet(member), guard_);
    check_storage();
    kind_ = kind_of(*dataset_);
    value_bytes_ = dataset_->getDataType().getSize();
    std::array<hsize_t, H5S_MAX_RANK> sizes{};
    const int rank = dataset_->getSpace().getSimpleExtentDims(sizes.data());
    shape_.assign(sizes.begin(), sizes.begin() + rank);
    check_size(product(shape_), value_bytes_);
    const auto create = dataset_->getCreatePlist();
    if (create.getLayout() != H5D_CHUNKED) return;

    if (create.getChunk(rank, sizes.data()) != rank)
        fail_damaged("its chunks have another shape than it has");
    chunk_.assign(sizes.begin(), sizes.begin() + rank);
    if (product(chunk_) == 0) fail_damaged("its chunks are empty");
    check_size(product(chunk_), value_bytes_);
    // A chunk that the cache cannot hold would be unpacked again for each part of it that is read.
    const H5::DSetAccPropList access;
    access.setChunkCache(H5D_CHUNK_CACHE_NSLOTS_DEFAULT, 2 * product(chunk_) * value_bytes_, 1);
    dataset_.reset();
    dataset_ = owned(parent.openDataSet(member, access), guard_);
}

void Hdf5Node::check_storage() const {
    const auto create = dataset_->getCreatePlist();
    if (create.getLayout() == H5D_VIRTUAL || create.getExternalCount() > 0)
        fail("its values lie in other files, which are not read. Save the file again with the data in it.");
    for (int i = 0; i < create.getNfilters(); ++i) {
        const H5Z_filter_t filter = H5Pget_filter2(create.getId(), static_cast<unsigned>(i), nullptr, nullptr,
                                                   nullptr, 0, nullptr, nullptr);
        if (H5Zfilter_avail(checked(filter, "H5Pget_filter2")) > 0) continue;
        fail(
            fmt::format("it is compressed with HDF5 filter {}, which is not installed. Save the file again "
                        "with gzip, LZF or no compression.",
                        filter));
    }
}

void Hdf5Node::check_size(std::size_t n_values, std::size_t value_bytes) const {
    // Deflate packs at most 1,032 bytes into one. The rest is room for a chunk far larger than its dataset.
    const std::uintmax_t most = 1032 * file_bytes_ + (std::uintmax_t{1} << 22);
    if (value_bytes == 0 || n_values > most / value_bytes) {
        fail_damaged(
            fmt::format("it claims {} values, more than a file of {} bytes can hold", n_values, file_bytes_));
    }
}

Hdf5Node Hdf5Node::at(std::string_view path) const {
    if (auto node = find(path)) return *std::move(node);
    fail_damaged(fmt::format("it lacks {}", excerpt(path)));
}

std::vector<std::string> Hdf5Node::members() const {
    std::vector<std::string> names;
    const auto add = [](hid_t, const char* name, const H5L_info_t*, void* list) noexcept -> herr_t {
        try {
            static_cast<std::vector<std::string>*>(list)->emplace_back(name);
            return 0;
        } catch (const std::bad_alloc&) {
            return -1;
        }
    };
    if (!is_group()) return names;
    guarded([&] {
        checked(H5Literate(group_->getId(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names), "H5Literate");
    });
    return names;
}

const H5::H5Object& Hdf5Node::object() const {
    return group_ ? static_cast<const H5::H5Object&>(*group_) : *dataset_;
}

bool Hdf5Node::has_attribute(const std::string& name) const {
    return guarded([&] { return object().attrExists(name); });
}

std::vector<std::string> Hdf5Node::text_attribute(const std::string& name) const {
    if (!has_attribute(name)) return {};
    return guarded([&]() -> std::vector<std::string> {
        const auto attribute = object().openAttribute(name);
        if (kind_of(attribute) != Kind::text) return {};
        check_size(n_values(attribute), attribute.getDataType().getSize());
        return read_texts(attribute, n_values(attribute),
                          [&](void* buffer, const auto& type) { attribute.read(type, buffer); });
    });
}

std::vector<double> Hdf5Node::number_attribute(const std::string& name) const {
    if (!has_attribute(name)) return {};
    return guarded([&]() -> std::vector<double> {
        const auto attribute = object().openAttribute(name);
        if (attribute.getTypeClass() != H5T_INTEGER && attribute.getTypeClass() != H5T_FLOAT) return {};
        check_size(n_values(attribute), sizeof(double));
        std::vector<double> values(n_values(attribute));
        if (!values.empty()) attribute.read(native_type<double>(), values.data());
        return values;
    });
}

std::size_t Hdf5Node::length() const {
    if (shape_.size() != 1) fail_damaged("it is not a list of values");
    return shape_[0];
}

std::size_t Hdf5Node::length_within(std::size_t limit) const {
    if (length() > limit)
        fail(fmt::format("it has {} values, and may have {}. Export it again, with fewer.", length(), limit));
    return length();
}

std::vector<std::string> Hdf5Node::texts(std::size_t limit) const {
    return first_texts(length_within(limit));
}

std::vector<std::string> Hdf5Node::first_texts(std::size_t n) const {
    // A block at a time, so that a call that never ends is soon told from a long one.
    constexpr std::size_t block = std::size_t{1} << 16;
    if (kind_ != Kind::text) fail_damaged("it does not hold text");
    n = std::min(n, length());
    std::vector<std::string> all;
    all.reserve(n);
    while (all.size() < n) {
        const hsize_t first = all.size();
        const hsize_t size = std::min(block, n - all.size());
        const auto read_block = [&](void* buffer, const auto& type) {
            const auto space = dataset_->getSpace();
            space.selectHyperslab(H5S_SELECT_SET, &size, &first);
            dataset_->read(buffer, type, {1, &size}, space);
        };
        std::ranges::move(guarded([&] { return read_texts(*dataset_, size, read_block); }, {{first}, {size}}),
                          std::back_inserter(all));
    }
    return all;
}

template <class T>
std::vector<T> Hdf5Node::numbers(std::size_t limit) const {
    std::vector<T> values;
    read({{0, 0}, {length_within(limit), 1}}, values);
    return values;
}

template <class T>
void Hdf5Node::read(const Slab& slab, std::vector<T>& values) const {
    if (!is_numeric() || shape_.empty() || shape_.size() > 2)
        fail_damaged("it is no list or matrix of numbers");
    const std::array<hsize_t, 2> first{slab.first[0], slab.first[1]};
    const std::array<hsize_t, 2> size{slab.size[0], shape_.size() == 2 ? slab.size[1] : 1};
    values.resize(size[0] * size[1]);
    if (values.empty()) return;
    guarded(
        [&] {
            const auto space = dataset_->getSpace();
            space.selectHyperslab(H5S_SELECT_SET, size.data(), first.data());
            dataset_->read(values.data(), native_type<T>(), {static_cast<int>(shape_.size()), size.data()},
                           space);
        },
        slab);
}

void Hdf5Node::fail(std::string_view message) const {
    const std::string quoted = fmt::format("{:?}", name_);
    throw InputError(fmt::format("{}{}{}: {}", file_.string(), name_.empty() ? "" : ", ",
                                 quoted.substr(1, quoted.size() - 2), message));
}

void Hdf5Node::fail_damaged(std::string_view fault) const {
    fail(fmt::format("{}. The file is truncated or damaged; copy or export it again.", fault));
}

template std::vector<double> Hdf5Node::numbers(std::size_t) const;
template std::vector<std::int64_t> Hdf5Node::numbers(std::size_t) const;
template std::vector<std::uint64_t> Hdf5Node::numbers(std::size_t) const;
template void Hdf5Node::read(const Slab&, std::vector<float>&) const;
template void Hdf5Node::read(const Slab&, std::vector<double>&) const;
template void Hdf5Node::read(const Slab&, std::vector<std::int32_t>&) const;
template void Hdf5Node::read(const Slab&, std::vector<std::int64_t>&) const;

}  // namespace spide
