#include "store/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <xxhash.h>

#include "spide/error.hpp"
#include "store/bytes.hpp"

namespace spide {
namespace {

constexpr std::string_view signature = "spide journal ";
constexpr std::string_view header = "spide journal 1\n";

/// An entry is this marker, the size of its payload, the payload's hash, and the payload.
constexpr std::string_view marker = "\xf5\x1e\x0d\x9a";
constexpr std::size_t prefix_size = marker.size() + 2 * sizeof(std::uint64_t);

enum class Entry : std::uint8_t { record = 1, run = 2, interruptions = 3 };

template <class Coder, class RunType>
Coder& code_run(Coder& coder, RunType& run) {
    coder(run.id, run.version, run.commit, run.command, run.simd, run.start, run.ranks, run.threads,
          run.jobs_done, run.seconds);
    return coder;
}

std::uint64_t hash_of(std::string_view payload) {
    return XXH3_64bits(payload.data(), payload.size());
}

/// The payload of the entry that `bytes` starts with, if that is whole and sound.
std::optional<std::string_view> sound_payload(std::string_view bytes) {
    if (bytes.size() < prefix_size) return std::nullopt;
    ByteReader reader(bytes.substr(marker.size()));
    const auto size = reader.next<std::uint64_t>();
    const auto hash = reader.next<std::uint64_t>();
    const auto payload = bytes.substr(prefix_size, size);
    if (payload.size() != size || hash_of(payload) != hash) return std::nullopt;
    return payload;
}

void apply(std::string_view payload, StoreContents& contents) {
    ByteReader reader(payload);
    switch (reader.next<Entry>()) {
        case Entry::record:
            contents.add(reader.next<Record>());
            break;
        case Entry::run: {
            StudyRun run;
            code_run(reader, run);
            contents.add(run);
            break;
        }
        case Entry::interruptions: {
            const auto job = reader.next<JobId>();
            contents.set_interruptions(job, reader.next<std::uint32_t>());
            break;
        }
    }
}

}  // namespace

Journal::Journal(std::filesystem::path path) : path_(std::move(path)) {}

void Journal::add(const Record& record) {
    add_entry(ByteWriter{}(Entry::record, record).take());
}

void Journal::add(const StudyRun& run) {
    ByteWriter writer;
    add_entry(code_run(writer(Entry::run), run).take());
}

void Journal::set_interruptions(JobId job, std::uint32_t count) {
    add_entry(ByteWriter{}(Entry::interruptions, job, count).take());
}

void Journal::add_entry(std::string_view payload) {
    unwritten_ += marker;
    unwritten_ += ByteWriter{}(std::uint64_t{payload.size()}, hash_of(payload)).take();
    unwritten_ += payload;
}

void Journal::write() {
    if (!file_) {
        file_.emplace(path_, O_WRONLY | O_CREAT | O_EXCL);
        file_->write(header);
        sync_folder_of(path_);
    }
    file_->write(unwritten_);
    unwritten_.clear();
}

void Journal::sync() {
    if (file_) file_->sync();
}

void Journal::drop() {
    file_.reset();
    unwritten_.clear();
    std::filesystem::remove(path_);
}

void replay_journal(std::string_view bytes, const std::filesystem::path& path, StoreContents& contents) {
    // A kill may leave half a header, and a loss of power zeros in its place.
    if (!bytes.starts_with(header) && !header.starts_with(bytes) && !bytes.starts_with('\0')) {
        throw InputError(
            fmt::format("{} {}", path.string(),
                        bytes.starts_with(signature)
                            ? "is from a newer format. Use a newer spide."
                            : "is not a spide journal, or is damaged. Move it away to go on without it."));
    }
    for (auto at = bytes.find(marker); at != std::string_view::npos; at = bytes.find(marker, at)) {
        const auto payload = sound_payload(bytes.substr(at));
        if (payload) apply(*payload, contents);
        at += payload ? prefix_size + payload->size() : 1;
    }
}

}  // namespace spide
