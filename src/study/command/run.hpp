#pragma once

#include <filesystem>

#include "spawn/workspace.hpp"
#include "spide/study/study.hpp"
#include "study/command/files.hpp"
#include "study/command/placeholders.hpp"

namespace spide::study {

/// The runs of a user's command for one job, with a scratch folder that lasts as long as this does. Every
/// failure is a std::runtime_error.
class CommandRun {
public:
    CommandRun(const Command& command, CommandRole role, const FileHashes& option_files, const JobSite& site);

    /// For its input and output: the scratch folder, or JobSite::keep.
    [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

    /// Returns once it has ended well. `values` and `settings` are as for arguments_of. The timeout is for
    /// all runs together.
    void run(Replacements values, const Settings& settings);

    /// Says that the command `did` something wrong, and what it last printed.
    [[noreturn]] void fail(std::string_view did) const;

private:
    const Command& command_;
    CommandRole role_;
    const JobSite& site_;
    FileWatch watch_;
    spawn::Workspace workspace_;
    std::filesystem::path folder_;
    spawn::Ending ending_;
    double seconds_used_ = 0;
};

/// For {seed}: a number of 31 bits, as R's set.seed takes, from which neither the data's own seed nor that of
/// the other role can be told. They would give away the truth.
[[nodiscard]] std::uint64_t command_seed(Seed data, CommandRole role);

}  // namespace spide::study
