#include "spide/model/methods.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "model/ebslopes/constants.hpp"
#include "model/ebslopes/ebslopes.hpp"
#include "model/inputs/measured_fit.hpp"
#include "model/mixed/mixed_model.hpp"
#include "model/slopes/slopes.hpp"
#include "model/twostage/twostage.hpp"

namespace spide {
namespace {

enum class Genes { shared, converged };

template <Genes genes, RandomGroup... groups>
constexpr Method mixed(std::string_view name, int version, double relative_cost,
                       std::string_view plain_twin = {}) {
    constexpr bool has_random_effects = sizeof...(groups) > 0;
    return {
        .name = name,
        .version = version,
        .relative_cost = relative_cost,
        .has_df_methods = has_random_effects,
        .fit =
            [](const Cohort& cohort, const FitOptions& options, Seed seed) {
                return fit_mixed_model({{groups...}, genes == Genes::converged}, cohort, options, seed);
            },
        .ignores = {.variance_components = !has_random_effects, .min_cells = true, .depth_and_screen = true},
        .plain_twin = plain_twin};
}

/// Completes a method that gives each patient with so many cells a slope, and compares those within strata.
template <std::size_t min_cells>
constexpr Method of_patients(Method method) {
    method.ignores.mixed_model = true;
    method.ignores.variance_components = true;
    method.ignores.min_cells = true;
    method.uses_strata = true;
    method.has_patient_slopes = true;
    method.fewest_cells = [](const FitOptions& /*options*/) { return min_cells; };
    return method;
}

using enum RandomGroup;

constexpr std::array estimators{
    mixed<Genes::shared>("fixed", 1, 0.5),
    mixed<Genes::shared, sample_intercept>("intercept", 1, 1),
    mixed<Genes::shared, sample_intercept, sample_slope>("slope", 1, 1.2),
    Method{.name = "twostage",
           .version = 1,
           .relative_cost = 0.08,
           .has_df_methods = false,
           .fit = fit_twostage,
           .ignores = {.mixed_model = true, .variance_components = true, .depth_and_screen = true},
           .fewest_cells = [](const FitOptions& options) { return options.min_cells; },
           .estimates_slopes = false},
    mixed<Genes::shared, sample_intercept, population_intercept>("nested-only", 1, 1.2),
    mixed<Genes::converged, sample_intercept>("converged-only", 1, 1.5, "intercept"),
    mixed<Genes::converged, sample_intercept, population_intercept>("nested-converged", 1, 1.8,
                                                                    "nested-only"),
    of_patients<slopes_min_cells>({"slopes", 1, 0.1, false, fit_slopes, {}, false}),
    of_patients<ebslopes_constants.min_cells>({.name = "ebslopes",
                                               .version = 4,
                                               .relative_cost = 0.2,
                                               .has_df_methods = false,
                                               .fit = fit_ebslopes,
                                               .ignores = {.depth_and_screen = true, .design = false},
                                               .works_by_type = true}),
};

template <std::size_t i>
constexpr Method on_measured_part() {
    Method method = estimators[i];
    method.fit = [](const Cohort& cohort, const FitOptions& options, Seed seed) {
        return fit_measured(estimators[i].fit, cohort, options, seed);
    };
    return method;
}

/// No estimator sees a sample or a gene that was not measured.
constexpr std::array table = []<std::size_t... i>(std::index_sequence<i...>) {
    return std::array{on_measured_part<i>()...};
}
(std::make_index_sequence<estimators.size()>{});

}  // namespace

std::span<const Method> methods() {
    return table;
}

const Method* find_method(std::string_view name) {
    const auto* method = std::ranges::find(table, name, &Method::name);
    return method == table.end() ? nullptr : method;
}

}  // namespace spide
