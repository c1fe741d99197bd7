#include "io/counts/input_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "io/text/spelling.hpp"
#include "spide/error.hpp"

namespace spide {
namespace {

namespace fs = std::filesystem;
using FileLayout = InputFiles::Layout;

/// What stands before and after the usual name of a file: "GSM1_" and "_S2R1" in GSM1_cell_by_gene_S2R1.csv.
struct Affixes {
    std::string prefix;
    std::string suffix;

    friend auto operator<=>(const Affixes&, const Affixes&) = default;  // NOLINT(modernize-use-nullptr)
};

struct CountsName {
    FileLayout layout;
    std::string_view stem;
    std::string_view extension;
};

/// In the order in which they are looked for.
constexpr std::array<CountsName, 4> counts_names{{{FileLayout::xenium, "cell_feature_matrix", ".h5"},
                                                  {FileLayout::cosmx, "exprmat_file", ".csv"},
                                                  {FileLayout::merscope, "cell_by_gene", ".csv"},
                                                  {FileLayout::matrix_market, "matrix", ".mtx"}}};

std::optional<Affixes> affixes_of(const fs::path& file, const CountsName& usual) {
    const bool is_packed = file.extension() == ".gz" && usual.layout != FileLayout::xenium;
    const fs::path name = is_packed ? file.stem() : file.filename();
    const std::string stem = name.stem().string();
    const std::size_t at = lower_case(stem).rfind(usual.stem);
    if (lower_case(name.extension().string()) != usual.extension || at == std::string::npos ||
        stem.starts_with('.'))
        return std::nullopt;
    return Affixes{stem.substr(0, at), stem.substr(at + usual.stem.size())};
}

/// The entries of a folder. Letter case counts only between two names that differ in nothing else.
class FolderListing {
public:
    explicit FolderListing(const fs::path& folder) {
        std::error_code unreadable;
        for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, unreadable))
            entries_.insert(folder / entry.path().filename());
    }

    /// The first of the names that is there, plain or else gzipped; or empty.
    [[nodiscard]] fs::path find(const Affixes& affixes, std::initializer_list<fs::path> names) const {
        for (const fs::path& name : names) {
            for (const char* packed : {"", ".gz"}) {
                const std::string wanted = affixes.prefix + name.stem().string() + affixes.suffix +
                                           name.extension().string() + packed;
                for (const bool exact : {true, false}) {
                    const auto found = std::ranges::find_if(entries_, [&](const fs::path& entry) {
                        return exact ? entry.filename() == wanted
                                     : lower_case(entry.filename().string()) == lower_case(wanted);
                    });
                    if (found != entries_.end()) return *found;
                }
            }
        }
        return {};
    }

    /// Of a file that is there both plain and gzipped, the latter, which is the one that spide writes.
    [[nodiscard]] std::map<Affixes, fs::path> find_counts(const CountsName& usual) const {
        std::map<Affixes, fs::path> found;
        for (const fs::path& entry : entries_) {
            if (const auto affixes = affixes_of(entry, usual)) found[*affixes] = entry;
        }
        return found;
    }

private:
    std::set<fs::path> entries_;
};

/// In a folder of one matrix, the lists and the table may lack its prefix.
InputFiles with_companions(InputFiles files, const Affixes& affixes, const FolderListing& listing) {
    const bool is_lenient = files.layout == FileLayout::matrix_market && files.given != files.counts;
    const auto find = [&](std::initializer_list<fs::path> names) {
        const fs::path file = listing.find(affixes, names);
        return file.empty() && is_lenient ? listing.find({}, names) : file;
    };
    files.prefix = affixes.suffix.empty() ? affixes.prefix : bare_name(files.counts);
    if (files.layout == FileLayout::cosmx) {
        files.cells = find({"metadata_file.csv"});
        files.fovs = find({"fov_positions_file.csv"});
    } else if (files.layout == FileLayout::merscope) {
        files.cells = find({"cell_metadata.csv"});
    } else {
        files.cells = find({"cells.csv", "cells.tsv"});
    }
    if (files.layout == FileLayout::matrix_market) {
        files.features = find({"features.tsv", "genes.tsv", "genes.txt"});
        files.barcodes = find({"barcodes.tsv", "barcodes.txt"});
    }
    return files;
}

InputFiles files_in_folder(const fs::path& folder) {
    const FolderListing listing(folder);
    const auto matrices = listing.find_counts(counts_names.back());
    if (const auto plain = matrices.find({}); plain != matrices.end())
        return with_companions({FileLayout::matrix_market, folder, {}, plain->second}, {}, listing);
    for (const CountsName& usual : counts_names) {
        auto found = listing.find_counts(usual);
        if (found.size() == 1)
            return with_companions({usual.layout, folder, {}, found.begin()->second}, found.begin()->first,
                                   listing);
        if (found.empty()) continue;
        std::vector<std::string> names;
        names.reserve(found.size());
        for (const auto& [affixes, file] : found) names.push_back(file.filename().string());
        throw InputError(
            fmt::format("{}: it holds several files of counts: {}. Give those that you want in place of the "
                        "folder; each is then an input.",
                        folder.string(), listed(names, 6)));
    }
    if (const fs::path inner = listing.find({}, {"cell_feature_matrix"}); !inner.empty()) {
        InputFiles files = files_in_folder(inner);
        files.given = folder;
        files.cells = listing.find({}, {"cells.csv"});
        return files;
    }
    return {FileLayout::other, folder};
}

}  // namespace

std::string bare_name(const fs::path& file) {
    return (file.extension() == ".gz" ? file.stem() : file).stem().string();
}

fs::path whole_path(const fs::path& path) {
    return (fs::absolute(path) / "").lexically_normal().parent_path();
}

InputFiles find_input_files(const fs::path& path) {
    std::error_code unreadable;
    if (fs::is_directory(path, unreadable)) return files_in_folder(path);
    for (const CountsName& usual : counts_names) {
        if (const auto affixes = affixes_of(path, usual))
            return with_companions({usual.layout, path, {}, path}, *affixes,
                                   FolderListing(path.parent_path()));
    }
    return {FileLayout::other, path, {}, path};
}

std::vector<std::string> name_inputs(std::span<const InputFiles> inputs) {
    std::vector<std::string> names;
    std::vector<fs::path> above;
    std::set<fs::path> seen;
    for (const InputFiles& files : inputs) {
        if (!seen.insert(fs::weakly_canonical(files.counts)).second)
            throw InputError(
                fmt::format("{}: it is given twice. Give each input once.", files.given.string()));
        fs::path path = whole_path(files.given);
        std::string name = files.layout == FileLayout::other ? bare_name(path) : files.prefix;
        if (files.layout != FileLayout::other) name.erase(name.find_last_not_of("_-.") + 1);
        if (files.given != files.counts || name.empty()) {
            if (files.given == files.counts) path = path.parent_path();
            name = path.filename().string();
        }
        names.push_back(name);
        above.push_back(path.parent_path());
    }
    for (bool changed = true; std::exchange(changed, false);) {
        std::map<std::string, std::size_t> uses;
        for (const std::string& name : names) ++uses[likeness(plain_label(name))];
        for (std::size_t i = 0; i < names.size(); ++i) {
            if (uses[likeness(plain_label(names[i]))] == 1) continue;
            if (!above[i].has_filename())
                throw InputError(fmt::format("{}: another input has the same name. Rename one.",
                                             inputs[i].given.string()));
            names[i] = above[i].filename().string() + (uses.size() == 1 ? "" : '/' + names[i]);
            above[i] = above[i].parent_path();
            changed = true;
        }
    }
    return names;
}

}  // namespace spide
