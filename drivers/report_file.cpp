#include "report_file.hpp"

#include <fmt/format.h>

#include "output_set.hpp"
#include "spide/report/study_page.hpp"
#include "version.hpp"

namespace spide::cli {

namespace fs = std::filesystem;

fs::path report_beside(fs::path store) {
    return store.replace_extension(".html");
}

void write_report(StoreContents contents, const fs::path& store, const fs::path& path, bool force) {
    const std::string name = path.filename();
    OutputSet outputs({.folder = path.parent_path(),
                       .names = {name},
                       .inputs = {store},
                       .force = force || report::is_page(path),
                       .claim = name});
    outputs.write([&](const fs::path& aside) {
        const std::string build = fmt::format("{} ({})", version, commit);
        report::write_page(report::study_page(std::move(contents), store.string(), build), aside / name);
    });
}

}  // namespace spide::cli
