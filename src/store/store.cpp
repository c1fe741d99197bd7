#include "spide/store/store.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "numerics/stopwatch.hpp"
#include "spide/error.hpp"
#include "store/entries.hpp"
#include "store/file.hpp"
#include "store/format.hpp"
#include "store/journal.hpp"
#include "store/lease.hpp"

namespace spide {
namespace {

namespace fs = std::filesystem;

fs::path beside(fs::path store, std::string_view suffix) {
    return store += suffix;
}

/// The journal and the lease lie beside the file itself, by whichever link it is reached.
fs::path follow_links(fs::path path) {
    // status() throws on a loop of links, so this ends.
    if (fs::is_directory(fs::status(path)) || !path.has_filename()) {
        throw InputError(
            fmt::format("\"{}\" is a folder. A store is a file, such as results/study.h5.", path.string()));
    }
    if (fs::is_other(path)) throw InputError(fmt::format("{} is not a plain file.", path.string()));
    while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
    return path;
}

StoreContents read_files(const fs::path& path) {
    // The journal first: if a save comes between the two reads, the newer file has all that it held.
    const auto journal_path = beside(path, ".journal");
    const auto journal = read_if_exists(journal_path);
    StoreContents contents;
    if (fs::exists(path)) {
        // HDF5 would not say that the cause is a lack of permission.
        File(path, O_RDONLY).close();
        contents = read_store_file(path);
    }
    if (journal) replay_journal(*journal, journal_path, contents);
    contents.tables_current = contents.tables_current && !journal;
    return contents;
}

/// Whether the user named a place that cannot serve, as against the system failing.
bool is_wrong_path(const std::system_error& error) {
    constexpr std::array causes{EACCES, EPERM, EROFS, ENOENT, ENOTDIR, EISDIR, EEXIST, ELOOP, ENAMETOOLONG};
    return std::ranges::count(causes, error.code().value()) != 0;
}

template <class Open>
auto opening(const fs::path& path, const Open& open) {
    try {
        return open();
    } catch (const std::system_error& error) {
        if (!is_wrong_path(error)) throw;
        throw InputError(fmt::format("cannot use {} as a store: {}. Check the path and its permissions.",
                                     path.string(), error.code().message()));
    }
}

}  // namespace

StoreContents read_store(const fs::path& path) {
    return opening(path, [&] {
        const auto file = follow_links(path);
        if (!fs::exists(file)) {
            if (const auto journal = beside(file, ".journal"); fs::exists(journal)) {
                throw InputError(fmt::format(
                    "there is no store {}, but its journal {} is left. Run spide_mpi again to take in the "
                    "journal's results, or remove it to start afresh.",
                    path.string(), journal.string()));
            }
            throw InputError(
                fmt::format("there is no store {}. Name a file that spide_mpi wrote.", path.string()));
        }
        const auto written = fs::last_write_time(file);
        try {
            return read_files(file);
        } catch (const InputError&) {
            // On NFS a file vanishes from under its reader when another host replaces it.
            if (fs::last_write_time(file) == written) throw;
            return read_files(file);
        }
    });
}

StoreContents read_resumable(const fs::path& path) {
    return opening(path,
                   [&] { return fs::exists(path) ? read_store(path) : read_files(follow_links(path)); });
}

StoreContents salvage_store(const fs::path& path) {
    try {
        return read_store(path);
    } catch (const DamagedFile&) {
        return opening(path, [&] {
            const auto file = follow_links(path);
            StoreContents contents = salvage_store_file(file);
            apply_entries(read_if_exists(beside(file, ".journal")).value_or(""), contents);
            contents.tables_current = false;
            return contents;
        });
    }
}

StoreWriter::StoreWriter(const fs::path& path) {
    opening(path, [&] {
        path_ = follow_links(path);
        if (path_.has_parent_path()) fs::create_directories(path_.parent_path());
        lease_ = std::make_unique<Lease>(beside(path_, ".lease"));
        const Stopwatch reading;
        contents_ = read_files(path_);
        reading_seconds_ = reading.seconds();
        // Renaming would replace even a file that its owner has made read-only.
        if (fs::exists(path_)) File(path_, O_WRONLY).close();
    });
    journal_ = std::make_unique<Journal>(beside(path_, ".journal"));
}

StoreWriter::~StoreWriter() = default;

void StoreWriter::add(Record record) {
    journal_->entries().add(record);
    contents_.add(std::move(record));
}

void StoreWriter::add(const StudyRun& run) {
    journal_->entries().add(run);
    contents_.add(run);
}

void StoreWriter::set_interruptions(JobId job, std::uint32_t count) {
    journal_->entries().set_interruptions(job, count);
    contents_.set_interruptions(job, count);
}

void StoreWriter::flush() {
    if (journal_->entries().bytes().empty()) return;
    lease_->check();
    journal_->write();
}

void StoreWriter::sync() {
    flush();
    journal_->sync();
}

void StoreWriter::save(std::vector<Table> tables) {
    contents_.tables = std::move(tables);
    contents_.tables_current = true;
    contents_.tables_damaged = false;
    const auto image = store_image(contents_);

    const auto partial = beside(path_, ".partial");
    lease_->check();
    fs::remove(partial);
    try {
        File file(partial, O_WRONLY | O_CREAT | O_EXCL);
        if (fs::exists(path_)) fs::permissions(partial, fs::status(path_).permissions());
        file.write(image);
        file.sync();
        file.close();
    } catch (const std::system_error&) {
        std::error_code ignored;
        fs::remove(partial, ignored);
        throw;
    }
    lease_->check();
    fs::rename(partial, path_);
    sync_folder_of(path_);
    lease_->check();
    journal_->drop();
}

}  // namespace spide
