#pragma once

#include "spide/segment/classes.hpp"
#include "study/command/run.hpp"

namespace spide::study {

/// Has a user's command draw the ROI of each of a job's images. Every failure is a std::runtime_error.
class CommandRois {
public:
    CommandRois(const Task& task, const JobContext& job);

    /// 0 in the ROI, and 1 elsewhere.
    [[nodiscard]] Labels draw(const Image& image, std::size_t sample);

    /// As Record::fingerprint, of all ROIs so far.
    [[nodiscard]] double fingerprint() const;

private:
    const Task& task_;
    Seed seed_;
    CommandRun run_;
    std::uint64_t hash_ = 0;
};

}  // namespace spide::study
