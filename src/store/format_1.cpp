#include "store/format_1.hpp"

#include <algorithm>
#include <span>

#include "store/columns.hpp"

namespace spide {
namespace {

/// A dataset that is used up from the front.
template <class T>
class Cursor {
public:
    Cursor(const Hdf5Reader& file, std::string path) : path_(std::move(path)), values_(file.read<T>(path_)) {}

    std::span<const T> take(std::uint64_t n) {
        if (n > values_.size() - used_) throw Hdf5Error(path_ + ": it is too short");
        used_ += n;
        return std::span(values_).subspan(used_ - n, n);
    }
    const T& next() { return take(1).front(); }

private:
    std::string path_;
    std::vector<T> values_;
    std::size_t used_ = 0;
};

class NameReader {
public:
    NameReader(const Hdf5Reader& file, const std::string& group)
        : names_(file.read<std::string>(group + "/names")),
          count_(file, group + "/count"),
          name_(file, group + "/name") {}

    /// Fills the next record's map, calling `next_value` for each entry.
    template <class Map, class NextValue>
    void fill(Map& entries, const NextValue& next_value) {
        for (const auto name : name_.take(count_.next())) {
            if (name >= names_.size()) throw Hdf5Error("/replicates: an entry has no name");
            entries.emplace_hint(entries.end(), names_[name], next_value());
        }
    }

private:
    std::vector<std::string> names_;
    Cursor<std::uint32_t> count_;
    Cursor<std::uint32_t> name_;
};

Records read_records(const Hdf5Reader& file) {
    Cursor<double> seconds(file, "/replicates/seconds");
    NameReader metric_names(file, "/replicates/metrics");
    Cursor<double> metric_values(file, "/replicates/metrics/value");
    NameReader array_names(file, "/replicates/arrays");
    Cursor<std::uint64_t> array_lengths(file, "/replicates/arrays/length");
    Cursor<float> array_values(file, "/replicates/arrays/value");
    Records records;
    for (const auto job : file.read<std::uint64_t>("/replicates/job")) {
        auto& record = records.emplace_hint(records.end(), JobId{job}, Record{})->second;
        record.job = {job};
        record.seconds = seconds.next();
        metric_names.fill(record.metrics, [&] { return metric_values.next(); });
        array_names.fill(record.arrays, [&] {
            const auto values = array_values.take(array_lengths.next());
            return std::vector(values.begin(), values.end());
        });
    }
    Cursor<std::string> messages(file, "/replicates/failed/message");
    for (const auto job : file.read<std::uint64_t>("/replicates/failed/job")) {
        const auto record = records.find({job});
        if (record == records.end()) throw Hdf5Error("/replicates/failed: a job has no record");
        record->second.error = messages.next();
    }
    return records;
}

Interruptions read_interruptions(const Hdf5Reader& file) {
    Cursor<std::uint32_t> counts(file, "/replicates/interrupted/count");
    Interruptions interruptions;
    for (const auto job : file.read<std::uint64_t>("/replicates/interrupted/job")) {
        interruptions[{job}] = counts.next();
    }
    return interruptions;
}

std::vector<StudyRun> read_runs(const Hdf5Reader& file) {
    std::vector<StudyRun> runs(file.read<std::uint64_t>("/runs/id").size());
    for_each_run_column([&]<class T>(const char* path, T StudyRun::*member) {
        Cursor<T> values(file, path);
        for (auto& run : runs) run.*member = values.next();
    });
    return runs;
}

HeldScenario read_scenario(const Hdf5Reader& file, std::span<const StudyRun> runs) {
    HeldScenario scenario{file.text_attribute("scenario")};
    for (const char* part : {"cohort simulator", "image simulator", "scoring", "command", "fixed",
                             "intercept", "slope", "twostage", "nested-only", "converged-only",
                             "nested-converged", "slopes", "ebslopes", "oracle", "ssc", "skm", "marker"}) {
        scenario.versions[part] = 1;
    }
    // The format does not say. At worst the tables keep more replicates than an edited scenario asks for.
    scenario.replicates_raised = std::ranges::any_of(
        runs, [](const StudyRun& run) { return run.command.find(" --replicates") != std::string::npos; });
    return scenario;
}

}  // namespace

StoreContents read_format_1(const Hdf5Reader& file, Damage damage) {
    const auto unless_damaged = [&](const auto& read) {
        try {
            read();
        } catch (const Hdf5Error&) {
            if (damage == Damage::refuse) throw;
        }
    };
    StoreContents contents;
    contents.records = read_records(file);
    unless_damaged([&] { contents.interruptions = read_interruptions(file); });
    unless_damaged([&] { contents.runs = read_runs(file); });
    unless_damaged([&] { contents.hold(read_scenario(file, contents.runs)); });
    return contents;
}

}  // namespace spide
