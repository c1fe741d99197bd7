#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "io/image/imzml_header.hpp"

namespace spide {

/// The binary half of an imzML data set. Every fault is an InputError that names it.
class IbdFile {
public:
    /// Profile spectra of the finest instruments have a few million points.
    static constexpr std::uint64_t max_array_values = std::uint64_t{1} << 26;

    /// Checks the UUID, the place of every array, and the checksums.
    IbdFile(std::filesystem::path path, const ImzmlHeader& header);

    /// One of the header's arrays, of the spectrum with that index.
    [[nodiscard]] std::vector<double> read(const ExternalArray& array, std::size_t spectrum);

    /// Throws InputError("PATH, spectrum N: message").
    [[noreturn]] void fail(std::size_t spectrum, std::string_view message) const;

private:
    [[noreturn]] void fail(std::string_view message) const;
    [[nodiscard]] std::string bytes(std::uint64_t offset, std::uint64_t n_bytes);
    void check(const ExternalArray& array, std::size_t spectrum) const;
    void check(const Checksum& checksum);

    std::filesystem::path path_;
    std::ifstream file_;
    std::uint64_t size_ = 0;
};

}  // namespace spide
