#include "spide/io/output_file.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "spide/io/file_access.hpp"

namespace spide {

TemporaryName::TemporaryName(std::filesystem::path final_path)
    : final_path_(std::move(final_path)), path_(fmt::format("{}.{}.tmp", final_path_.string(), getpid())) {}

TemporaryName::~TemporaryName() {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
}

void TemporaryName::commit() const {
    if (const auto access = access_of(final_path_)) set_access(path_, *access);
    std::filesystem::rename(path_, final_path_);
}

OutputFile::OutputFile(std::filesystem::path path) : name_(std::move(path)) {
    // Level 1 packs count matrices nearly as well as the default, several times faster; T writes plain.
    file_.reset(gzopen(name_.path().c_str(), name_.final_path().extension() == ".gz" ? "wbe1" : "wbeT"));
    if (!file_) fail();
}

void OutputFile::write(std::string_view bytes) {
    if (gzfwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail();
}

void OutputFile::close() {
    if (gzclose(file_.release()) != Z_OK) fail();
    name_.commit();
}

void OutputFile::fail() const {
    throw std::system_error(errno, std::generic_category(), "cannot write " + name_.final_path().string());
}

}  // namespace spide
