#pragma once

namespace spide::cli {

/// The release, such as "0.1.0".
extern const char* const version;

/// The commit that the programs were built from, or "unknown" if the source came from neither a git
/// checkout nor `git archive`.
extern const char* const commit;

}  // namespace spide::cli
