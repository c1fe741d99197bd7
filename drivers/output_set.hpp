#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "outputs.hpp"
#include "spide/io/file_access.hpp"
#include "termination_guard.hpp"

namespace spide {
class Lease;
}

namespace spide::cli {

/// The sole right to write a command's files, and the way to replace them all or none (docs/outputs.md).
/// It keeps a lease and a hidden folder beside them. Both go when it does, or when a signal ends the
/// process; what SIGKILL leaves, the next run clears.
class OutputSet {
public:
    /// Creates the folder if need be. Throws InputError as check_outputs does, or if another run writes
    /// there.
    explicit OutputSet(OutputPlan plan);
    OutputSet(const OutputSet&) = delete;
    OutputSet& operator=(const OutputSet&) = delete;
    ~OutputSet();

    /// `writer` makes any of the plan's files in the empty folder that it is given. Once it returns, they
    /// take the place of all the plan's files from earlier runs, each with the permissions of the one that it
    /// replaces. A later call adds to the files of this run, or replaces them.
    void write(const std::function<void(const std::filesystem::path& aside)>& writer);

    /// A folder beside the files that goes when this does.
    [[nodiscard]] const std::filesystem::path& scratch() const { return scratch_; }

    /// The names of this run's files, in the order in which they were first written.
    [[nodiscard]] const std::vector<std::string>& written() const { return written_; }

private:
    void put_in_place();
    void release() noexcept;

    OutputPlan plan_;
    std::vector<std::string> written_;
    std::map<std::string, FileAccess> earlier_access_;
    std::unique_ptr<Lease> lease_;
    std::filesystem::path scratch_;
    TerminationGuard guard_{[this] { release(); }};  // Last, since it uses the others.
};

}  // namespace spide::cli
