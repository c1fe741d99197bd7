#include "io/image/imzml_binary.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <type_traits>

#include "io/image/imzml_digest.hpp"
#include "spide/error.hpp"

namespace spide {
namespace {

static_assert(std::endian::native == std::endian::little, "imzML is little-endian, and is not swapped");

constexpr std::string_view copy_again = "Copy or export both files again.";
/// No deflate stream expands more than this many times.
constexpr std::uint64_t max_inflation = 1032;

std::uint64_t plain_bytes(const ExternalArray& array) {
    return array.n_values * size_of(array.type);
}

template <class Stored, class Number>
void convert(const char* bytes, std::vector<Number>& values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
        Stored number{};
        std::memcpy(&number, bytes + i * sizeof(Stored), sizeof(Stored));
        values[i] = static_cast<Number>(number);
    }
}

template <class Number>
void decode(const char* bytes, NumberType type, std::vector<Number>& values) {
    constexpr std::array converters{convert<float, Number>,        convert<double, Number>,
                                    convert<std::int8_t, Number>,  convert<std::int16_t, Number>,
                                    convert<std::int32_t, Number>, convert<std::int64_t, Number>};
    converters.at(static_cast<std::size_t>(type))(bytes, values);
}

/// Microsoft's libraries store the first three fields of a UUID with their lowest byte first.
std::string in_other_byte_order(std::string uuid) {
    for (const auto& [first, end] : {std::pair{0, 4}, {4, 6}, {6, 8}})
        std::reverse(uuid.begin() + first, uuid.begin() + end);
    return uuid;
}

}  // namespace

IbdFile::IbdFile(std::filesystem::path path) : path_(std::move(path)), file_(nullptr, std::fclose) {
    std::error_code error;
    size_ = std::filesystem::file_size(path_, error);
    if (!error) file_.reset(std::fopen(path_.c_str(), "rbe"));
    if (!file_) {
        fail(
            fmt::format("cannot open it ({}). It holds the spectra, and must lie beside the .imzML file "
                        "under the same name.",
                        error ? error.message() : std::generic_category().message(errno)));
    }
}

void IbdFile::check_layout(const ImzmlHeader& header) const {
    if (size_ < uuid_bytes)
        fail(fmt::format("it has only {} bytes, so it is truncated. {}", size_, copy_again));
    std::string uuid(uuid_bytes, '\0');
    read_bytes(0, uuid_bytes, uuid.data());
    if (to_hexadecimal(uuid) != header.uuid && to_hexadecimal(in_other_byte_order(uuid)) != header.uuid) {
        fail(fmt::format(
            "its UUID is {}, but the .imzML file names {:.40}, so they do not belong together. {}",
            to_hexadecimal(uuid), header.uuid, copy_again));
    }
    for (std::size_t i = 0; i < header.spectra.size(); ++i) {
        check(header.spectra[i].mz, i);
        check(header.spectra[i].intensities, i);
    }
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

void IbdFile::check_content(std::span<const Checksum> checksums) const {
    // One that matches is proof. A file from Cardinal 2.10 has the right SHA-1 beside a stale MD5.
    std::string digits;
    for (const Checksum& checksum : checksums) {
        digits = digest_by(checksum.algorithm);
        if (digits == checksum.digits) return;
    }
    if (checksums.empty()) return;
    fail(fmt::format("its {} checksum is {}, but the .imzML file gives {:.64}, so it has changed. {}",
                     checksums.back().algorithm, digits, checksums.back().digits, copy_again));
}

std::string IbdFile::digest_by(const char* algorithm) const {
    constexpr std::uint64_t chunk_bytes = 1 << 18;
    Digest digest(algorithm);
    std::string chunk;
    for (std::uint64_t offset = 0; offset < size_; offset += chunk_bytes) {
        chunk.resize(std::min(chunk_bytes, size_ - offset));
        read_bytes(offset, chunk.size(), chunk.data());
        digest.add(chunk);
    }
    return to_hexadecimal(digest.finish());
}

template <class Number>
void IbdFile::read(const ExternalArray& array, std::size_t spectrum, std::vector<Number>& values) const {
    values.resize(array.n_values);
    if (values.empty()) return;
    constexpr NumberType own = std::is_same_v<Number, float> ? NumberType::float32 : NumberType::float64;
    if (array.type == own && !array.zlib) return read_bytes(array.offset, array.n_bytes, values.data());

    std::string data(array.n_bytes, '\0');
    read_bytes(array.offset, array.n_bytes, data.data());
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
    decode(data.data(), array.type, values);
}

template void IbdFile::read(const ExternalArray&, std::size_t, std::vector<float>&) const;
template void IbdFile::read(const ExternalArray&, std::size_t, std::vector<double>&) const;

void IbdFile::read_bytes(std::uint64_t offset, std::uint64_t n_bytes, void* to) const {
    for (std::uint64_t n_done = 0; n_done < n_bytes;) {
        const ssize_t n_read = ::pread(fileno(file_.get()), static_cast<char*>(to) + n_done, n_bytes - n_done,
                                       static_cast<off_t>(offset + n_done));
        if (n_read <= 0) {
            fail(
                fmt::format("cannot read it at byte {}. Check that nothing is writing it.", offset + n_done));
        }
        n_done += static_cast<std::uint64_t>(n_read);
    }
}

void IbdFile::fail(std::string_view message) const {
    throw InputError(fmt::format("{}: {}", path_.string(), message));
}

void IbdFile::fail(std::size_t spectrum, std::string_view message) const {
    throw InputError(fmt::format("{}, spectrum {}: {}", path_.string(), spectrum + 1, message));
}

}  // namespace spide
