#include "study/cohort/targets.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "spide/error.hpp"
#include "spide/simulate/true_effects.hpp"
#include "study/cohort/estimation.hpp"
#include "study/cohort/settings.hpp"

namespace spide::study {
namespace {

/// Whether some genes have a mean slope beside that of `effect`.
bool has_unlisted_slopes(const CohortParameters& p) {
    return has_spillover(p) || p.common_slope_sd != 0 || p.subtype_sd != 0 || p.outlier_slope != 0 ||
           p.shared_niche != 0 || p.covariate_slope != 0;
}

/// Whether some effects are the same in all stages after the first.
bool has_two_group_effects(const CohortParameters& p) {
    return (p.beta != 0 && p.n_planted > 0) || p.beta_density != 0 || p.beta_reversing != 0;
}

bool has_sample_column(const CohortParameters& p, const std::string& name) {
    for (std::size_t i = 1; i <= p.n_covariates; ++i) {
        if (name == fmt::format("covariate{}", i)) return true;
    }
    return (name == "slide" && p.n_slides > 1) || (name == "pair" && p.paired);
}

/// What turns a difference between the two conditions into the comparison's estimate.
double factor_of(const SimulatedCohort& data, const Comparison& comparison) {
    const auto [reference, tested] = data.truth.mean_scores;
    const double tested_share =
        static_cast<double>(std::ranges::count_if(data.cohort.samples, &Sample::responder)) /
        static_cast<double>(data.cohort.samples.size());
    switch (comparison.kind) {
        case Comparison::Kind::level:
            return static_cast<double>(comparison.level) / (tested - reference);
        case Comparison::Kind::trend:
            return 1 / (tested - reference);
        case Comparison::Kind::pooled:
            return reference / (tested - reference) + tested_share;
        case Comparison::Kind::groups:
        case Comparison::Kind::any:
            break;
    }
    return 1;
}

}  // namespace

void check_targets(const Task& task, const FitOptions& options) {
    const auto require = [](bool holds, std::string_view message) {
        if (!holds) throw InputError(std::string(message));
    };
    const auto [condition, pooled, gene_sets] = options.tests;
    const bool has_two_groups = options.condition == ConditionChoice::given && !pooled;
    if (has_two_groups && !gene_sets && options.covariates.empty()) return;
    require(!task.source,
            "test, condition and covariates need the simulator's data, whose truth is known for them. "
            "Leave them out for a pilot, a template or a generator.");
    const CohortParameters p = cohort_fields().build(task.data);
    require(!(condition && pooled),
            "a study scores one test of each arm. Give condition and pooled an arm each.");
    require(condition || options.covariates.empty(), "the pooled test uses no covariates. Leave them out.");
    require(options.condition != ConditionChoice::stage || p.n_stages > 2,
            "condition is stage. Set n_stages to 3 or more.");
    require(options.condition != ConditionChoice::score || p.score_spread > 0,
            "condition is score. Set score_spread above 0.");
    require(!gene_sets || p.module_sd > 0,
            "the gene sets of a study are its modules. Set module_sd above 0.");
    require(!gene_sets || options.condition != ConditionChoice::stage,
            "a study scores gene sets on one contrast. Leave out condition, or make it score.");
    require((has_two_groups && !gene_sets) || !has_two_group_effects(p),
            "the truth for this test is known only for `effect`. Set beta, beta_density and beta_reversing "
            "to 0.");
    require(!pooled || !has_unlisted_slopes(p),
            "the pooled test would rightly call slopes that the truth does not list. Set spillover, "
            "common_slope_sd, subtype_sd, outlier_slope, shared_niche and covariate_slope to 0.");
    for (const std::string& name : options.covariates) {
        require(has_sample_column(p, name), fmt::format("covariates has {:?}, which these samples lack. "
                                                        "n_covariates gives covariate1, covariate2 and "
                                                        "so on, n_slides gives slide, and paired gives pair.",
                                                        name));
    }
}

std::vector<double> true_estimates(const SimulatedCohort& data, const Fit& fit,
                                   std::span<const double> sigma) {
    const OwnColumn* const own_sigma = fit.own_column("sigma");
    const double factor = factor_of(data, fit.comparison);
    std::vector<double> estimates(fit.n_genes * fit.pairs.size());
    for (const double each : sigma) {
        const auto effects =
            spread_effects(true_effects(data.cohort, data.truth, each), fit.n_genes, fit.pairs);
        for (std::size_t row = 0; row < effects.size(); ++row) {
            if (each == sigma[0] || (own_sigma && own_sigma->values[row] == each))
                estimates[row] = factor * effects[row];
        }
    }
    return estimates;
}

Truth truth_of_sets(const SimulatedCohort& data, std::span<const TypePair> pairs,
                    std::span<const double> effects) {
    const std::vector<GeneSet>& sets = data.cohort.gene_sets;
    std::vector<TrueEffect> of_sets;
    for (std::uint32_t set = 0; set < sets.size(); ++set) {
        for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
            double sum = 0;
            for (const std::uint32_t gene : sets[set].genes) {
                if (data.truth.verdict(gene, pairs[pair]) == Verdict::true_call)
                    sum += effects[gene * pairs.size() + pair];
            }
            if (sum != 0)
                of_sets.push_back({set, pairs[pair], sum / static_cast<double>(sets[set].genes.size())});
        }
    }
    return truth_of_effects(std::move(of_sets), sets.size(), data.truth.pair);
}

}  // namespace spide::study
