#include "store/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>

namespace spide {
namespace {

constexpr std::string_view signature = "spide journal ";
constexpr std::string_view header = "spide journal 2\n";
constexpr std::string_view header_of_format_1 = "spide journal 1\n";

}  // namespace

Journal::Journal(std::filesystem::path path) : path_(std::move(path)) {}

void Journal::write() {
    if (!file_) {
        file_.emplace(path_, O_WRONLY | O_CREAT | O_EXCL);
        file_->write(header);
        sync_folder_of(path_);
    }
    file_->write(unwritten_.bytes());
    unwritten_ = {};
}

void Journal::sync() {
    if (file_) file_->sync();
}

void Journal::drop() {
    file_.reset();
    unwritten_ = {};
    std::filesystem::remove(path_);
}

void replay_journal(std::string_view bytes, const std::filesystem::path& path, StoreContents& contents) {
    const auto start = bytes.substr(0, header.size());
    // A kill may leave half a header, and a loss of power zeros in its place.
    if (header.starts_with(start) || header_of_format_1.starts_with(start) || start.starts_with('\0'))
        return apply_entries(bytes, contents);
    if (start.starts_with(signature))
        throw InputError(fmt::format("{} is from a newer format. Use a newer spide.", path.string()));
    throw DamagedFile(
        fmt::format("{} is not a spide journal, or is damaged. Move it away to go on without it, or recover "
                    "its results with spide merge --salvage.",
                    path.string()));
}

}  // namespace spide
