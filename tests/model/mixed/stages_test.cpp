// Each stage of the mixed model, started from the values that R had before it.

#include <algorithm>
#include <cmath>

#include "model/mixed/converged_fit.hpp"
#include "model/mixed/gene_totals.hpp"
#include "model/mixed/shared_fit.hpp"
#include "model/mixed/standard_errors.hpp"
#include "model/reference_arm.hpp"
#include "spide/model/testing.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

using test::reference_arm;
using test::reference_arms;
using test::ReferenceFit;

/// How far single precision may move a stage's t.
constexpr double t_tolerance = 0.005;

bool is_converged(const ReferenceFit& reference) {
    return reference.arm.name == "nested_converged";
}

BandwidthFit errors_at(const ReferenceFit& reference, std::span<const TileFit> fits, ErrorModel errors,
                       bool capped) {
    const auto caps = capped ? predictor_caps(reference.model, fits) : std::vector<Floats>{};
    return standard_errors(
        reference.model, fits, reference.pairs,
        {errors, reference.penalties(), caps, reference.design_values("df_satterthwaite"), 8});
}

BandwidthFit errors_at(const ReferenceFit& reference, std::span<const TileFit> fits) {
    return errors_at(reference, fits,
                     reference.arm.groups.empty() ? ErrorModel::published_fixed : ErrorModel::pearson,
                     !is_converged(reference));
}

/// The largest gap from R's t, over the genes that are not `skipped`.
double worst_t_gap(const ReferenceFit& reference, const BandwidthFit& fit,
                   const std::vector<bool>& skipped = {}) {
    const auto table = reference.table("t");
    double worst = 0;
    for (std::size_t pair = 0; pair < reference.pairs.size(); ++pair) {
        const auto expected = table.numbers(test::reference_column(reference.pairs[pair]));
        for (std::size_t gene = 0; gene < expected.size(); ++gene) {
            if (!skipped.empty() && skipped[gene]) continue;
            const TripletEstimate& triplet = fit.triplets[gene * reference.pairs.size() + pair];
            EXPECT_EQ(triplet.status, TripletStatus::ok);
            worst = std::max(worst, std::abs(triplet.estimate / triplet.se - expected[gene]));
        }
    }
    return worst;
}

class Stages : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(Stages);

TEST_P(Stages, StandardErrorsMatchRGivenItsFit) {
    for (const auto& arm : reference_arms()) {
        const ReferenceFit reference(arm);

        const BandwidthFit fit = errors_at(reference, reference.fits);

        EXPECT_EQ(reference.model.design().n_columns(), reference.table("design").n_rows()) << arm.name;
        EXPECT_LT(worst_t_gap(reference, fit), t_tolerance) << arm.name;
        for (std::size_t gene = 0; const double expected : reference.table("genes").numbers("loglik")) {
            ASSERT_NEAR(fit.log_likelihood[gene++], expected, 0.01) << arm.name;
        }
    }
}

TEST_P(Stages, SatterthwaiteDfMatchRGivenItsFit) {
    for (const auto* name : {"intercept", "slope", "nicheonly"}) {
        const ReferenceFit reference(reference_arm(name));
        const CountModel& model = reference.model;
        const auto weights = mean_weights(model, reference.fits, predictor_caps(model, reference.fits));

        const auto df = satterthwaite_df(model, weights, reference.tau2);

        const auto expected = reference.design_values("df_satterthwaite");
        for (std::size_t j = model.design().n_random(); j < expected.size(); ++j) {
            if (!model.design().columns()[j].response) continue;
            EXPECT_NEAR(df[j - model.design().n_random()] / expected[j], 1, 1e-5)
                << name << reference.name_of(j);
        }
    }
}

TEST_P(Stages, SharedFitMatchesRGivenItsVarianceComponents) {
    for (const auto* name : {"fixed", "intercept", "slope", "nicheonly"}) {
        const ReferenceFit reference(reference_arm(name));

        const auto fits =
            fit_shared(reference.model, reference.penalties(), {25, reference.arm.options.psi_cells},
                       {Seed{}, Purpose::dispersion_cells});

        EXPECT_LT(worst_t_gap(reference, errors_at(reference, fits)), t_tolerance) << name;
        for (std::size_t gene = 0; gene < reference.model.n_genes(); ++gene) {
            ASSERT_NEAR(test::psi_of(fits, gene) / test::psi_of(reference.fits, gene), 1, 0.01) << name;
        }
    }
}

TEST_P(Stages, VarianceComponentsMatchR) {
    for (const auto& arm : reference_arms()) {
        if (arm.groups.empty()) continue;
        const ReferenceFit reference(arm);

        const auto tau2 = estimate_variance_components(reference.model, arm.options, Seed{});

        for (std::size_t m = 0; m < n_random_groups; ++m) {
            EXPECT_NEAR(tau2[m] / reference.tau2[m], 1, 1e-3) << arm.name;
        }
    }
}

TEST_P(Stages, ConvergenceMatchesRGivenItsVarianceComponents) {
    const ReferenceFit reference(reference_arm("nested_converged"));
    auto fits = fit_shared(reference.model, reference.penalties(), {25, reference.arm.options.psi_cells},
                           {Seed{}, Purpose::dispersion_cells});

    const std::size_t n_failed = converge_genes(reference.model, reference.penalties(), fits);

    // R stops up to 0.03 standard errors short of the maximum, and further in the genes that it flags.
    const auto genes = reference.table("genes");
    std::vector<bool> flagged;
    for (std::size_t gene = 0; gene < genes.n_rows(); ++gene) {
        flagged.push_back(genes.text("capped")[gene] != "0" || genes.text("psi_bound")[gene] != "0");
    }
    EXPECT_EQ(n_failed, 0U);
    EXPECT_LT(worst_t_gap(reference, errors_at(reference, fits), flagged), 0.05);
}

TEST_P(Stages, ConvergedFitEqualsTheGlmOracle) {
    const ReferenceFit reference(reference_arm("fixed"));
    const auto& gene_names = reference.model.cohort().genes;
    const auto gene_named = [&](const std::string& name) {
        return static_cast<std::size_t>(std::ranges::find(gene_names, name) - gene_names.begin());
    };
    auto fits = reference.fits;

    ASSERT_EQ(converge_genes(reference.model, {}, fits), 0U);

    const auto oracle = test::reference_table("oracle_coef");
    const auto coefficients = oracle.numbers("coef");
    const auto se = oracle.numbers("se");
    std::size_t n_compared = 0;
    for (std::size_t row = 0; row < oracle.n_rows(); ++row) {
        for (std::size_t j = 0; j < reference.model.design().n_columns(); ++j) {
            if (oracle.text("model")[row] != "glm" || oracle.text("column")[row] != reference.name_of(j))
                continue;
            EXPECT_NEAR(test::coefficient(fits, gene_named(oracle.text("gene")[row]), j), coefficients[row],
                        0.01 * se[row]);
            ++n_compared;
        }
    }
    EXPECT_EQ(n_compared, 30U * 19);
    const auto log_likelihoods = errors_at(reference, fits, ErrorModel::pearson, false).log_likelihood;
    const auto genes = test::reference_table("oracle_genes");
    for (std::size_t row = 0; row < genes.n_rows(); ++row) {
        if (genes.text("model")[row] != "glm") continue;
        EXPECT_NEAR(log_likelihoods[gene_named(genes.text("gene")[row])], genes.numbers("loglik")[row], 0.01);
    }
}

}  // namespace
}  // namespace spide
