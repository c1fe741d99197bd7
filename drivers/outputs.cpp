#include "outputs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>

#include "spide/error.hpp"

namespace spide::cli {

void check_outputs(const OutputPlan& plan) {
    std::vector<std::filesystem::path> files;
    for (const std::string& name : plan.names) {
        const auto& file = files.emplace_back(plan.folder / name);
        std::error_code missing;
        for (const auto& input : plan.inputs) {
            if (std::filesystem::equivalent(file, input, missing)) {
                throw InputError(fmt::format("writing {} would replace the input {}. Choose another --out.",
                                             file.string(), input.string()));
            }
        }
        const auto status = std::filesystem::symlink_status(file, missing);
        if (is_directory(status) || is_other(status))
            throw InputError(fmt::format("{} is not a file. Choose another --out.", file.string()));
    }
    for (const auto& file : files) {
        std::error_code unreadable;
        if (!plan.force && std::filesystem::exists(std::filesystem::symlink_status(file, unreadable))) {
            throw InputError(fmt::format(
                "{} exists already. Choose another --out, or add --force to replace it.", file.string()));
        }
    }
}

void create_output_folder(const std::filesystem::path& folder) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (!error && access(folder.c_str(), W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
    if (error) {
        throw InputError(fmt::format("cannot write to the folder \"{}\" ({}). Choose another --out.",
                                     folder.string(), error.message()));
    }
}

}  // namespace spide::cli
