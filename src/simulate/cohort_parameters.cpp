#include "spide/simulate/cohort_parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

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

}  // namespace

std::size_t type_count(const CohortParameters& parameters) {
    return parameters.n_types + (parameters.layout == Layout::multiniche ? 1 : 0) +
           (has_decoy_type(parameters) ? 1 : 0);
}

void check_consistent(const CohortParameters& parameters) {
    const auto& p = parameters;
    check_range("marker", p.marker_min, p.marker_max);
    check_range("housekeeping", p.housekeeping_min, p.housekeeping_max);
    check_range("background", p.background_min, p.background_max);
    check_probability("niche", p.niche_base, p.niche_gain);
    check_probability("second_niche", p.second_niche_base, p.second_niche_gain);
    check_probability("decoy", p.decoy_base, p.decoy_gain);
    // Beyond this, single precision cannot hold the phase of a wave.
    constexpr double most_lengths = 1e5;
    if (p.smooth_sd > 0 && p.field_size > most_lengths * p.smooth_length) {
        throw InputError(
            fmt::format("smooth_length ({}) is too short for field_size ({}). Raise it to {:g} or more.",
                        p.smooth_length, p.field_size, p.field_size / most_lengths));
    }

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
