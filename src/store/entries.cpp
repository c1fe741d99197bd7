#include "store/entries.hpp"

#include <xxhash.h>

#include <optional>

#include "work/bytes.hpp"

namespace spide {
namespace {

/// An entry is this marker, the size of its payload, the payload's hash, and the payload.
constexpr std::string_view marker = "\xf5\x1e\x0d\x9a";
constexpr std::size_t prefix_size = marker.size() + 2 * sizeof(std::uint64_t);

enum class Entry : std::uint8_t { record_of_format_1 = 1, run, interruptions, record, scenario };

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
        case Entry::scenario: {
            HeldScenario scenario;
            reader(scenario.text, scenario.versions, scenario.file, scenario.replicates_raised);
            const std::size_t place = contents.add(scenario);
            if (reader.next<bool>()) contents.current = place;
            break;
        }
        case Entry::record_of_format_1:
            contents.add(reader.next_record_of_format_1());
            break;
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

void LogEntries::add(const HeldScenario& scenario, bool is_current) {
    const auto& [text, versions, file, replicates_raised] = scenario;
    append(ByteWriter{}(Entry::scenario, text, versions, file, replicates_raised, is_current).take());
}

void LogEntries::add(const Record& record) {
    append(ByteWriter{}(Entry::record, record).take());
}

void LogEntries::add(const StudyRun& run) {
    ByteWriter writer;
    append(code_run(writer(Entry::run), run).take());
}

void LogEntries::set_interruptions(JobId job, std::uint32_t count) {
    append(ByteWriter{}(Entry::interruptions, job, count).take());
}

void LogEntries::append(std::string_view payload) {
    bytes_ += marker;
    bytes_ += ByteWriter{}(std::uint64_t{payload.size()}, hash_of(payload)).take();
    bytes_ += payload;
}

void apply_entries(std::string_view bytes, StoreContents& contents) {
    for (auto at = bytes.find(marker); at != std::string_view::npos; at = bytes.find(marker, at)) {
        const auto payload = sound_payload(bytes.substr(at));
        if (payload) apply(*payload, contents);
        at += payload ? prefix_size + payload->size() : 1;
    }
}

}  // namespace spide
