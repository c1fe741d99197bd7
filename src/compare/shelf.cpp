#include "compare/shelf.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

namespace spide::compare {
namespace {

[[noreturn]] void fail_on_shelf() {
    throw std::system_error(errno, std::generic_category(), "cannot use a temporary file; check TMPDIR");
}

/// `transfer` is pread or pwrite.
template <class Transfer, class Byte>
void transfer_all(Transfer transfer, std::FILE* file, Byte* bytes, std::size_t n_bytes,
                  std::uint64_t offset) {
    for (std::size_t n_done = 0; n_done < n_bytes;) {
        const ssize_t n =
            transfer(fileno(file), bytes + n_done, n_bytes - n_done, static_cast<off_t>(offset + n_done));
        if (n <= 0) fail_on_shelf();
        n_done += static_cast<std::size_t>(n);
    }
}

}  // namespace

Shelf::Shelf() : file_(nullptr, std::fclose) {
    std::string name = std::filesystem::temp_directory_path() / "spide-shelf-XXXXXX";
    file_.reset(::fdopen(::mkstemp(name.data()), "r+b"));
    if (!file_ || ::unlink(name.c_str()) != 0) fail_on_shelf();
}

std::uint64_t Shelf::write(const void* bytes, std::size_t n_bytes) {
    const std::uint64_t offset = end_.fetch_add(n_bytes);
    transfer_all(::pwrite, file_.get(), static_cast<const char*>(bytes), n_bytes, offset);
    return offset;
}

void Shelf::read(std::uint64_t offset, void* bytes, std::size_t n_bytes) const {
    transfer_all(::pread, file_.get(), static_cast<char*>(bytes), n_bytes, offset);
}

}  // namespace spide::compare
