// From patients' slopes to estimates and evidence, against the plain implementation.

#include <gtest/gtest.h>

#include <cmath>

#include "model/ebslopes/adjustment.hpp"
#include "model/ebslopes/size_factors.hpp"
#include "model/ebslopes/slope_contrasts.hpp"
#include "model/inputs/cell_selection.hpp"
#include "numerics/symmetric.hpp"
#include "plain_ebslopes.hpp"
#include "spide/niche/log_densities.hpp"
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

std::vector<test::PlainGene> plain_genes(const SlopeModel& model) {
    std::vector<test::PlainGene> genes(n_genes);
    const auto abundances = model.abundances();
    model.for_each_tile([&](std::size_t tile, const PatientSlopes& slopes, const WeightedPatients& patients) {
        for (std::size_t lane = 0; lane < genes_in_tile(tile, n_genes); ++lane) {
            const auto in_lane = [&](std::span<const Doubles> entries) {
                std::vector<double> values;
                for (const Doubles& entry : entries) values.push_back(entry[lane]);
                return values;
            };
            test::PlainGene& gene = genes[tile * tile_width + lane];
            const Between between = model.between(tile);
            for (std::size_t i = 0; i < n_patients; ++i) {
                gene.slopes.emplace_back(MatrixXd::Map(in_lane(slopes[i].slope).data(), n_slopes, 1));
                gene.weights.push_back(unpack(in_lane(patients.weight(i)), n_slopes));
                gene.variances.emplace_back(unpack(in_lane(slopes[i].variance), n_slopes) +
                                            between.multiplier[lane] * unpack(between.shared, n_slopes));
            }
            gene.idle_variance = slopes.idle_variance[lane];
            gene.ratios = ratios_of(model.index().model().cohort(), tile * tile_width + lane);
            gene.abundance = abundances[tile * tile_width + lane];
        }
    });
    return genes;
}

void expect_plain_result(const SlopeModel& model, const IndexScores& index, const Eigen::VectorXd& labels,
                         const test::PlainResult& expected) {
    const SlopeContrasts found = slope_contrasts(model, index, labels);
    const Eigen::VectorXd contrast = model.design().contrast(labels);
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
            ASSERT_NEAR(found.variances[g * n_slopes + k], variance, tolerance * variance);
            ASSERT_NEAR(found.estimates[g * n_slopes + k], expected.estimates(static_cast<Index>(g), k),
                        tolerance * std::sqrt(variance));
        }
    }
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
    const NicheDensities densities = log_densities(cohort, 50);
    IndexModel cells(cohort, densities, index_cells(cohort, every_cell(cohort), 0, 3),
                     {.slope_penalty = 0.1});
    cells.set_log_size_factors(log_size_factors(cells.model()));
    const PatientDesign design(cohort.samples, cells.patients());
    std::vector<PatientSlopes> workspace;
    SlopeModel model(cells, workspace);
    model.start(design);
    ASSERT_EQ(model.usable_genes().size(), n_genes);
    Eigen::VectorXd real(n_patients);
    for (Index i = 0; const Sample& sample : cohort.samples) real[i++] = sample.responder ? 1 : 0;
    const Eigen::VectorXd trend = Eigen::VectorXd::LinSpaced(n_patients, 0, 1);

    const PatientScores scores = patient_scores(model, TypeMeans(cohort));
    const IndexScores index{scores, find_programmes(model, scores), {0, 1, 2}, n_pairs};

    const auto genes = plain_genes(model);
    const test::PlainResult of_real = test::plain_ebslopes(genes, real, n_pairs);
    EXPECT_GT(of_real.n_programmes, 1);
    EXPECT_GT(of_real.n_protected, 0);
    expect_plain_result(model, index, real, of_real);
    expect_plain_result(model, index, trend, test::plain_ebslopes(genes, trend, n_pairs));
}

}  // namespace
}  // namespace spide
