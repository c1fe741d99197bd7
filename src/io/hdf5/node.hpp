#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace H5 {
class DataSet;
class Group;
class H5Object;
}  // namespace H5

namespace spide {

class DamageGuard;

/// A box within a dataset. Of one dimension, only the first of each pair counts.
struct Slab {
    std::array<std::size_t, 2> first{};
    std::array<std::size_t, 2> size{};
};

/// A group or a dataset in an HDF5 file of unknown origin. It reads nothing outside that file, and opens no
/// dataset that claims more than the file could hold. Every fault is an InputError that names the object,
/// but for those that DamageGuard catches.
class Hdf5Node {
public:
    enum class Kind : std::uint8_t { group, text, boolean, signed_integer, unsigned_integer, real, other };

    [[nodiscard]] static bool is_hdf5(const std::filesystem::path& path);
    /// The root group.
    explicit Hdf5Node(const std::filesystem::path& path);

    [[nodiscard]] const std::filesystem::path& file() const { return file_; }
    /// Such as "obs/cell_type".
    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] Kind kind() const { return kind_; }
    [[nodiscard]] bool is_group() const { return kind_ == Kind::group; }
    [[nodiscard]] bool is_numeric() const {
        return !is_group() && kind_ != Kind::text && kind_ != Kind::other;
    }

    /// A member, or a member's member. A dataset has none.
    [[nodiscard]] std::optional<Hdf5Node> find(std::string_view path) const;
    /// The same, and a fault if there is none.
    [[nodiscard]] Hdf5Node at(std::string_view path) const;
    /// Sorted.
    [[nodiscard]] std::vector<std::string> members() const;

    [[nodiscard]] bool has_attribute(const std::string& name) const;
    /// Empty unless the attribute exists and has that type.
    [[nodiscard]] std::vector<std::string> text_attribute(const std::string& name) const;
    [[nodiscard]] std::vector<double> number_attribute(const std::string& name) const;

    /// Empty for a group.
    [[nodiscard]] const std::vector<std::size_t>& shape() const { return shape_; }
    /// Empty unless the dataset is stored in chunks.
    [[nodiscard]] const std::vector<std::size_t>& chunk() const { return chunk_; }
    [[nodiscard]] std::size_t value_bytes() const { return value_bytes_; }
    /// The length of a dataset, which must have one dimension.
    [[nodiscard]] std::size_t length() const;

    /// All values of a dataset of one dimension, of which there may be `limit`.
    [[nodiscard]] std::vector<std::string> texts(std::size_t limit) const;
    /// The same, of the first `n` alone.
    [[nodiscard]] std::vector<std::string> first_texts(std::size_t n) const;
    /// T is double, std::int64_t or std::uint64_t.
    template <class T>
    [[nodiscard]] std::vector<T> numbers(std::size_t limit) const;
    /// Row after row. T may also be float or std::int32_t. HDF5 clips what T cannot hold.
    template <class T>
    void read(const Slab& slab, std::vector<T>& values) const;

    /// Throws InputError("FILE, NAME: message").
    [[noreturn]] void fail(std::string_view message) const;
    /// The same, for a file that breaks its format's rules.
    [[noreturn]] void fail_damaged(std::string_view fault) const;

private:
    Hdf5Node() = default;
    template <class Body>
    auto guarded(const Body& body, const Slab& slab = {}) const;
    [[nodiscard]] double seconds_for(const Slab& slab) const;
    [[nodiscard]] std::optional<Hdf5Node> find_member(const std::string& member) const;
    void open_dataset(const H5::Group& parent, const std::string& member);
    void check_storage() const;
    void check_size(std::size_t n_values, std::size_t value_bytes) const;
    [[nodiscard]] std::size_t length_within(std::size_t limit) const;
    [[nodiscard]] const H5::H5Object& object() const;

    std::shared_ptr<const DamageGuard> guard_;
    std::filesystem::path file_;
    bool has_checksums_ = false;  ///< Whether the file's metadata carry checksums.
    std::uintmax_t file_bytes_ = 0;
    std::string name_;
    Kind kind_ = Kind::group;
    std::shared_ptr<H5::Group> group_;
    std::shared_ptr<H5::DataSet> dataset_;
    std::vector<std::size_t> shape_;
    std::vector<std::size_t> chunk_;
    std::size_t value_bytes_ = 0;
};

}  // namespace spide
