#pragma once

#include "spide/io/hdf5.hpp"
#include "spide/store/contents.hpp"

namespace spide {

enum class Damage { refuse, pass_over };

/// Migrates a store of release 0.1.0, but for its tables. Its records have no origin. Throws Hdf5Error where
/// it is damaged. Its checksums cover whole datasets, so damage can be passed over only in the scenario, the
/// runs and the interruptions.
[[nodiscard]] StoreContents read_format_1(const Hdf5Reader& file, Damage damage);

}  // namespace spide
