#pragma once

#include <filesystem>
#include <string_view>

#include "spide/io/gzip_handle.hpp"

namespace spide {

/// The name under which a file is written until it is complete.
class TemporaryName {
public:
    explicit TemporaryName(std::filesystem::path final_path);
    TemporaryName(const TemporaryName&) = delete;
    TemporaryName& operator=(const TemporaryName&) = delete;
    /// Removes the file unless it was committed.
    ~TemporaryName();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] const std::filesystem::path& final_path() const { return final_path_; }
    /// Gives the file its final name, replacing any file there and keeping that one's permissions.
    void commit() const;

private:
    std::filesystem::path final_path_;
    std::filesystem::path path_;
};

/// Writes a file under a temporary name, gzipped if its name ends in `.gz`. Only close() gives it its
/// name, replacing any file there, so nobody sees half a file. Failures are std::system_error.
class OutputFile {
public:
    explicit OutputFile(std::filesystem::path path);

    void write(std::string_view bytes);
    void close();

private:
    [[noreturn]] void fail() const;

    TemporaryName name_;
    detail::GzipHandle file_;
};

}  // namespace spide
