// From a request to the scenario that answers it.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "simulate/effects.hpp"
#include "spide/error.hpp"
#include "spide/niche/bandwidth.hpp"
#include "spide/study/patient_plan.hpp"
#include "study/cohort/settings.hpp"
#include "study/sources/cohort_bytes.hpp"
#include "study/sources/source.hpp"

namespace spide {
namespace {

using namespace study;

/// A change in either direction is the usual case, and the harder one.
constexpr double planned_share_down = 0.5;

Parameters plan_settings() {
    static const std::vector<Parameter> parameters = [] {
        std::vector<Parameter> all;
        const auto add = [&](Parameters from, std::string_view name) -> Parameter& {
            return all.emplace_back(*find_parameter(from, name));
        };
        add(fit_fields().parameters(), "index").help =
            "The type whose genes respond; empty means the commonest";
        add(fit_fields().parameters(), "niche").help = "The type that they respond to; empty means the next";
        add(fit_fields().parameters(), "sigma").help =
            "Bandwidth of the niche densities, in the coordinates' unit";
        for (const std::string_view name : {"gene_slope_sd", "effect_pool", "effect_spread"})
            add(pilot_fields().parameters(), name);
        add(pilot_fields().parameters(), "effect_down").default_value = planned_share_down;
        return all;
    }();
    return parameters;
}

PilotParameters parameters_of(const PlanRequest& request) {
    const Settings settings = overlaid({{"effect_down", planned_share_down}},
                                       parse_assignments(request.assignments, plan_settings(), "key"));
    const FitOptions fit = fit_fields().build(settings);
    if (fit.index.size() > 1 || fit.niche.size() > 1 || fit.sigma.size() > 1)
        throw InputError("a plan is for one index, one niche and one sigma. Make a plan for each.");
    PilotParameters parameters = pilot_fields().build(settings);
    EffectParameters& effects = parameters.planted.effects;
    effects.effect = request.effects.front();
    effects.effect_index = fit.index;
    effects.effect_niche = fit.niche;
    effects.effect_sigma = fit.sigma.front();
    return parameters;
}

/// Four numbers of patients about the one that is `wanted`, and none above `most` if that can be helped.
std::vector<std::size_t> patients_about(double wanted, double most) {
    constexpr std::array<std::size_t, 11> ladder{8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256};
    std::size_t top = 2;
    while (top + 1 < ladder.size() && static_cast<double>(ladder[top]) < 1.2 * wanted &&
           static_cast<double>(ladder[top + 1]) <= most)
        ++top;
    std::vector<std::size_t> patients;
    for (const std::size_t below : {4U, 2U, 1U, 0U}) patients.push_back(ladder[top - std::min(below, top)]);
    patients.erase(std::unique(patients.begin(), patients.end()), patients.end());
    return patients;
}

std::vector<double> effects_about(double wanted) {
    // Past this a slope changes a gene's mean many times over within one patient.
    constexpr double largest = 4;
    std::vector<double> effects;
    for (const double factor : {0.7, 1.0, 1.5}) {
        const double effect = std::clamp(wanted, 0.01, largest / 1.5) * factor;
        effects.push_back(std::stod(fmt::format("{:.1e}", effect)));
    }
    return effects;
}

}  // namespace

std::string describe_plan_settings() {
    return describe(plan_settings());
}

PatientPlan::PatientPlan(PlanRequest request)
    : request_(std::move(request)), parameters_(parameters_of(request_)) {
    std::vector<std::string> notes;
    CohortInput input = read_pilot(request_.inputs, read_options_in({}, request_.read), notes);
    pilot_ = std::make_shared<const Pilot>(std::make_shared<const Cohort>(std::move(input.cohort)));
    const Cohort& cohort = pilot_->cohort();
    if (const std::size_t most = std::ranges::max(request_.genes); 2 * most > cohort.genes.size()) {
        throw InputError(
            fmt::format("--genes has {}, but most of the pilot's {} genes must not respond. Give fewer.",
                        most, cohort.genes.size()));
    }
    EffectParameters& effects = parameters_.planted.effects;
    if (!parse_assignments(request_.assignments, plan_settings(), "key").contains("sigma"))
        check_bandwidths(cohort, {&effects.effect_sigma, 1}, least_neighbours_by_default);
    effects.n_responsive = request_.genes.front();
    // So that a wrong name is reported under the key that it was given with.
    std::ignore = types_named("index", effects.effect_index, cohort.types);
    std::ignore = types_named("niche", effects.effect_niche, cohort.types);
    const TypePair pair = pilot_->pair(parameters_);
    parameters_.counted = effects.effect_index = {cohort.types[pair.index]};
    effects.effect_niche = {cohort.types[pair.niche]};

    own_patients_ = request_.patients.empty() ? std::max(cohort.samples.size(), fewest_patients)
                                              : request_.patients.front();
    for (const std::size_t n_per : request_.cells) {
        for (const std::size_t genes : request_.genes) panels_.push_back(design_panel(n_per, genes));
    }
}

std::size_t PatientPlan::mean_cells(std::size_t n_per) const {
    const Cohort& cohort = pilot_->cohort();
    return n_per > 0 ? n_per : (cohort.cells.size() + cohort.samples.size() / 2) / cohort.samples.size();
}

PatientPlan::Panel PatientPlan::design_panel(std::size_t n_per, std::size_t genes) const {
    // A byte each, for the most part. Only --patients makes a cohort larger.
    constexpr double most_counts = 6e8;
    PilotParameters parameters = parameters_;
    parameters.n_per = n_per;
    parameters.planted.effects.n_responsive = genes;
    Panel panel{n_per, genes, {*pilot_, parameters, request_.fdr}};
    const double strength = panel.formula.needed(request_.power);
    const double most = most_counts / static_cast<double>(mean_cells(n_per) * pilot_->cohort().genes.size());
    for (const double effect : request_.effects) {
        panel.patients.push_back(request_.patients.empty()
                                     ? patients_about(patients_for(strength, effect), most)
                                     : request_.patients);
    }
    panel.own_effects = effects_about(effect_for(strength, static_cast<double>(own_patients_)));

    std::vector<std::size_t> sizes(panel.own_effects.size(), own_patients_);
    for (const std::vector<std::size_t>& curve : panel.patients)
        sizes.insert(sizes.end(), curve.begin(), curve.end());
    for (const std::size_t size : sizes) {
        parameters.n_samples = size;
        panel.seconds += seconds_per_cohort(*pilot_, parameters);
    }
    return panel;
}

std::size_t PatientPlan::replicates() const {
    if (request_.replicates > 0) return request_.replicates;
    constexpr double budget_seconds = 90;
    double seconds = 0;
    for (const Panel& panel : panels_) seconds += panel.seconds;
    return static_cast<std::size_t>(std::clamp(budget_seconds / seconds, 4.0, 40.0));
}

std::string PatientPlan::scenario(const std::filesystem::path& folder) const {
    using Json = nlohmann::ordered_json;
    const auto from_folder = [&](const std::filesystem::path& path) {
        // An input is known by its own name, and not by that of a link's target.
        const auto whole = std::filesystem::absolute(path);
        const auto parent = std::filesystem::relative(whole.parent_path(), std::filesystem::absolute(folder));
        return (parent / whole.filename()).string();
    };
    Json data;
    for (const std::filesystem::path& input : request_.inputs) data["pilot"].push_back(from_folder(input));
    // A run works it out afresh. Here it tells the plan of an edited pilot from the old one.
    data["digest"] = hex_hash(cohort_to_bytes(pilot_->cohort()));
    for (const ReadOption& option : read_options()) {
        for (auto [given, end] = request_.read.equal_range(std::string(option.name)); given != end; ++given) {
            const Json text = option.type == ReadOption::Type::file   ? Json(from_folder(given->second))
                              : option.type == ReadOption::Type::flag ? Json(true)
                                                                      : Json(given->second);
            Json& value = data["read"][given->first];
            option.repeats ? value.push_back(text) : void(value = text);
        }
    }
    const EffectParameters& effects = parameters_.planted.effects;
    data.update({{"counted", parameters_.counted},
                 {"gene_slope_sd", parameters_.gene_slope_sd},
                 {"effect_index", effects.effect_index},
                 {"effect_niche", effects.effect_niche},
                 {"effect_sigma", effects.effect_sigma},
                 {"effect_pool", effects.effect_pool},
                 {"effect_spread", effects.effect_spread},
                 {"effect_down", effects.effect_down}});

    Json sweeps;
    for (const Panel& panel : panels_) {
        const auto add = [&](const std::string& name, const std::vector<std::size_t>& patients,
                             const std::vector<double>& sizes) {
            Json& sweep =
                sweeps[fmt::format("{}, {} genes, {} cells", name, panel.genes, mean_cells(panel.n_per))];
            sweep = {{"S", patients}, {"effect", sizes}};
            sweep["n_responsive"].push_back(panel.genes);
            sweep["n_per"].push_back(panel.n_per);
        };
        for (std::size_t i = 0; const double effect : request_.effects)
            add(fmt::format("effect {}", effect), panel.patients[i++], {effect});
        add(fmt::format("{} patients", own_patients_), {own_patients_}, panel.own_effects);
    }

    Json root{{"description", "Recall against the number of patients, for spide plan."},
              {"seed", request_.seed},
              {"replicates", replicates()}};
    root["fdr"].push_back(request_.fdr);
    root["arms"]["ebslopes"] = {
        {"index", effects.effect_index}, {"niche", effects.effect_niche}, {"sigma", effects.effect_sigma}};
    root["families"]["power"] = {{"data", data}, {"sweeps", sweeps}, {"arms", Json::array({"ebslopes"})}};
    try {
        return root.dump(2) + "\n";
    } catch (const Json::type_error&) {
        throw InputError("a path or a name is not in UTF-8, which a scenario must be. Rename it.");
    }
}

}  // namespace spide
