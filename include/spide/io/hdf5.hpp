#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace H5 {
class H5File;
}

namespace spide {

/// HDF5 refused an operation, or a checksum failed. The message names the object, not the file.
class Hdf5Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

enum class Hdf5Kind { text, integer, real };

/// Builds an HDF5 file in memory, because HDF5 recovers neither from a full disk nor from a kill.
/// The file has the format of HDF5 1.8, whose metadata carry checksums. Each dataset gets an attribute
/// `xxh3`, and each text attribute A an attribute `A_xxh3`: the 64-bit XXH3 hash of its bytes.
class Hdf5Writer {
public:
    Hdf5Writer();
    Hdf5Writer(const Hdf5Writer&) = delete;
    Hdf5Writer& operator=(const Hdf5Writer&) = delete;
    ~Hdf5Writer();

    /// Attributes belong to the root group.
    void attribute(const std::string& name, std::int64_t value);
    void attribute(const std::string& name, const std::string& text);
    /// The group remembers the order in which its members are made.
    void group(const std::string& path);
    /// A dataset of one dimension. T is std::string (stored as fixed-length UTF-8), float, double,
    /// std::int64_t, std::uint32_t or std::uint64_t.
    template <class T>
    void write(const std::string& path, const std::vector<T>& values);

    /// A dataset of unsigned bytes. They lie in the file as they are, in one piece.
    void write_bytes(const std::string& path, std::string_view bytes);

    /// Closes the file and returns its bytes.
    [[nodiscard]] std::string finish();

private:
    std::string bytes_;
    std::unique_ptr<H5::H5File> file_;
};

/// Reads an HDF5 file without locking it, and checks the hashes that Hdf5Writer left, where there are any.
class Hdf5Reader {
public:
    explicit Hdf5Reader(const std::filesystem::path& path);
    Hdf5Reader(const Hdf5Reader&) = delete;
    Hdf5Reader& operator=(const Hdf5Reader&) = delete;
    ~Hdf5Reader();

    [[nodiscard]] bool has_attribute(const std::string& name) const;
    [[nodiscard]] std::int64_t integer_attribute(const std::string& name) const;
    [[nodiscard]] std::string text_attribute(const std::string& name) const;
    /// The names in a group: in the order made if the file knows it, and otherwise sorted.
    [[nodiscard]] std::vector<std::string> members(const std::string& path) const;
    [[nodiscard]] Hdf5Kind kind(const std::string& path) const;
    /// All values of a dataset, for the types of Hdf5Writer::write.
    template <class T>
    [[nodiscard]] std::vector<T> read(const std::string& path) const;
    [[nodiscard]] std::vector<char> read_bytes(const std::string& path) const;

private:
    std::unique_ptr<H5::H5File> file_;
};

}  // namespace spide
