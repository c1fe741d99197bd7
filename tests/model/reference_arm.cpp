#include "reference_arm.hpp"

#include <algorithm>

#include "model/mixed/columns.hpp"
#include "model/mixed/shared_fit.hpp"
#include "spide/niche/log_densities.hpp"

namespace spide::test {
namespace {

FitOptions options_with(std::size_t re_maxit, DesignKind design = DesignKind::celltype_response) {
    FitOptions options;
    options.design = design;
    options.re_prop = 1;
    options.re_maxit = re_maxit;
    options.psi_cells = reference_cohort().cells.size();
    return options;
}

CountModel model_of(const ArmSettings& arm) {
    const Cohort& cohort = reference_cohort();
    static const NicheDensities covariates = log_densities(cohort, 50);
    const Populations populations(cohort, covariates);
    return {cohort, covariates, populations,
            spide_columns(cohort, populations, select_types(cohort, arm.options), arm.options.design,
                          arm.groups)};
}

}  // namespace

const std::vector<ArmSettings>& reference_arms() {
    using enum RandomGroup;
    static const std::vector<ArmSettings> arms{
        {"fixed", "fixed", {}, options_with(2), 0.15},
        {"intercept", "intercept", {sample_intercept}, options_with(10), 0.1},
        {"slope", "slope", {sample_intercept, sample_slope}, options_with(10), 0.1},
        {"nicheonly", "intercept", {sample_intercept}, options_with(2, DesignKind::niche_only), 0.1},
        {"nested_converged",
         "nested-converged",
         {sample_intercept, population_intercept},
         options_with(2),
         0.15}};
    return arms;
}

const ArmSettings& reference_arm(std::string_view name) {
    return *std::ranges::find(reference_arms(), name, &ArmSettings::name);
}

ReferenceFit::ReferenceFit(const ArmSettings& arm)
    : arm(arm),
      pairs(select_types(reference_cohort(), arm.options).pairs),
      model(model_of(arm)),
      fits(cold_start(model)) {
    const auto variances = design_values("tau2");
    const auto coefficients = table("coef");
    for (std::size_t j = 0; j < model.design().n_columns(); ++j) {
        if (const auto group = model.design().columns()[j].group)
            tau2[static_cast<std::size_t>(*group)] = variances[j];
        for (std::size_t gene = 0; const double value : coefficients.numbers(name_of(j))) {
            fits[gene / tile_width].coefficients[j][gene % tile_width] = value;
            ++gene;
        }
    }
    for (std::size_t gene = 0; const double psi : table("genes").numbers("psi")) {
        fits[gene / tile_width].psi[gene % tile_width] = psi;
        ++gene;
    }
}

CsvTable ReferenceFit::table(std::string_view suffix) const {
    return reference_table(arm.name + "_" + std::string(suffix));
}

std::string ReferenceFit::name_of(std::size_t column) const {
    const Cohort& cohort = model.cohort();
    const DesignColumn& c = model.design().columns()[column];
    if (c.group == RandomGroup::population_intercept) {
        return "SampleCellType" + cohort.samples[*c.sample].name + "." + cohort.types[*c.type];
    }
    std::string name;
    if (c.sample) name += ":Sample" + cohort.samples[*c.sample].name;
    if (c.type) name += ":CellType" + cohort.types[*c.type];
    if (c.response) name += ":conditionResponder";
    if (c.niche) name += ":" + cohort.types[*c.niche];
    return name.substr(1);
}

std::vector<double> ReferenceFit::design_values(std::string_view column) const {
    const auto design = table("design");
    const auto& names = design.text("column");
    const auto values = design.numbers(column);
    std::vector<double> ordered;
    for (std::size_t j = 0; j < model.design().n_columns(); ++j) {
        ordered.push_back(
            values.at(static_cast<std::size_t>(std::ranges::find(names, name_of(j)) - names.begin())));
    }
    return ordered;
}

}  // namespace spide::test
