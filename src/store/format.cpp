#include "store/format.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "store/columns.hpp"
#include "store/entries.hpp"
#include "store/file.hpp"
#include "store/format_1.hpp"

namespace spide {
namespace {

constexpr std::int64_t format_version = 2;

LogEntries entries_of(const StoreContents& contents) {
    LogEntries entries;
    const auto add_scenarios = [&] {
        for (const HeldScenario& scenario : contents.scenarios)
            entries.add(scenario, &scenario == &contents.scenario());
    };
    add_scenarios();
    for (const auto& [job, record] : contents.records) entries.add(record);
    for (const auto& [job, count] : contents.interruptions) entries.set_interruptions(job, count);
    for (const StudyRun& run : contents.runs) entries.add(run);
    // A lost record can be computed again, but not a lost scenario.
    add_scenarios();
    return entries;
}

StoreContents read_log(const Hdf5Reader& file) {
    const std::vector<char> log = file.read_bytes("/log");
    StoreContents contents;
    apply_entries({log.data(), log.size()}, contents);
    if (contents.scenarios.empty()) throw Hdf5Error("/log: it has no scenario");
    return contents;
}

}  // namespace

std::string store_image(const StoreContents& contents) {
    Hdf5Writer file;
    file.attribute("format", "spide store");
    file.attribute("format_version", format_version);
    file.write_bytes("/log", entries_of(contents).bytes());
    write_columns(file, contents);
    return file.finish();
}

StoreContents read_store_file(const std::filesystem::path& path) {
    const auto refusal = [&](std::string_view why, std::string_view remedy) {
        return fmt::format("{} {}, and was left as it is. {}", path.string(), why, remedy);
    };
    try {
        const Hdf5Reader file(path);
        if (!file.has_attribute("format") || file.text_attribute("format") != "spide store")
            throw InputError(refusal("is an HDF5 file but no spide store", "Name another file."));
        const auto version = file.integer_attribute("format_version");
        if (version > format_version) {
            throw InputError(
                refusal(fmt::format("has the newer format {} (this spide reads {})", version, format_version),
                        "Use a newer spide."));
        }
        StoreContents contents = version == 1 ? read_format_1(file, Damage::refuse) : read_log(file);
        try {
            contents.tables = read_tables(file);
        } catch (const Hdf5Error&) {
            contents.tables_damaged = true;
        }
        // A journal must not be started beside a file of another format.
        contents.tables_current = !contents.tables_damaged && version == format_version;
        return contents;
    } catch (const Hdf5Error& error) {
        throw DamagedFile(
            refusal(fmt::format("is damaged or is no spide store ({})", error.what()),
                    fmt::format("Name another file, or recover its intact results with: spide merge {} "
                                "--salvage --out NEW.h5",
                                path.string())));
    }
}

StoreContents salvage_store_file(const std::filesystem::path& path) {
    // Entries are found without HDF5, which may not even open the file.
    StoreContents contents;
    apply_entries(File(path, O_RDONLY).read_to_end(), contents);
    if (!contents.scenarios.empty() || !contents.records.empty()) return contents;
    try {
        return read_format_1(Hdf5Reader(path), Damage::pass_over);
    } catch (const Hdf5Error&) {
        return {};
    }
}

}  // namespace spide
