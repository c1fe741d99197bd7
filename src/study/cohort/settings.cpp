#include "study/cohort/settings.hpp"

#include <array>

#include "study/cohort/demand.hpp"
#include "study/cohort/domain.hpp"
#include "study/parameters/placement.hpp"

namespace spide::study {

namespace {

constexpr Range genes{0, 1e6};
constexpr Range share{0, 1};
constexpr Range length{1e-3, 1e7};
constexpr Range log_effect{-10, 10};

void set_tests(FitOptions& options, const Value& value) {
    constexpr std::array<std::string_view, 3> names{"condition", "pooled", "gene_sets"};
    std::array<bool, names.size()> chosen{};
    for (const std::string& name : std::get<std::vector<std::string>>(value))
        chosen.at(match_name(name, names, "test")) = true;
    const auto [condition, pooled, gene_sets] = chosen;
    options.tests = {condition || !pooled, pooled, gene_sets};
}

}  // namespace

const Fields<EffectParameters>& effect_fields() {
    using P = EffectParameters;
    static const Fields<P> fields{
        {"effect", &P::effect, log_effect, "Mean difference of slopes in a responsive gene, as in estimate"},
        {"effect_spread", &P::effect_spread, share, "Sizes are uniform within effect * (1 +- this)"},
        {"effect_down", &P::effect_down, share, "Chance that an effect has the opposite sign"},
        {"effect_sigma", &P::effect_sigma, length, "Bandwidth of the densities that slopes are planted on"},
        {"effect_pool", &P::effect_pool, share, "Share of the genes, from the brightest, that may respond"},
        {"n_responsive", &P::n_responsive, genes, "Genes with an effect, where effect is not 0"},
        {"effect_index", &P::effect_index, "Their index types; empty means A, or a template's commonest"},
        {"effect_niche", &P::effect_niche,
         "Their niche types; empty means B, or a template's next commonest"},
        {"n_other", &P::n_other, genes, "Further genes with an effect, in other pairs of types"},
        {"other_index", &P::other_index, "Their index types; empty means all"},
        {"other_niche", &P::other_niche, "Their niche types; empty means all"},
    };
    return fields;
}

const Fields<TemplateParameters>& template_fields() {
    using P = TemplateParameters;
    static const Fields<P> fields(
        {{"beta_ct", &P::beta_ct, log_effect,
          "Flat log fold change in the index type, whatever the neighbours"},
         {"n_flat", &P::n_flat, genes, "Genes with the flat effect, where beta_ct is not 0"}},
        &P::effects, effect_fields());
    return fields;
}

const Fields<PilotParameters>& pilot_fields() {
    using P = PilotParameters;
    static const Fields<P> fields(
        {{"S", &P::n_samples, {2, 1e4}, "Samples"},
         {"n_per", &P::n_per, {0, 1e7}, "Mean cells in a sample; 0 keeps those of the pilot"},
         {"gene_slope_sd",
          &P::gene_slope_sd,
          {0, 3},
          "SD of slopes between patients; 0 learns it from the pilot"},
         {"counted", &P::counted, "Types whose cells get counts from a pilot; empty means all"}},
        &P::planted, template_fields());
    return fields;
}

const Fields<CohortParameters>& cohort_fields() {
    using P = CohortParameters;
    constexpr Range gain{-1, 1};
    constexpr Range mean{1e-6, 1e6};
    constexpr Range flag{0, 1};
    constexpr Range per_sd{-2, 2};
    constexpr Range log_sd{0, 3};
    static const std::initializer_list<Field<P>> own{
        {"S", &P::n_samples, {2, 1e4}, "Samples"},
        {"n_per", &P::n_per, {1, 1e7}, "Cells in each sample"},
        {"field_size", &P::field_size, length, "Side of the square that holds a sample"},
        {"n_types", &P::n_types, {3, 25}, "Cell types: A, B, C, then bystanders; multiniche adds one"},
        {"layout",
         &P::layout,
         {"gradient", "clustered", "random", "multiniche", "patches"},
         "Shape of the potential"},
        {"n_bumps", &P::n_bumps, {1, 1e3}, "Bumps in a clustered potential"},
        {"bump_sd", &P::bump_sd, length, "Width of a bump"},
        {"niche_base", &P::niche_base, share, "Chance that a cell is B where the potential is 0"},
        {"niche_gain", &P::niche_gain, gain, "Rise in that chance where the potential is 1"},
        {"second_niche_base", &P::second_niche_base, share, "Like niche_base, for multiniche's added type"},
        {"second_niche_gain", &P::second_niche_gain, gain, "Like niche_gain, for multiniche's added type"},
        {"n_genes", &P::n_genes, {1, genes.max}, "Genes, before the filter"},
        {"n_markers", &P::n_markers, genes, "Markers of each type"},
        {"n_housekeeping", &P::n_housekeeping, genes, "Housekeeping genes"},
        {"n_planted", &P::n_planted, genes, "Genes of each category with the planted effect"},
        {"n_flat", &P::n_flat, genes, "Genes of each category with the flat effect"},
        {"marker_min", &P::marker_min, mean, "Lowest mean count of a marker in its own type"},
        {"marker_max", &P::marker_max, mean, "Highest mean count of a marker in its own type"},
        {"housekeeping_min", &P::housekeeping_min, mean, "Lowest mean count of a housekeeping gene"},
        {"housekeeping_max", &P::housekeeping_max, mean, "Highest mean count of a housekeeping gene"},
        {"background_min", &P::background_min, mean, "Lowest mean count of a background gene"},
        {"background_max", &P::background_max, mean, "Highest mean count of a background gene"},
        {"bcv_floor", &P::bcv_floor, {0, 10}, "BCV is bcv_floor + bcv_scale / sqrt(mean)"},
        {"bcv_scale", &P::bcv_scale, {0, 10}, "See bcv_floor"},
        {"beta", &P::beta, log_effect, "Planted log fold change where the potential is 1"},
        {"beta_ct", &P::beta_ct, log_effect, "Flat log fold change in type A, whatever the neighbours"},
        {"sample_sd", &P::sample_sd, log_sd, "SD of a gene's log level between samples"},
        {"library_sd", &P::library_sd, log_sd, "SD of the log depth of cells"},
        {"min_total", &P::min_total, {0, 1e9}, "A gene with fewer counts in all is dropped, unless planted"},
        {"stress_share", &P::stress_share, share, "Share of the genes that are stressed"},
        {"zeta_sigma", &P::zeta_sigma, length, "Bandwidth of zeta, the standardised log density of B"},
        {"slope_sd", &P::slope_sd, log_sd, "SD between samples of a gene's slope on the potential, in A"},
        {"composition_shift", &P::composition_shift, share,
         "Most of the field that a sample's A cells avoid"},
        {"beta_composition", &P::beta_composition, log_effect, "Stressed genes' response to that share"},
        {"smooth_sd", &P::smooth_sd, log_sd, "SD of a smooth field for each gene and sample"},
        {"smooth_length", &P::smooth_length, length, "Correlation length of that field"},
        {"depth_niche", &P::depth_niche, per_sd, "Slope of the log depth of cells on zeta"},
        {"depth_response", &P::depth_response, per_sd, "Added to that slope in responders"},
        {"shared_niche", &P::shared_niche, per_sd, "Stressed genes' slope on zeta, in all cells"},
        {"shared_response", &P::shared_response, log_effect, "Stressed genes' response, in all cells"},
        {"spillover", &P::spillover, share, "Share of a cell's mean that comes from its neighbours"},
        {"spillover_radius", &P::spillover_radius, length, "Distance within which cells are neighbours"},
        {"decoy_base", &P::decoy_base, share, "Like niche_base, for C cells to become a decoy type"},
        {"decoy_gain", &P::decoy_gain, gain, "Like niche_gain, for C cells to become a decoy type"},
        {"beta_density", &P::beta_density, per_sd, "Stressed genes' slope on zeta, in responders' A cells"},
        {"beta_reversing", &P::beta_reversing, log_effect,
         "Stressed genes' slope in A: + in responders, else -"},
        {"responder_every", &P::responder_every, {2, 1e4}, "The first of every so many samples responds"},
        {"size_sd", &P::size_sd, {0, 2}, "SD of the log number of cells in a sample"},
        {"min_per", &P::min_per, {1, 1e7}, "Fewest cells in a sample, where size_sd is not 0"},
        {"patch_length", &P::patch_length, length, "Correlation length of the types' patches"},
        {"abundance_sd", &P::abundance_sd, log_sd, "SD between samples of a type's log odds, in patches"},
        {"clumping",
         &P::clumping,
         {0.1, 10},
         "How much commoner and more clumped B is in responders' patches"},
        {"level_sd", &P::level_sd, log_sd, "SD of a log-normal factor on each gene's means"},
        {"type_sd", &P::type_sd, log_sd, "SD of a gene's log level between types"},
        {"population_sd", &P::population_sd, log_sd, "SD of a gene's log level in each type of each sample"},
        {"psi_spread", &P::psi_spread, share, "Dispersions are uniform within psi * (1 +- this)"},
        {"gene_slope_sd", &P::gene_slope_sd, log_sd,
         "SD between samples of a gene's own slopes on densities"},
        {"gene_slope_spread", &P::gene_slope_spread, {0, 1}, "SD between genes of the log of that SD"},
        {"common_slope_sd", &P::common_slope_sd, log_sd, "SD of slopes that are the same in all samples"},
        {"common_slope_share", &P::common_slope_share, share, "Share of the genes with such a slope"},
        {"module_sd", &P::module_sd, log_sd, "SD between samples of a module's slopes on densities"},
        {"module_sizes", &P::module_sizes, {1, genes.max}, "Genes in each module"},
        {"factor_sd", &P::factor_sd, log_sd, "SD of a gene's loading on a smooth factor"},
        {"n_factors", &P::n_factors, {1, 100}, "Smooth factors, where factor_sd is not 0"},
        {"factor_share", &P::factor_share, share, "Share of the genes that load on each factor"},
        {"factor_length", &P::factor_length, length, "Correlation length of a factor"},
        {"subtype_sd", &P::subtype_sd, log_sd, "SD of a gene's log fold change between two subtypes"},
        {"subtype_share", &P::subtype_share, share, "Share of the genes that tell a type's subtypes apart"},
        {"subtype_slope", &P::subtype_slope, log_effect, "Slope of a subtype's log odds on the next type"},
        {"subtype_slope_sd", &P::subtype_slope_sd, log_sd, "SD of that slope between samples"},
        {"outlier_slope", &P::outlier_slope, log_effect, "One sample's added slope in (A, B)"},
        {"outlier_share", &P::outlier_share, share, "Share of the genes with that slope"},
        {"spillover_response", &P::spillover_response, gain, "Added to spillover in responders"},
        {"spillover_spread", &P::spillover_spread, share, "A sample's spillover is times 1 +- this"},
        {"spillover_slide_spread", &P::spillover_slide_spread, share,
         "A slide's spillover is times 1 +- this"},
        {"n_stages", &P::n_stages, {2, 100}, "Stages that samples take in turn; all but the first respond"},
        {"score_spread", &P::score_spread, {0, 0.5}, "A sample's score is uniform within its stage +- this"},
        {"paired", &P::paired, flag, "1 if a patient gives a sample of each condition or stage"},
        {"pair_correlation", &P::pair_correlation, share, "Correlation between a patient's samples"},
        {"n_slides", &P::n_slides, {1, 1e4}, "Slides that hold the samples"},
        {"slide_share", &P::slide_share, share,
         "Responders' share of an odd slide, and others' of an even one"},
        {"stratify", &P::stratify, flag, "1 if the pairs, or else the slides, are strata"},
        {"n_covariates", &P::n_covariates, {0, 100}, "Standard normal covariates of the samples"},
        {"covariate_shift", &P::covariate_shift, log_effect, "Added to the first covariate in responders"},
        {"covariate_slope", &P::covariate_slope, per_sd, "Slope in (A, B) for each unit of that covariate"},
        {"covariate_share", &P::covariate_share, share, "Share of the genes with that slope"},
        {"effect_module",
         &P::effect_module,
         {0, max_set_size},
         "The module that responds, from 1; 0 for none"},
    };
    static const Fields<P> fields(own, &P::effects, effect_fields());
    return fields;
}

const Fields<FitOptions>& fit_fields() {
    using O = FitOptions;
    static const Fields<O> fields{
        {"sigma", &O::sigma, {1e-9, 1e9}, "Bandwidths of the niche densities, in the coordinates' unit"},
        {"design", &O::design, {"celltype-response", "niche-only"}, "Terms of the model"},
        {"re.prop", &O::re_prop, {1e-6, 1}, "Share of cells that the variance components use"},
        {"re.maxit", &O::re_maxit, {1, 1e3}, "Most passes of the variance components' loop"},
        {"psi.cells", &O::psi_cells, {10, 1e9}, "Cells that dispersions are estimated from"},
        {"min.cells", &O::min_cells, {1, 1e9}, "Fewest cells of a type for a sample to count in twostage"},
        {"index", &O::index, "Types to test as index; empty means all"},
        {"niche", &O::niche, "Types to use as niche; empty means all"},
        {"depth",
         &O::depth,
         {"library", "none"},
         "Whether slopes adjusts for the log of a cell's total count"},
        {"gate",
         &O::screen,
         {"pooled_or_heterogeneity", "filtered", "heterogeneity", "all"},
         "Which triplets slopes may call for a difference between conditions"},
        {{"test", "What ebslopes tests: condition, pooled (any slope at all), or both", ValueType::names,
          std::vector<std::string>{"condition"}},
         set_tests},
        {"condition",
         &O::condition,
         {"given", "stage", "score"},
         "In a study: two groups, each stage, or a trend in the score"},
        {"covariates", &O::covariates, "In a study: columns of the samples to adjust for"},
    };
    return fields;
}

const Fields<TestOptions>& test_fields() {
    using O = TestOptions;
    static const Fields<O> fields{
        {"df.method", &O::df_method, {"between", "satterthwaite"}, "Degrees of freedom"},
        {"combine", &O::combine, {"cauchy", "cauchy-one-sided", "brown"}, "Combiner of p-values"},
    };
    return fields;
}

Parameters arm_parameters() {
    static const std::vector<Parameter> parameters =
        concatenated({fit_fields().parameters(), test_fields().parameters()});
    return parameters;
}

}  // namespace spide::study

namespace spide {

using namespace study;

CohortParameters parse_cohort_parameters(std::span<const std::string> assignments) {
    CohortParameters parameters =
        cohort_fields().build(parse_assignments(assignments, cohort_fields().parameters(), "data parameter"));
    check_consistent(parameters);
    check_memory(cohort_bytes(parameters));
    return parameters;
}

TemplateParameters parse_template_parameters(std::span<const std::string> assignments) {
    return template_fields().build(
        parse_assignments(assignments, template_fields().parameters(), "parameter of a template"));
}

ArmOptions parse_arm_options(std::string_view method, std::span<const std::string> assignments) {
    const Settings settings = parse_assignments(assignments, arm_parameters(), "arm option");
    refuse_ignored(cohort_domain(), method, settings);
    return {fit_fields().build(settings), test_fields().build(settings), settings.contains("sigma")};
}

std::string describe_cohort_parameters() {
    return describe(cohort_fields().parameters());
}

std::string describe_arm_options() {
    return describe(arm_parameters());
}

}  // namespace spide
