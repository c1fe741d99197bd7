#include "spide/simulate/cohort_parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string_view>

#include "simulate/genes.hpp"
#include "spide/error.hpp"

namespace spide {
namespace {

void check_range(std::string_view name, double min, double max) {
    if (min > max) {
        throw InputError(fmt::format(
            "{0}_min ({1}) is above {0}_max ({2}). Lower the one or raise the other.", name, min, max));
    }
}

void check_probability(std::string_view name, double base, double gain) {
    if (base + gain < 0 || base + gain > 1) {
        throw InputError(
            fmt::format("{0}_base + {0}_gain is {1:g}, but it is a probability. Keep it within 0 and 1.",
                        name, base + gain));
    }
}

void check_length(std::string_view name, double length, double field_size) {
    // Beyond this, single precision cannot hold the phase of a wave.
    constexpr double most_lengths = 1e5;
    if (field_size > most_lengths * length) {
        throw InputError(fmt::format("{} ({}) is too short for field_size ({}). Raise it to {:g} or more.",
                                     name, length, field_size, field_size / most_lengths));
    }
}

void check_spillover(const CohortParameters& p) {
    const double in_responders = p.spillover + p.spillover_response;
    if (in_responders < 0) {
        throw InputError(fmt::format(
            "spillover + spillover_response is {:g}, but it is a share. Raise either.", in_responders));
    }
    const double highest =
        std::max(p.spillover, in_responders) * (1 + p.spillover_spread) * (1 + p.spillover_slide_spread);
    if (highest > 1) {
        throw InputError(
            fmt::format("a sample's spillover could reach {:g}, but it is a share. Lower spillover, "
                        "spillover_response or their spreads.",
                        highest));
    }
}

void check_design(const CohortParameters& p) {
    if (p.n_stages > 2 && p.responder_every != 2)
        throw InputError("n_stages and responder_every both say which samples respond. Leave one out.");
    if (p.n_covariates == 0 && (p.covariate_shift != 0 || p.covariate_slope != 0))
        throw InputError(
            "covariate_shift and covariate_slope act on the first covariate. Set n_covariates to 1 or more.");
}

void check_effects(const CohortParameters& p) {
    for (const double size : p.module_sizes) {
        if (size != std::floor(size))
            throw InputError(
                fmt::format("module_sizes holds {}, but it counts genes. Give whole numbers.", size));
    }
    if (p.effect_module > p.module_sizes.size()) {
        throw InputError(
            fmt::format("effect_module is {}, but module_sizes makes {} modules. Choose one of them, "
                        "counting from the smallest.",
                        p.effect_module, p.module_sizes.size()));
    }
    static_cast<void>(effect_pairs(p));
    check_enough_genes(effects_outside_module(p), p.n_genes);
}

}  // namespace

std::size_t type_count(const CohortParameters& parameters) {
    return parameters.n_types + (parameters.layout == Layout::multiniche ? 1 : 0) +
           (has_decoy_type(parameters) ? 1 : 0);
}

bool follows_densities(const CohortParameters& parameters) {
    const auto& p = parameters;
    return p.effects.effect != 0 || p.gene_slope_sd > 0 || p.common_slope_sd > 0 || p.module_sd > 0 ||
           p.subtype_sd > 0 || p.outlier_slope != 0 || p.covariate_slope != 0;
}

void check_consistent(const CohortParameters& parameters) {
    const auto& p = parameters;
    check_range("marker", p.marker_min, p.marker_max);
    check_range("housekeeping", p.housekeeping_min, p.housekeeping_max);
    check_range("background", p.background_min, p.background_max);
    check_probability("niche", p.niche_base, p.niche_gain);
    check_probability("second_niche", p.second_niche_base, p.second_niche_gain);
    check_probability("decoy", p.decoy_base, p.decoy_gain);
    if (p.smooth_sd > 0) check_length("smooth_length", p.smooth_length, p.field_size);
    if (p.factor_sd > 0) check_length("factor_length", p.factor_length, p.field_size);
    if (p.layout == Layout::patches) check_length("patch_length", p.patch_length, p.field_size);
    if (p.clumping != 1 && p.layout != Layout::patches)
        throw InputError(
            "clumping shapes the patches of type B. Set layout to patches, or leave clumping out.");
    check_spillover(p);
    check_design(p);
    check_effects(p);

    const std::size_t n_named = type_count(p) * p.n_markers + p.n_housekeeping;
    if (n_named > p.n_genes) {
        throw InputError(fmt::format(
            "n_markers ({}) for each of {} types and n_housekeeping ({}) make {} genes, but n_genes is {}. "
            "Raise n_genes, or lower n_markers, n_housekeeping and n_planted with it.",
            p.n_markers, type_count(p), p.n_housekeeping, n_named, p.n_genes));
    }
    const bool has_flat = p.beta_ct != 0;
    const std::size_t n_affected = p.n_planted + (has_flat ? p.n_flat : 0);
    const std::size_t n_background = p.n_genes - n_named;
    if (n_affected > std::min({p.n_markers, p.n_housekeeping, n_background})) {
        throw InputError(fmt::format(
            "{0} is {1} for each category, but there are {2} markers of a type, {3} housekeeping and {4} "
            "background genes. Lower {0}, or raise n_markers, n_housekeeping or n_genes.",
            has_flat ? "n_planted + n_flat" : "n_planted", n_affected, p.n_markers, p.n_housekeeping,
            n_background));
    }
}

}  // namespace spide
