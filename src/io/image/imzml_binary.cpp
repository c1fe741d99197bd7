#include "io/image/imzml_binary.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "io/image/imzml_digest.hpp"
#include "spide/error.hpp"

namespace spide {
namespace {

static_assert(std::endian::native == std::endian::little, "imzML is little-endian, and is not swapped");

constexpr std::string_view copy_again = "Copy or export both files again.";
/// No deflate stream expands more than this many times.
constexpr std::uint64_t max_inflation = 1032;

std::uint64_t plain_bytes(const ExternalArray& array) {
    return array.n_values * (array.type == NumberType::float32 || array.type == NumberType::int32 ? 4 : 8);
}

template <class Number>
std::vector<double> decode(std::string_view bytes) {
    std::vector<double> values(bytes.size() / sizeof(Number));
    for (std::size_t i = 0; i < values.size(); ++i) {
        Number number{};
        std::memcpy(&number, &bytes[i * sizeof(Number)], sizeof(Number));
        values[i] = static_cast<double>(number);
    }
    return values;
}

}  // namespace

IbdFile::IbdFile(std::filesystem::path path, const ImzmlHeader& header) : path_(std::move(path)) {
    std::error_code error;
    size_ = std::filesystem::file_size(path_, error);
    if (error) {
        fail(
            fmt::format("cannot open it ({}). It holds the spectra, and must lie beside the .imzML file "
                        "under the same name.",
                        error.message()));
    }
    file_.open(path_, std::ios::binary);
    if (size_ < uuid_bytes)
        fail(fmt::format("it has only {} bytes, so it is truncated. {}", size_, copy_again));
    if (const auto uuid = to_hexadecimal(bytes(0, uuid_bytes)); uuid != header.uuid) {
        fail(fmt::format(
            "its UUID is {}, but the .imzML file names {:.40}, so they do not belong together. {}", uuid,
            header.uuid, copy_again));
    }
    for (std::size_t i = 0; i < header.spectra.size(); ++i) {
        check(header.spectra[i].mz, i);
        check(header.spectra[i].intensities, i);
    }
    for (const Checksum& checksum : header.checksums) check(checksum);
}

void IbdFile::check(const ExternalArray& array, std::size_t spectrum) const {
    if (array.n_values == 0) return;
    if (array.n_values > max_array_values) {
        fail(spectrum, fmt::format("it has {} values, and the limit is {}. Pick or bin its peaks first.",
                                   array.n_values, max_array_values));
    }
    if (array.offset < uuid_bytes) {
        fail(spectrum, fmt::format("the offset {} lies within the UUID. {}", array.offset, copy_again));
    }
    if (array.offset > size_ || array.n_bytes > size_ - array.offset) {
        fail(spectrum, fmt::format("an array ends at byte {}, but the file has {}, so it is truncated. {}",
                                   array.offset + array.n_bytes, size_, copy_again));
    }
    if (array.zlib ? array.n_bytes < plain_bytes(array) / max_inflation
                   : array.n_bytes != plain_bytes(array)) {
        fail(spectrum, fmt::format("the .imzML file gives {} bytes for {} values that take {}. {}",
                                   array.n_bytes, array.n_values, plain_bytes(array), copy_again));
    }
}

void IbdFile::check(const Checksum& checksum) {
    constexpr std::uint64_t chunk_bytes = 1 << 18;
    Digest digest(checksum.algorithm);
    for (std::uint64_t offset = 0; offset < size_; offset += chunk_bytes) {
        digest.add(bytes(offset, std::min(chunk_bytes, size_ - offset)));
    }
    if (const auto digits = to_hexadecimal(digest.finish()); digits != checksum.digits) {
        fail(fmt::format("its {} checksum is {}, but the .imzML file gives {:.64}, so it has changed. {}",
                         checksum.algorithm, digits, checksum.digits, copy_again));
    }
}

std::vector<double> IbdFile::read(const ExternalArray& array, std::size_t spectrum) {
    if (array.n_values == 0) return {};
    std::string data = bytes(array.offset, array.n_bytes);
    if (array.zlib) {
        std::string plain(plain_bytes(array), '\0');
        uLongf n_plain = plain.size();
        const int status = uncompress(reinterpret_cast<Bytef*>(plain.data()), &n_plain,
                                      reinterpret_cast<const Bytef*>(data.data()), data.size());
        if (status != Z_OK || n_plain != plain.size()) {
            fail(spectrum, fmt::format("the zlib data at byte {} do not unpack to {} values. {}",
                                       array.offset, array.n_values, copy_again));
        }
        data = std::move(plain);
    }
    if (array.type == NumberType::float32) return decode<float>(data);
    if (array.type == NumberType::float64) return decode<double>(data);
    return array.type == NumberType::int32 ? decode<std::int32_t>(data) : decode<std::int64_t>(data);
}

std::string IbdFile::bytes(std::uint64_t offset, std::uint64_t n_bytes) {
    std::string data(n_bytes, '\0');
    file_.seekg(static_cast<std::streamoff>(offset));
    if (!file_.read(data.data(), static_cast<std::streamsize>(n_bytes))) {
        fail(fmt::format("cannot read it at byte {}. Check its permissions, and that nothing is writing it.",
                         offset));
    }
    return data;
}

void IbdFile::fail(std::string_view message) const {
    throw InputError(fmt::format("{}: {}", path_.string(), message));
}

void IbdFile::fail(std::size_t spectrum, std::string_view message) const {
    throw InputError(fmt::format("{}, spectrum {}: {}", path_.string(), spectrum + 1, message));
}

}  // namespace spide
