#include "spide/model/methods.hpp"

#include <algorithm>
#include <array>

#include "model/eb_slopes.hpp"
#include "model/mixed_model.hpp"
#include "model/slopes.hpp"
#include "model/two_stage.hpp"

namespace spide {
namespace {

enum class Genes { shared, converged };

template <Genes genes, RandomGroup... groups>
Fit mixed(const Cohort& cohort, const FitOptions& options, Seed seed) {
    return fit_mixed_model({{groups...}, genes == Genes::converged}, cohort, options, seed);
}

/// Completes a method that gives each patient with so many cells a slope, and compares those within strata.
template <std::size_t min_cells>
constexpr Method of_patients(Method method) {
    method.combines_bandwidths = false;
    method.uses_strata = true;
    method.has_patient_slopes = true;
    method.fewest_cells = [](const FitOptions& /*options*/) { return min_cells; };
    return method;
}

using enum RandomGroup;

constexpr std::array table{
    Method{"fixed", 1, 0.5, false, mixed<Genes::shared>},
    Method{"intercept", 1, 1, true, mixed<Genes::shared, sample_intercept>},
    Method{"slope", 1, 1.2, true, mixed<Genes::shared, sample_intercept, sample_slope>},
    Method{.name = "twostage",
           .version = 1,
           .relative_cost = 0.08,
           .has_df_methods = false,
           .fit = fit_two_stage,
           .fewest_cells = [](const FitOptions& options) { return options.min_cells; }},
    Method{"nested-only", 1, 1.2, true, mixed<Genes::shared, sample_intercept, stratum_intercept>},
    Method{"converged-only", 1, 1.5, true, mixed<Genes::converged, sample_intercept>},
    Method{"nested-converged", 1, 1.8, true, mixed<Genes::converged, sample_intercept, stratum_intercept>},
    of_patients<slopes_min_cells>({"slopes", 1, 0.1, false, fit_slopes}),
    of_patients<eb_slopes_min_cells>({"ebslopes", 1, 0.35, false, fit_eb_slopes}),
};

}  // namespace

std::span<const Method> methods() {
    return table;
}

const Method* find_method(std::string_view name) {
    const auto* method = std::ranges::find(table, name, &Method::name);
    return method == table.end() ? nullptr : method;
}

}  // namespace spide
