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

template <std::size_t n_cells>
std::size_t always(const FitOptions& /*options*/) {
    return n_cells;
}

using enum RandomGroup;

constexpr std::array table{
    Method{"fixed", 1, 0.5, false, mixed<Genes::shared>},
    Method{"intercept", 1, 1, true, mixed<Genes::shared, sample_intercept>},
    Method{"slope", 1, 1.2, true, mixed<Genes::shared, sample_intercept, sample_slope>},
    Method{"twostage", 1, 0.08, false, fit_two_stage, true, false,
           [](const FitOptions& options) { return options.min_cells; }},
    Method{"nested-only", 1, 1.2, true, mixed<Genes::shared, sample_intercept, stratum_intercept>},
    Method{"converged-only", 1, 1.5, true, mixed<Genes::converged, sample_intercept>},
    Method{"nested-converged", 1, 1.8, true, mixed<Genes::converged, sample_intercept, stratum_intercept>},
    Method{"slopes", 1, 0.1, false, fit_slopes, false, true, always<slopes_min_cells>},
    Method{"ebslopes", 1, 0.35, false, fit_eb_slopes, false, true, always<eb_slopes_min_cells>},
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
