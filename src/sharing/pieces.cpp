#include "sharing/pieces.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include "spide/analysis/calibration.hpp"
#include "spide/io/output_file.hpp"
#include "store/file.hpp"

namespace spide::sharing {
namespace {

std::string checksum_of(std::string_view bytes) {
    return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

}  // namespace

Piece Piece::of(JobId id) {
    const std::uint64_t kind = id.value >> 32U;
    return {kind > 1 ? std::optional{static_cast<NullKind>(kind - 2)} : std::nullopt,
            static_cast<std::uint32_t>(id.value)};
}

JobId Piece::id() const {
    return {(null ? static_cast<std::uint64_t>(*null) + 2 : 1) << 32U | number};
}

std::string Piece::file_name() const {
    return fmt::format("{}-{}", null ? name_of(*null) : "index", number);
}

void save_piece(const std::filesystem::path& folder, Piece piece, std::string_view bytes) {
    OutputFile file(folder / piece.file_name());
    file.write(bytes);
    file.write(checksum_of(bytes));
    file.close();
}

std::optional<std::string> load_piece(const std::filesystem::path& folder, Piece piece) {
    const std::size_t size = checksum_of({}).size();
    std::optional<std::string> bytes = read_if_exists(folder / piece.file_name());
    if (!bytes || bytes->size() < size) return std::nullopt;
    const std::string checksum = bytes->substr(bytes->size() - size);
    bytes->resize(bytes->size() - size);
    if (checksum != checksum_of(*bytes)) return std::nullopt;
    return bytes;
}

}  // namespace spide::sharing
