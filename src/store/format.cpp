#include "store/format.hpp"

#include <fmt/format.h>

#include <span>
#include <unordered_map>

#include "spide/error.hpp"
#include "spide/io/hdf5.hpp"

namespace spide {
namespace {

constexpr std::int64_t format_version = 1;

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

/// Writes which names each record has in one of its maps: all `names` once, each record's `count` of
/// entries, and each entry's `name` as an index into `names`.
class NameWriter {
public:
    template <class Map>
    void add(const Map& entries) {
        count_.push_back(static_cast<std::uint32_t>(entries.size()));
        for (const auto& [name, value] : entries) {
            const auto [known, added] = index_.try_emplace(name, static_cast<std::uint32_t>(names_.size()));
            if (added) names_.push_back(name);
            name_.push_back(known->second);
        }
    }
    void write(Hdf5Writer& file, const std::string& group) const {
        file.group(group);
        file.write(group + "/names", names_);
        file.write(group + "/count", count_);
        file.write(group + "/name", name_);
    }

private:
    std::unordered_map<std::string, std::uint32_t> index_;
    std::vector<std::string> names_;
    std::vector<std::uint32_t> count_;
    std::vector<std::uint32_t> name_;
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

/// Writes one dataset with a value for each of `rows`.
template <class Rows, class Get>
void write_column(Hdf5Writer& file, const std::string& path, const Rows& rows, const Get& get) {
    std::vector<std::decay_t<decltype(get(*rows.begin()))>> values;
    values.reserve(rows.size());
    for (const auto& row : rows) values.push_back(get(row));
    file.write(path, values);
}

constexpr auto job_of = [](const auto& entry) { return entry.first.value; };
constexpr auto value_of = [](const auto& entry) { return entry.second; };

void write_records(Hdf5Writer& file, const Records& records) {
    NameWriter metric_names;
    NameWriter array_names;
    std::vector<double> metric_values;
    std::vector<std::uint64_t> array_lengths;
    std::vector<float> array_values;
    std::map<JobId, std::string> failures;
    for (const auto& [job, record] : records) {
        metric_names.add(record.metrics);
        for (const auto& [name, value] : record.metrics) metric_values.push_back(value);
        array_names.add(record.arrays);
        for (const auto& [name, values] : record.arrays) {
            array_lengths.push_back(values.size());
            array_values.insert(array_values.end(), values.begin(), values.end());
        }
        if (record.error) failures.emplace(job, *record.error);
    }
    write_column(file, "/replicates/job", records, job_of);
    write_column(file, "/replicates/seconds", records,
                 [](const auto& entry) { return entry.second.seconds; });
    metric_names.write(file, "/replicates/metrics");
    file.write("/replicates/metrics/value", metric_values);
    array_names.write(file, "/replicates/arrays");
    file.write("/replicates/arrays/length", array_lengths);
    file.write("/replicates/arrays/value", array_values);
    file.group("/replicates/failed");
    write_column(file, "/replicates/failed/job", failures, job_of);
    write_column(file, "/replicates/failed/message", failures, value_of);
}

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

void write_interruptions(Hdf5Writer& file, const Interruptions& interruptions) {
    file.group("/replicates/interrupted");
    write_column(file, "/replicates/interrupted/job", interruptions, job_of);
    write_column(file, "/replicates/interrupted/count", interruptions, value_of);
}

Interruptions read_interruptions(const Hdf5Reader& file) {
    Cursor<std::uint32_t> counts(file, "/replicates/interrupted/count");
    Interruptions interruptions;
    for (const auto job : file.read<std::uint64_t>("/replicates/interrupted/job")) {
        interruptions[{job}] = counts.next();
    }
    return interruptions;
}

template <class Visit>
void for_each_run_column(const Visit& visit) {
    visit("/runs/id", &StudyRun::id);
    visit("/runs/version", &StudyRun::version);
    visit("/runs/commit", &StudyRun::commit);
    visit("/runs/command", &StudyRun::command);
    visit("/runs/simd", &StudyRun::simd);
    visit("/runs/start", &StudyRun::start);
    visit("/runs/ranks", &StudyRun::ranks);
    visit("/runs/threads", &StudyRun::threads);
    visit("/runs/jobs_done", &StudyRun::jobs_done);
    visit("/runs/seconds", &StudyRun::seconds);
}

void write_runs(Hdf5Writer& file, const std::vector<StudyRun>& runs) {
    file.group("/runs");
    for_each_run_column([&](const char* path, auto member) {
        write_column(file, path, runs, [&](const StudyRun& run) { return run.*member; });
    });
}

std::vector<StudyRun> read_runs(const Hdf5Reader& file) {
    std::vector<StudyRun> runs(file.read<std::uint64_t>("/runs/id").size());
    for_each_run_column([&]<class T>(const char* path, T StudyRun::*member) {
        Cursor<T> values(file, path);
        for (auto& run : runs) run.*member = values.next();
    });
    return runs;
}

void write_tables(Hdf5Writer& file, const std::vector<Table>& tables) {
    file.group("/tables");
    for (const auto& table : tables) {
        const auto group = "/tables/" + table.name;
        file.group(group);
        for (const auto& column : table.columns) {
            std::visit([&](const auto& values) { file.write(group + "/" + column.name, values); },
                       column.values);
        }
    }
}

Column read_column(const Hdf5Reader& file, const std::string& group, const std::string& name) {
    const auto path = group + "/" + name;
    const auto kind = file.kind(path);
    if (kind == Hdf5Kind::text) return {name, file.read<std::string>(path)};
    if (kind == Hdf5Kind::integer) return {name, file.read<std::int64_t>(path)};
    return {name, file.read<double>(path)};
}

std::vector<Table> read_tables(const Hdf5Reader& file) {
    std::vector<Table> tables;
    for (const auto& name : file.members("/tables")) {
        const auto group = "/tables/" + name;
        auto& table = tables.emplace_back(Table{name, {}});
        for (const auto& column : file.members(group))
            table.columns.push_back(read_column(file, group, column));
    }
    return tables;
}

}  // namespace

std::string store_image(const StoreContents& contents) {
    Hdf5Writer file;
    file.attribute("format", "spide store");
    file.attribute("format_version", format_version);
    file.attribute("scenario", contents.scenario);
    write_tables(file, contents.tables);
    file.group("/replicates");
    write_records(file, contents.records);
    write_interruptions(file, contents.interruptions);
    write_runs(file, contents.runs);
    return file.finish();
}

StoreContents read_store_file(const std::filesystem::path& path) {
    const auto refuse = [&](std::string_view why, std::string_view remedy) {
        return InputError(fmt::format("{} {}, and was left as it is. {}", path.string(), why, remedy));
    };
    try {
        const Hdf5Reader file(path);
        if (!file.has_attribute("format") || file.text_attribute("format") != "spide store") {
            throw refuse("is an HDF5 file but no spide store", "Name another file.");
        }
        if (const auto version = file.integer_attribute("format_version"); version > format_version) {
            throw refuse(
                fmt::format("has the newer format {} (this spide reads {})", version, format_version),
                "Use a newer spide.");
        }
        return {.scenario = file.text_attribute("scenario"),
                .records = read_records(file),
                .interruptions = read_interruptions(file),
                .runs = read_runs(file),
                .tables = read_tables(file),
                .tables_current = true};
    } catch (const Hdf5Error& error) {
        throw refuse(fmt::format("is damaged or is no spide store ({})", error.what()),
                     "Restore it from a copy, or name another file.");
    }
}

}  // namespace spide
