// From patients' slopes to estimates and evidence, against the plain implementation.

#include <gtest/gtest.h>

#include <cmath>

#include "model/ebslopes/adjustment.hpp"
#include "model/ebslopes/constants.hpp"
#include "model/ebslopes/slope_contrasts.hpp"
#include "numerics/symmetric.hpp"
#include "plain_ebslopes.hpp"
#include "spide/niche/density.hpp"
#include "spide/simulate/cohort.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

constexpr std::size_t n_genes = 211;
constexpr std::size_t n_slopes = 3;
constexpr std::size_t n_patients = 15;
constexpr std::size_t n_pairs = 6;

Eigen::ArrayXd ratios_of(const Cohort& cohort, std::size_t gene) {
    Eigen::Array3d sums = Eigen::Array3d::Zero();
    Eigen::Array3d n_cells = sums;
    for (std::size_t i = 0; const Cell& cell : cohort.cells) {
        sums[cell.type] += cohort.counts.at(gene, i++);
        ++n_cells[cell.type];
    }
    return (sums / n_cells).tail(2) / (sums[0] / n_cells[0]);
}

test::PlainGene plain_gene(const SlopeModel& model, std::size_t number) {
    const std::size_t lane = number % tile_width;
    const MatrixXd identity = MatrixXd::Identity(n_slopes, n_slopes);
    MatrixXd directions(n_slopes, 2 * n_slopes);
    directions << identity, model.terms().to_estimates().cast<double>();
    test::PlainGene gene;
    gene.model_variances = gene.variances = MatrixXd(n_patients, 2 * n_slopes);
    for (std::size_t i = 0; i < n_patients; ++i) {
        const PatientSum sum = model.genes().sums.of(number / tile_width, i);
        const auto in_lane = [&](std::span<const Floats> entries) {
            Eigen::ArrayXd values(entries.size());
            std::ranges::transform(entries, values.begin(), [&](const Floats& entry) { return entry[lane]; });
            return values;
        };
        const MatrixXd noise =
            solve_symmetric(sum.information[lane] * model.terms().patients[i].spread, identity);
        const MatrixXd between = model.multiplier(number / tile_width)[lane] * model.between().covariance;
        const MatrixXd& weight = gene.weights.emplace_back(solve_symmetric(noise + between, identity));
        gene.slopes.emplace_back(noise * in_lane(sum.score).matrix());
        const Eigen::ArrayXd whole = congruent(weight, directions).diagonal();
        const Eigen::ArrayXd by_noise = congruent(congruent(noise, weight), directions).diagonal();
        gene.model_variances.row(static_cast<Index>(i)) = whole;
        gene.variances.row(static_cast<Index>(i)) =
            whole + by_noise * in_lane(sum.squares.first(2 * n_slopes));
        gene.expected_squares +=
            (n_slopes + weight.cwiseProduct(noise).sum() * sum.squares.back()[lane]) * (1 - 1.0 / n_patients);
    }
    return gene;
}

/// Returns the plain result, which it expects the real one to equal.
test::PlainResult expect_plain_result(const Cohort& cohort, const GeneSums& sums,
                                      const Eigen::VectorXd& labels) {
    const PatientDesign design(cohort.samples, sums.terms->counts->patients);
    const Eigen::VectorXd contrast = design.contrast(labels);
    SlopeModel model(sums, design);
    model.allow_for(contrast);
    std::vector<test::PlainGene> genes;
    for (const double abundance : model.abundances()) {
        const std::size_t number = genes.size();
        test::PlainGene& gene = genes.emplace_back(plain_gene(model, number));
        gene.ratios = ratios_of(cohort, number);
        gene.abundance = abundance;
    }
    test::PlainResult expected = test::plain_ebslopes(genes, labels, n_pairs);

    const TypeMeans means = type_means(cohort);
    const PatientScores scores = patient_scores(model, {means, 0});
    const IndexScores index{scores, find_programmes(model, scores), {0, 1, 2}, n_pairs};
    const SlopeContrasts found = slope_contrasts(model, index);
    ContrastScores raw = blank_scores(index.scores);
    score_contrasts(index.scores, {&contrast, 1}, {&raw, 1});
    Adjustment adjustment(n_genes, n_slopes);
    adjustment.fit(index, contrast, raw);

    // The kernels work in single precision, and eigenvectors magnify its rounding.
    constexpr double tolerance = 1e-3;
    EXPECT_EQ(std::ssize(index.programmes.loadings), expected.n_programmes);
    for (std::uint32_t k = 0; k < n_slopes; ++k) {
        EXPECT_NEAR(adjustment.evidence(k), expected.evidence[k], tolerance * (1 + expected.evidence[k]));
        for (std::size_t g = 0; g < n_genes; ++g) {
            const double variance = expected.variances(static_cast<Index>(g), k);
            EXPECT_NEAR(found.variances[g * n_slopes + k], variance, tolerance * variance);
            EXPECT_NEAR(found.estimates[g * n_slopes + k], expected.estimates(static_cast<Index>(g), k),
                        tolerance * std::sqrt(variance));
        }
    }
    return expected;
}

class SecondStage : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(SecondStage);

TEST_P(SecondStage, EqualsThePlainImplementationForConditionsAndForATrend) {
    CohortParameters parameters{.n_samples = n_patients,
                                .n_genes = n_genes,
                                .n_markers = 0,
                                .n_housekeeping = n_genes,
                                .n_planted = 0,
                                .housekeeping_min = 1,
                                .housekeeping_max = 3};
    parameters.layout = Layout::patches;
    parameters.module_sd = 0.3;
    parameters.type_sd = 0.5;
    parameters.effects.effect = 1.5;
    parameters.effect_module = 3;
    const Cohort cohort = simulate_cohort(parameters, Seed{1}).cohort;
    const IndexCounts counts(cohort, cells_by_type(cohort)[0], 3);
    const IndexTerms terms(cohort, counts, *narrow_log_densities(cohort, 50));
    const GeneSums sums(terms, ebslopes_constants.fit);
    ASSERT_EQ(sums.usable_genes().size(), n_genes);
    Eigen::VectorXd real(n_patients);
    for (Index i = 0; const Sample& sample : cohort.samples) real[i++] = sample.responder ? 1 : 0;
    const Eigen::VectorXd trend = Eigen::VectorXd::LinSpaced(n_patients, 0, 1);

    const test::PlainResult of_real = expect_plain_result(cohort, sums, real);
    expect_plain_result(cohort, sums, trend);

    EXPECT_GT(of_real.n_programmes, 1);
    EXPECT_GT(of_real.n_protected, 0);
}

}  // namespace
}  // namespace spide
