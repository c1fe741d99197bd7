#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace spide {

/// The files that make one input, as their names tell. Each path is empty where there is no such file.
struct InputFiles {
    enum class Layout : std::uint8_t {
        matrix_market,
        xenium,
        cosmx,
        merscope,
        other,  ///< A file that stands alone, or a folder with no counts.
    };

    Layout layout = Layout::other;
    std::filesystem::path given;  ///< The file or folder that the user named.
    std::string prefix = {};      ///< Before the usual name of each file, as GEO adds one.
    std::filesystem::path counts = {};
    std::filesystem::path features = {};
    std::filesystem::path barcodes = {};
    std::filesystem::path cells = {};
    std::filesystem::path fovs = {};
};

/// `path` is a folder, or a file of counts, whose companions then have its prefix. Throws InputError if a
/// folder holds the counts of several inputs.
[[nodiscard]] InputFiles find_input_files(const std::filesystem::path& path);

/// What tables call each input: its folder, the prefix of its files, or its file without the extension. Where
/// two would be alike, the folders above them are added: "mouse1/region_0". What all have alike is dropped,
/// so "P1/outs" and "P2/outs" are "P1" and "P2". Throws InputError for one given twice.
[[nodiscard]] std::vector<std::string> name_inputs(std::span<const InputFiles> inputs);

/// Absolute, and without `..` or a final slash.
[[nodiscard]] std::filesystem::path whole_path(const std::filesystem::path& path);

/// The name of a file without its extension and any `.gz`.
[[nodiscard]] std::string bare_name(const std::filesystem::path& file);

}  // namespace spide
