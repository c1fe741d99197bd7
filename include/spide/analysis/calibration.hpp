#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "spide/analysis/null_sets.hpp"
#include "spide/stats/proportions.hpp"

/// Is a procedure calibrated on this very cohort? It is refitted to data sets made from the cohort in which
/// the tested effect is absent. Real effects cancel in them by design, so none has to be estimated or even
/// found. docs/fit.md has the criteria.
namespace spide {

/// From the best to the worst.
enum class CheckVerdict : std::uint8_t { pass, conservative, inconclusive, fail };

[[nodiscard]] std::string_view name_of(NullKind kind);
[[nodiscard]] std::string_view name_of(CheckVerdict verdict);

inline constexpr std::size_t n_abundance_bands = 5;
/// Where the size of Z, which is 1 for a calibrated test, must lie.
inline constexpr Interval spread_limits{0.9, 1.1};

struct Criterion {
    double value = 0;
    Interval interval = {};  ///< 90%, for the chance in the choice of null data sets.
    CheckVerdict verdict = CheckVerdict::inconclusive;
};

/// How one test behaved under one null.
struct NullResult {
    NullKind kind = NullKind::toroidal_shift;
    bool is_pooled = false;      ///< Of the pooled test, and not of the condition test.
    bool is_exhaustive = false;  ///< Whether there are no further null data sets.
    std::size_t n_untested = 0;  ///< Data sets in which nothing could be tested. They are in no share.

    double call_limit = 0;  ///< The share of data sets that may have a call.
    Proportion with_calls = {};
    Criterion calls = {};                   ///< The verdict on that.
    std::vector<Proportion> by_index = {};  ///< With a call in each of index_pairs(), of those that test it.

    /// The median over (gene, index type) of the root mean square of Z, from the rarest fifth of each type's
    /// genes to the most abundant. NaN for a band without genes.
    std::array<Criterion, n_abundance_bands> spread = {};

    /// The worst of its criteria. It cannot pass if no band has a gene that the real data test.
    [[nodiscard]] CheckVerdict verdict() const;
};

struct Calibration {
    std::vector<NullResult> nulls;

    /// The worst of its nulls.
    [[nodiscard]] CheckVerdict verdict() const;
};

/// A check that may stop early looks at its criteria after every so many data sets, from the second time on.
inline constexpr std::size_t check_round = 10;

struct CheckOptions {
    /// With fewer, a test that errs on exactly 5% of the data sets is often over the limit by chance.
    std::size_t n_maps = 100;
    std::size_t n_permutations = 100;
    /// Whether a null ends as soon as it passes or is conservative. One that fails always runs to its end.
    bool stops_early = false;
    NullKeeper* keeper = nullptr;
    /// Called before the first refit and after each.
    std::function<void(std::size_t n_done, std::size_t n_refits)> on_progress = [](std::size_t, std::size_t) {
    };
};

/// `analysis` is that of the same cohort and procedure, whose seed also picks the null data sets. The cohort
/// is changed in place for each refit, so that the counts are not copied, and is left as it was.
[[nodiscard]] Calibration check_calibration(Cohort& whole, const Procedure& procedure,
                                            const Analysis& analysis, const CheckOptions& options);

/// It passes within the limit, if the interval also rules out twice the limit. It fails beyond the limit, if
/// the interval also rules out check_level. Where the data sets are all that exist, none was chosen by
/// chance, and to pass they need only be enough for the limit to allow one call.
[[nodiscard]] Criterion judge_calls(Proportion with_calls, double limit, bool is_exhaustive = false);

/// It passes within spread_limits, if the interval also rules out twice their distance from 1. Outside them
/// it is conservative or fails, if the interval also rules out 1.
[[nodiscard]] Criterion judge_spread(double value, Interval interval);

}  // namespace spide
