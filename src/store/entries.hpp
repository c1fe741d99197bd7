#pragma once

#include <string>
#include <string_view>

#include "spide/error.hpp"
#include "spide/store/contents.hpp"

namespace spide {

/// A store or journal from which intact entries may yet be salvaged.
class DamagedFile : public InputError {
public:
    using InputError::InputError;
};

/// Facts about a store as bytes: the body of a journal, and the dataset /log. Each entry has a marker and a
/// checksum of its own, so it can be found whatever has become of the bytes around it. It states a value and
/// not a step, so applying it twice changes nothing.
class LogEntries {
public:
    void add(const HeldScenario& scenario, bool is_current);
    void add(const Record& record);
    void add(const StudyRun& run);
    void set_interruptions(JobId job, std::uint32_t count);

    [[nodiscard]] std::string_view bytes() const { return bytes_; }

private:
    void append(std::string_view payload);

    std::string bytes_;
};

/// Applies each entry within `bytes` that is whole and sound.
void apply_entries(std::string_view bytes, StoreContents& contents);

}  // namespace spide
