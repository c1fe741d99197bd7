#include "spide/work/job_id.hpp"

#include <fmt/format.h>

#include <charconv>

#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {

constexpr std::size_t id_digits = 16;

std::string to_string(JobId id) {
    return fmt::format("{:0{}x}", id.value, id_digits);
}

JobId parse_job_id(std::string_view text) {
    JobId id;
    const char* end = text.data() + text.size();
    if (text.size() != id_digits || std::from_chars(text.data(), end, id.value, 16).ptr != end) {
        throw InputError(
            fmt::format("{} is not a job id, which has {} hexadecimal digits. `spide status` "
                        "and replicates.csv show them.",
                        excerpt(text), id_digits));
    }
    return id;
}

}  // namespace spide
