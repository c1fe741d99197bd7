#include "store/columns.hpp"

#include <tuple>
#include <unordered_map>

namespace spide {
namespace {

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
    write_column(file, "/replicates/ended", records, [](const auto& entry) { return entry.second.ended; });
    metric_names.write(file, "/replicates/metrics");
    file.write("/replicates/metrics/value", metric_values);
    array_names.write(file, "/replicates/arrays");
    file.write("/replicates/arrays/length", array_lengths);
    file.write("/replicates/arrays/value", array_values);
    file.group("/replicates/failed");
    write_column(file, "/replicates/failed/job", failures, job_of);
    write_column(file, "/replicates/failed/message", failures, value_of);
}

/// The replicates of one task share a row of /tasks.
void write_origins(Hdf5Writer& file, const Records& records) {
    using Text = const std::string&;
    std::map<std::tuple<Text, Text, Text, Text, Text>, std::uint32_t> rows;
    std::vector<const JobOrigin*> tasks;
    write_column(file, "/replicates/task", records, [&](const auto& entry) {
        const JobOrigin& origin = entry.second.origin;
        const auto [row, is_new] =
            rows.try_emplace({origin.source, origin.data, origin.arm, origin.options, origin.versions},
                             static_cast<std::uint32_t>(tasks.size()));
        if (is_new) tasks.push_back(&origin);
        return row->second;
    });
    write_column(file, "/replicates/replicate", records,
                 [](const auto& entry) { return entry.second.origin.replicate; });
    file.group("/tasks");
    for (const auto& column : {std::pair{"/tasks/source", &JobOrigin::source},
                               {"/tasks/data", &JobOrigin::data},
                               {"/tasks/arm", &JobOrigin::arm},
                               {"/tasks/options", &JobOrigin::options},
                               {"/tasks/versions", &JobOrigin::versions}}) {
        write_column(file, column.first, tasks, [&](const JobOrigin* task) { return task->*column.second; });
    }
}

void write_interruptions(Hdf5Writer& file, const Interruptions& interruptions) {
    file.group("/replicates/interrupted");
    write_column(file, "/replicates/interrupted/job", interruptions, job_of);
    write_column(file, "/replicates/interrupted/count", interruptions, value_of);
}

void write_runs(Hdf5Writer& file, const std::vector<StudyRun>& runs) {
    file.group("/runs");
    for_each_run_column([&](const char* path, auto member) {
        write_column(file, path, runs, [&](const StudyRun& run) { return run.*member; });
    });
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

}  // namespace

void write_columns(Hdf5Writer& file, const StoreContents& contents) {
    file.attribute("scenario", contents.scenario().text);
    write_tables(file, contents.tables);
    file.group("/replicates");
    write_records(file, contents.records);
    write_origins(file, contents.records);
    write_interruptions(file, contents.interruptions);
    write_runs(file, contents.runs);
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

}  // namespace spide
