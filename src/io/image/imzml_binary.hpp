#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/image/imzml_header.hpp"

namespace spide {

/// The binary half of an imzML data set. Every fault is an InputError that names it. Threads may share it.
class IbdFile {
public:
    /// Profile spectra of the finest instruments have a few million points.
    static constexpr std::uint64_t max_array_values = std::uint64_t{1} << 26;

    explicit IbdFile(std::filesystem::path path);

    /// The UUID and the place of every array.
    void check_layout(const ImzmlHeader& header) const;
    /// One of the checksums must match, if there are any. This reads the whole file.
    void check_content(std::span<const Checksum> checksums) const;

    /// One of the checked arrays, of the spectrum with that index, as floats or doubles.
    template <class Number>
    void read(const ExternalArray& array, std::size_t spectrum, std::vector<Number>& values) const;

    /// Throws InputError("PATH, spectrum N: message").
    [[noreturn]] void fail(std::size_t spectrum, std::string_view message) const;

private:
    [[noreturn]] void fail(std::string_view message) const;
    void read_bytes(std::uint64_t offset, std::uint64_t n_bytes, void* to) const;
    [[nodiscard]] std::string digest_by(const char* algorithm) const;
    void check(const ExternalArray& array, std::size_t spectrum) const;

    std::filesystem::path path_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
    std::uint64_t size_ = 0;
};

}  // namespace spide
