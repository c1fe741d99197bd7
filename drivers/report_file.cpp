#include "report_file.hpp"

#include <fmt/format.h>

#include "outputs.hpp"
#include "spide/error.hpp"
#include "spide/report/study_page.hpp"
#include "version.hpp"

namespace spide::cli {

namespace fs = std::filesystem;

fs::path report_beside(fs::path store) {
    return store.replace_extension(".html");
}

void write_report(StoreContents contents, const fs::path& store, const fs::path& path, bool force) {
    std::error_code missing;
    if (fs::equivalent(store, path, missing)) {
        throw InputError(fmt::format("{} is the store itself. Choose another --out.", path.string()));
    }
    if (!path.has_filename() || (fs::exists(path, missing) && !fs::is_regular_file(path, missing))) {
        throw InputError(
            fmt::format("{} is not a file. Give --out a name such as report.html.", path.string()));
    }
    refuse_to_overwrite({path}, force || report::is_page(path));
    create_output_folder(fs::absolute(path).parent_path());
    report::write_page(
        report::study_page(std::move(contents), store.string(), fmt::format("{} ({})", version, commit)),
        path);
}

}  // namespace spide::cli
