#pragma once

#include <span>
#include <string_view>

#include "spide/data/cohort.hpp"
#include "spide/model/fit.hpp"
#include "spide/model/options.hpp"
#include "spide/numerics/random.hpp"

namespace spide {

/// Options that cannot change a method's result, and so are refused for it and make no new job.
/// To leave one unmarked at worst repeats a fit.
struct IgnoredOptions {
    bool mixed_model = false;          ///< `design`, `psi_cells` and `combine`.
    bool variance_components = false;  ///< `re_prop` and `re_maxit`.
    bool min_cells = false;
    bool depth_and_screen = false;
    bool design = true;  ///< `test`, `condition` and `covariates`. Such a method compares just two groups.
};

/// An estimator of condition × niche effects.
struct Method {
    std::string_view name;
    /// Part of every job's hash. Raise it when the same cohort, options and seed give another result.
    int version;
    /// Its time relative to `intercept`'s, roughly: the queue hands out long jobs first.
    double relative_cost;
    /// Whether DfMethod changes its tests.
    bool has_df_methods;
    /// The seed picks the subsamples of cells. Throws InputError where the options do not suit the cohort.
    Fit (*fit)(const Cohort&, const FitOptions&, Seed);
    IgnoredOptions ignores{};
    /// Whether FitOptions::sigma may have several values.
    bool combines_bandwidths = true;
    /// Whether it compares the conditions within Sample::stratum. The others would ignore the strata.
    bool uses_strata = false;
    /// Whether it can fill Fit::patient_slopes.
    bool has_patient_slopes = false;
    /// The cells of an index type that a patient needs to take part.
    std::size_t (*fewest_cells)(const FitOptions&) = [](const FitOptions& /*options*/) {
        return std::size_t{1};
    };
    /// Whether an estimate is a difference of slopes of the log mean, and so can be set against the truth.
    bool estimates_slopes = true;
    /// Whether it works one index type at a time: from a CountShelf, and in parts that a PartKeeper can hold.
    bool works_by_type = false;
    /// The method whose shared fit it goes on from, if any. A FitMemo lets the two make that fit once.
    std::string_view plain_twin{};
};

[[nodiscard]] std::span<const Method> methods();

/// Null if there is no method of that name.
[[nodiscard]] const Method* find_method(std::string_view name);

}  // namespace spide
