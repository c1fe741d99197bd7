#pragma once

#include <filesystem>

#include "spide/data/cohort.hpp"

namespace spide {

/// Writes an AnnData file, which appears only once complete and replaces any file there. X holds the counts
/// as uncompressed CSR; obs has the labels of a cohort folder's cells.csv, and obsm/spatial the coordinates.
/// Failures are std::system_error or Hdf5Error.
void write_h5ad(const std::filesystem::path& path, const Cohort& cohort);

}  // namespace spide
