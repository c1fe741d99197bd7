#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "spide/numerics/random.hpp"
#include "spide/study/job_site.hpp"
#include "spide/work/record.hpp"
#include "study/parameters/parameter.hpp"
#include "study/plan/demand.hpp"

namespace spide::study {

struct CohortSource;
struct Command;
struct Domain;
class Leftovers;

/// A hash of each file's content, by the name that the scenario gives the file.
using FileHashes = std::map<std::string, std::string>;

/// What planning knows of a method.
struct DomainMethod {
    std::string_view name;
    int version = 1;
    /// Options that cannot change its result, and so make no new job.
    Names ignored_options{};
    /// The method that tables compare it with, if any. The first such arm of its family is its reference.
    std::string_view partner{};
    bool has_df_methods = false;    ///< Whether the option `df.method` changes its tests.
    std::string_view plain_twin{};  ///< See Method::plain_twin.
};

/// Of the code behind a task. They are this build's, unless the task is read from a store.
struct TaskVersions {
    int simulator = 1;  ///< Or those of the task's source.
    int method = 1;
    int scoring = 1;
    int edition = 1;  ///< See CommandJobs::edition.
    int generator_edition = 1;
};

/// All that decides a job's record, but for the seed and the replicate.
struct Task {
    const Domain* domain = nullptr;
    const DomainMethod* method = nullptr;
    Settings data;            ///< Only what differs from the defaults.
    Settings options;         ///< Likewise, and without those that the method ignores or that only test.
    std::vector<double> fdr;  ///< The levels to score at, ascending: the usual four and the scenario's.
    /// Whether a table compares this job with another gene by gene, so that its record must be large.
    bool keep_statistics = false;
    const Command* command = nullptr;      ///< If set, it runs in place of a built-in method.
    const CohortSource* source = nullptr;  ///< If set, it gives the data in place of the simulator.
    bool must_be_null = false;  ///< Whether a table takes every call for false. No part of its identity.
    FileHashes option_files{};  ///< That its commands name through their options.
    TaskVersions versions{};

    /// Those that `data` may hold.
    [[nodiscard]] Parameters data_parameters() const;
    [[nodiscard]] const Command* generator() const;
};

/// Which of a task's jobs runs, and where.
struct JobContext {
    JobId id;
    Seed seed;
    std::size_t replicate = 0;  ///< From 1.
    const JobSite& site;
    Leftovers* leftovers = nullptr;  ///< Of the jobs of its bundle that ran just before it, if they are kept.
};

/// A kind of data, with its simulator, its methods and its scoring.
struct Domain {
    std::string_view name;
    int simulator_version = 1;
    Parameters data;
    Parameters options;
    /// Options of which every job's record holds every choice. They pick rows and never make a job.
    Names test_options;
    std::vector<DomainMethod> methods;

    /// Throws InputError where settings that are each in range do not fit together.
    void (*check)(const Task&) = nullptr;
    Demand (*demand)(const Task&) = nullptr;
    /// Data parameters for a job of about `share` of the work, to time it by.
    Settings (*shrink)(const Settings& data, double share) = nullptr;
    /// Returns the metrics and arrays; the caller fills in the rest.
    Record (*run)(const Task&, const JobContext&) = nullptr;
    bool uses_leftovers = false;  ///< Whether `run` does.
};

}  // namespace spide::study
