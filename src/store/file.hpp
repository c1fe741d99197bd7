#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace spide {

/// An open file descriptor. Each failure is a std::system_error that names the file.
class File {
public:
    /// `flags` are those of open(2).
    File(std::filesystem::path path, int flags);
    /// Takes over an open descriptor; `name` is for messages.
    File(int descriptor, std::filesystem::path name);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    [[nodiscard]] int descriptor() const { return descriptor_; }
    [[nodiscard]] std::string read_to_end();
    void write(std::string_view bytes);
    void rewind();
    void sync();
    /// A network file system may report a failed write only here.
    void close();

private:
    [[noreturn]] void fail(std::string_view verb) const;

    std::filesystem::path path_;
    int descriptor_;
};

/// The whole file, or nothing if there is none.
[[nodiscard]] std::optional<std::string> read_if_exists(const std::filesystem::path& path);

/// Makes the creation, renaming or removal of `path` survive a loss of power.
void sync_folder_of(const std::filesystem::path& path);

}  // namespace spide
