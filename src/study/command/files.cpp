#include "study/command/files.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <sstream>
#include <system_error>

#include "spide/io/excerpt.hpp"
#include "study/command/placeholders.hpp"

namespace spide::study {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
    std::error_code unknown;
    return fs::is_regular_file(path, unknown);
}

bool is_executable(const fs::path& path) {
    return is_file(path) && ::access(path.c_str(), X_OK) == 0;
}

bool is_path(std::string_view program) {
    return program.find('/') != std::string_view::npos;
}

std::optional<fs::path> search_path(const std::string& program) {
    const char* variable = std::getenv("PATH");
    std::istringstream folders(variable == nullptr ? "/usr/bin:/bin" : variable);
    for (std::string folder; std::getline(folders, folder, ':');) {
        if (const fs::path path = fs::path(folder) / program; is_executable(path)) return fs::absolute(path);
    }
    return std::nullopt;
}

bool is_script(const fs::path& program) {
    std::ifstream file(program, std::ios::binary);
    return file.get() == '#' && file.get() == '!';
}

/// Whether a word that names no file was surely meant to. An absolute path may lie within a container.
bool looks_like_script(const std::string& word) {
    constexpr std::array<std::string_view, 6> extensions{".R", ".r", ".py", ".jl", ".pl", ".sh"};
    const fs::path path(word);
    return path.is_relative() && word.find_first_of(" ={\n") == std::string::npos &&
           std::ranges::count(extensions, path.extension().native()) > 0;
}

[[noreturn]] void refuse_missing(std::string_view name, const fs::path& folder) {
    throw InputError(fmt::format("there is no file {}. Give its path from the scenario's folder, {}.",
                                 excerpt(name), folder.string()));
}

std::string hash_of(const fs::path& path) {
    const std::unique_ptr<XXH3_state_t, XXH_errorcode (*)(XXH3_state_t*)> state(XXH3_createState(),
                                                                                XXH3_freeState);
    if (!state) throw std::bad_alloc();
    XXH3_64bits_reset(state.get());
    std::ifstream file(path, std::ios::binary);
    for (std::string block(std::size_t{1} << 18, '\0'); file;) {
        file.read(block.data(), std::ssize(block));
        XXH3_64bits_update(state.get(), block.data(), static_cast<std::size_t>(file.gcount()));
    }
    if (!file.eof() || file.bad()) {
        throw InputError(fmt::format("cannot read {} ({}). Check the file and its permissions.",
                                     path.string(), std::generic_category().message(errno)));
    }
    return fmt::format("{:016x}", XXH3_64bits_digest(state.get()));
}

/// A word names a file by itself, or by what follows its first =.
std::array<std::string, 2> readings_of(const std::string& word) {
    return {word, word.substr(word.find('=') + 1)};
}

std::optional<std::string> file_named_by(const std::string& word, const fs::path& folder) {
    for (const std::string& name : readings_of(word)) {
        if (is_file(folder / name)) return name;
    }
    if (looks_like_script(word)) refuse_missing(word, folder);
    return std::nullopt;
}

/// The file that a key of Command::hashes stands for.
fs::path locate(const std::string& name, const Command& command, const fs::path& folder) {
    return name == command.words.front() ? find_program(command, folder) : folder / name;
}

}  // namespace

fs::path find_program(const Command& command, const fs::path& folder) {
    const std::string& program = command.words.front();
    if (is_path(program)) {
        if (is_executable(folder / program)) return folder / program;
        if (!is_file(folder / program)) refuse_missing(program, folder);
        throw InputError(fmt::format(
            "{} may not be executed. Use chmod +x, or put its interpreter before it.", excerpt(program)));
    }
    if (auto found = search_path(program)) return *std::move(found);
    std::string remedy = "Install it, load its module, or give its path.";
    if (is_file(folder / program))
        remedy = fmt::format("For the file beside the scenario, write {}.", excerpt("./" + program));
    if (program.find(' ') != std::string::npos) remedy = "Give each word as an item of its own.";
    throw InputError(fmt::format("the program {} is not on PATH. {}", excerpt(program), remedy));
}

FileHashes hash_files(const Command& command, const fs::path& folder) {
    std::vector<std::string> names;
    for (const std::string& word : std::span(command.words).subspan(1)) {
        if (auto name = file_named_by(word, folder)) names.push_back(*std::move(name));
    }
    const std::string& program = command.words.front();
    const auto found = is_path(program) ? std::nullopt : search_path(program);
    if (is_path(program) || (found && (names.empty() || is_script(*found)))) names.push_back(program);
    for (const std::string& name : command.files) {
        if (name != program && !is_file(folder / name)) refuse_missing(name, folder);
        names.push_back(name);
    }

    FileHashes hashes;
    for (const std::string& name : names) hashes[name] = hash_of(locate(name, command, folder));
    return hashes;
}

FileHashes hash_option_files(const Command& command, const Settings& settings, const fs::path& folder,
                             FileHashes& known) {
    FileHashes hashes;
    const std::vector<std::string> words = arguments_of(command, {}, settings);
    for (std::size_t i = 1; i < words.size(); ++i) {
        if (words[i] == command.words[i]) continue;
        if (const auto name = folder.empty() ? std::nullopt : file_named_by(words[i], folder)) {
            if (!known.contains(*name)) known[*name] = hash_of(folder / *name);
        }
        for (const std::string& name : readings_of(words[i])) {
            if (const auto found = known.find(name); found != known.end()) hashes.insert(*found);
        }
    }
    return hashes;
}

FileWatch::FileWatch(const Command& command, FileHashes option_files, const fs::path& folder) {
    option_files.insert(command.hashes.begin(), command.hashes.end());
    for (const auto& [name, hash] : option_files) {
        const fs::path path = locate(name, command, folder);
        files_.push_back({name, path, stamp_of(path)});
        if (hash_of(path) == hash) continue;
        throw std::runtime_error(fmt::format(
            "{} is no longer as it was when the run began. Run the study again to use it as it is now.",
            excerpt(name)));
    }
}

void FileWatch::check_untouched() const {
    for (const Watched& file : files_) {
        if (stamp_of(file.path) == file.stamp) continue;
        throw std::runtime_error(
            fmt::format("{} was changed while the command ran. Run the study again; if the command itself "
                        "writes this file, take it out of the arguments.",
                        excerpt(file.name)));
    }
}

FileWatch::Stamp FileWatch::stamp_of(const fs::path& path) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) return {};
    return {status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

}  // namespace spide::study
