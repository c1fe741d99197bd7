#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "spide/analysis/analysis.hpp"
#include "spide/model/labellings.hpp"

namespace spide {

enum class NullKind : std::uint8_t {
    toroidal_shift,     ///< The densities move against the counts. It tests both kinds of test.
    label_permutation,  ///< The conditions are shuffled within strata, each evenly over both.
};

/// The FDR level of the calls that the check counts, whatever that of the analysis.
inline constexpr double check_level = 0.05;

struct NullSet {
    NullKind kind = NullKind::toroidal_shift;
    std::uint32_t number = 0;  ///< Among those of its kind, from 0.
};

/// What the check needs of one table of one null data set. It is empty if the method refused the data set.
struct NullTable {
    enum class Outcome : std::uint8_t { untested, tested, called };

    std::vector<Outcome> indexes;  ///< For each of index_pairs().
    /// genes × those: the mean of Z² over the tested niches, or NaN. Z is the normal deviate of a p-value.
    std::vector<float> squares;
};

struct NullOutcome {
    NullTable main;
    NullTable pooled;  ///< If that is a further table.
};

/// Makes null data sets from a cohort, and fits them. The procedure's seed picks them.
class NullSets {
public:
    /// The cohort must have only what was measured. It is changed in place for each fit, so that the counts
    /// are not copied, and is left as it was. It and the procedure must outlive this.
    NullSets(Cohort& cohort, const Procedure& procedure, std::size_t n_permutations);

    /// At most as many as were asked for.
    [[nodiscard]] const Labellings& labellings() const { return labellings_; }

    [[nodiscard]] NullOutcome fit(NullSet set) const;

private:
    Cohort* cohort_;
    const Procedure* procedure_;
    Labellings labellings_;
};

/// Holds outcomes outside a check, so that they can come from other processes or from an earlier run.
class NullKeeper {
public:
    virtual ~NullKeeper() = default;

    /// The outcome of a set, if it is to be had. Those after it, up to the number `end`, may be asked for
    /// next.
    [[nodiscard]] virtual std::optional<NullOutcome> find(NullSet set, std::size_t end) = 0;
    virtual void keep(NullSet set, const NullOutcome& outcome) = 0;
};

}  // namespace spide
