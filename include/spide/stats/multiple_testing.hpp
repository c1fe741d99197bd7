#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace spide {

/// Replaces p-values by their Benjamini–Hochberg adjusted values. A NaN stays, and is not counted.
void adjust_bh(std::span<double> p);

/// q-values from local false discovery rates, for tests that come in consecutive groups of `group_size`.
/// Calling every test up to some local FDR makes as many false calls as their sum. That is set against the
/// number of groups with a call, since correlated tests of one group are together only one discovery.
/// A test that is more likely null than not gets no q below its local FDR. A NaN stays, and is not counted.
[[nodiscard]] std::vector<double> q_from_local_fdr(std::span<const double> local_fdr, std::size_t group_size);

}  // namespace spide
