#include "store/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <system_error>
#include <utility>

namespace spide {

File::File(std::filesystem::path path, int flags)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0) fail((flags & O_CREAT) != 0 ? "create" : "open");
}

File::File(int descriptor, std::filesystem::path name) : path_(std::move(name)), descriptor_(descriptor) {}

File::~File() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

std::string File::read_to_end() {
    std::string bytes;
    std::array<char, 1 << 16> buffer;
    while (true) {
        const auto n = TEMP_FAILURE_RETRY(::read(descriptor_, buffer.data(), buffer.size()));
        if (n < 0) fail("read");
        if (n == 0) return bytes;
        bytes.append(buffer.data(), static_cast<std::size_t>(n));
    }
}

void File::write(std::string_view bytes) {
    while (!bytes.empty()) {
        const auto n = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
        if (n < 0) fail("write");
        bytes.remove_prefix(static_cast<std::size_t>(n));
    }
}

void File::rewind() {
    if (::lseek(descriptor_, 0, SEEK_SET) < 0) fail("rewind");
}

void File::sync() {
    // EINVAL: this file system has no way to sync such a file, as some have none for folders.
    if (::fsync(descriptor_) < 0 && errno != EINVAL) fail("write");
}

void File::close() {
    if (::close(std::exchange(descriptor_, -1)) < 0) fail("write");
}

void File::fail(std::string_view verb) const {
    const int error = errno;
    throw std::system_error(error, std::generic_category(),
                            fmt::format("cannot {} {}", verb, path_.string()));
}

std::optional<std::string> read_if_exists(const std::filesystem::path& path) {
    try {
        return File(path, O_RDONLY).read_to_end();
    } catch (const std::system_error& error) {
        // ESTALE: another host has just removed it.
        if (error.code().value() == ENOENT || error.code().value() == ESTALE) return std::nullopt;
        throw;
    }
}

void sync_folder_of(const std::filesystem::path& path) {
    File(std::filesystem::absolute(path).parent_path(), O_RDONLY | O_DIRECTORY).sync();
}

}  // namespace spide
