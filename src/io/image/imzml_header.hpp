#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "spide/data/image.hpp"
#include "spide/spectra/peaks.hpp"

namespace spide {

enum class NumberType { float32, float64, int8, int16, int32, int64 };

[[nodiscard]] std::uint64_t size_of(NumberType type);

enum class Polarity { undeclared, positive, negative };

/// Where an array lies in the .ibd. The numbers are as the header gives them: IbdFile checks them.
struct ExternalArray {
    std::uint64_t offset = 0;
    std::uint64_t n_values = 0;
    std::uint64_t n_bytes = 0;  ///< Its size in the file, after any compression.
    NumberType type = NumberType::float32;
    bool zlib = false;

    friend bool operator==(const ExternalArray&, const ExternalArray&) = default;
};

/// The two arrays have the same number of values.
struct SpectrumArrays {
    ExternalArray mz;
    ExternalArray intensities;
};

struct Checksum {
    const char* algorithm = nullptr;  ///< The name that Digest knows it by.
    std::string digits;
};

/// What an imzML file says of its .ibd. Hexadecimal digits are in lower case.
struct ImzmlHeader {
    std::string uuid;
    std::vector<Checksum> checksums;
    std::vector<Pixel> pixels;  ///< Distinct, and at least one.
    std::vector<SpectrumArrays> spectra;
    Polarity polarity = Polarity::undeclared;
    SpectrumType type = SpectrumType::declared;
};

/// Throws InputError, also for spectra of both polarities or both types.
[[nodiscard]] ImzmlHeader read_imzml_header(const std::filesystem::path& path);

}  // namespace spide
