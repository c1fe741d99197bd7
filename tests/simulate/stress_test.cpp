#include <algorithm>
#include <cmath>
#include <numbers>

#include "simulate/cohorts.hpp"
#include "simulate/log_means.hpp"
#include "simulate/smooth_field.hpp"
#include "spide/error.hpp"
#include "spide/niche/density.hpp"
#include "spide/simulate/cohort.hpp"
#include "spide/stats/summary.hpp"
#include "support/same_bits.hpp"

namespace spide {
namespace {

constexpr Seed seed{11};

using Change = void (*)(CohortParameters&);

/// The scenarios of scenarios/stress.json, in its order.
constexpr std::array<Change, 10> scenarios{
    [](auto& p) { p.slope_sd = 1; },
    [](auto& p) { p.composition_shift = 0.85, p.beta_composition = 3; },
    [](auto& p) { p.smooth_sd = 0.5; },
    [](auto& p) { p.depth_niche = 0.3; },
    [](auto& p) { p.depth_niche = p.depth_response = 0.3; },
    [](auto& p) { p.shared_niche = 0.4, p.shared_response = std::numbers::ln2; },
    [](auto& p) { p.spillover = 0.3; },
    [](auto& p) { p.decoy_base = 0.1, p.decoy_gain = 0.7, p.beta_density = 0.5; },
    [](auto& p) { p.responder_every = 4, p.size_sd = 0.8, p.slope_sd = 1; },
    [](auto& p) { p.beta_reversing = 1; }};

CohortParameters small() {
    return {.n_samples = 5,
            .n_per = 151,
            .n_genes = 40,
            .n_markers = 6,
            .n_housekeeping = 10,
            .n_planted = 2,
            .n_flat = 1,
            .beta_ct = 0.7,
            .min_total = 0,
            .stress_share = 0.2};
}

CohortParameters everything() {
    auto parameters = small();
    for (const Change change : scenarios) change(parameters);
    return parameters;
}

double plain_field(const CohortParameters& p, std::size_t gene, const Cell& cell) {
    double sum = 0;
    for (std::size_t j = 0; j < 16; ++j) {
        Stream stream{seed, Purpose::smooth_field, gene, cell.sample * 16 + j};
        const auto uniform = [&] { return ((stream.bits() >> 9U) + 0.5) * 0x1p-23; };
        const double size = std::sqrt(-2 * std::log(uniform())) / p.smooth_length;
        const double direction = 2 * std::numbers::pi * uniform();
        sum += std::cos(size * (std::cos(direction) * cell.x + std::sin(direction) * cell.y) +
                        2 * std::numbers::pi * uniform());
    }
    return p.smooth_sd * std::sqrt(2.0 / 16) * sum;
}

/// A cohort's means, entry by entry and in double precision.
class PlainMeans {
public:
    explicit PlainMeans(const CohortParameters& parameters)
        : p_(parameters), data_(simulate_cohort(p_, seed)), genes_(simulate_genes(p_, seed)) {
        const auto densities = niche_densities(data_.cohort, 50);
        for (std::size_t i = 0; i < data_.cohort.cells.size(); ++i)
            zeta_.push_back(std::log1p(densities.at(i, 1)));
        const double centre = mean(zeta_);
        const double spread = standard_deviation(zeta_);
        for (double& z : zeta_) z = (z - centre) / spread;

        auto untied = p_;
        untied.depth_niche = untied.depth_response = 0;
        for (const auto& sample : simulate_tissue(untied, seed)) {
            offsets_.push_back(sample.offset);
            for (const auto& cell : sample.cells) libraries_.push_back(cell.log_library);
        }
    }

    [[nodiscard]] const Cohort& cohort() const { return data_.cohort; }

    [[nodiscard]] std::vector<double> of_gene(std::size_t gene) const {
        const auto& cells = data_.cohort.cells;
        std::vector<double> own(cells.size());
        for (std::size_t i = 0; i < cells.size(); ++i) own[i] = std::exp(log_mean(gene, i));
        std::vector<double> mixed = own;
        for (std::size_t i = 0; i < cells.size() && p_.spillover > 0; ++i) {
            std::vector<double> near;
            for (std::size_t j = 0; j < cells.size(); ++j) {
                if (j != i && cells[j].sample == cells[i].sample &&
                    std::hypot(cells[j].x - cells[i].x, cells[j].y - cells[i].y) <= 20) {
                    near.push_back(own[j]);
                }
            }
            if (!near.empty()) mixed[i] = (1 - p_.spillover) * own[i] + p_.spillover * mean(near);
        }
        return mixed;
    }

private:
    [[nodiscard]] double log_mean(std::size_t g, std::size_t i) const {
        const Cell& cell = data_.cohort.cells[i];
        const GeneTruth& gene = data_.truth.genes[g];
        const double a = cell.type == 0;
        const double r = cell.sample % p_.responder_every == 0;
        const double k = gene.stress != StressEffect::none;
        const double rho = cell.x / 500;
        const auto normal = [&](Purpose purpose) { return Stream(seed, purpose, g, cell.sample).normal(); };
        return std::log(gene.marker_of == cell.type ? gene.mean : genes_[g].off_type_mean) + libraries_[i] +
               p_.sample_sd * normal(Purpose::sample_intercepts) +
               a * r * (gene.effect == GeneEffect::planted) * p_.beta * rho +
               a * r * (gene.effect == GeneEffect::flat) * p_.beta_ct +
               a * p_.slope_sd * normal(Purpose::sample_slopes) * (rho - 0.5) +
               k * p_.beta_composition * a * r * (offsets_[cell.sample] - 0.3) +
               (p_.smooth_sd > 0 ? plain_field(p_, g, cell) : 0) +
               (p_.depth_niche + p_.depth_response * r) * zeta_[i] +
               k * (p_.shared_niche * zeta_[i] + p_.shared_response * r) +
               k * p_.beta_density * a * r * zeta_[i] + k * p_.beta_reversing * a * (2 * r - 1) * (rho - 0.5);
    }

    CohortParameters p_;
    SimulatedCohort data_;
    std::vector<SimulatedGene> genes_;
    std::vector<double> zeta_;
    std::vector<double> libraries_;
    std::vector<double> offsets_;
};

/// The largest difference between the simulator's log means and the plain ones.
double largest_error(const CohortParameters& parameters) {
    const PlainMeans plain(parameters);
    const auto genes = simulate_genes(parameters, seed);
    const auto samples = simulate_tissue(parameters, seed);
    const LogMeans model(parameters, seed, genes, samples, {});
    double largest = 0;
    for (std::size_t g = 0; g < genes.size(); ++g) {
        std::vector<Floats> log_means;
        for (std::size_t s = 0; s < samples.size(); ++s) model.append(g / tile_width, s, log_means);
        const auto expected = plain.of_gene(g);
        for (std::size_t i = 0; i < expected.size(); ++i) {
            const double error = std::abs(log_means.at(i)[g % tile_width] - std::log(expected[i]));
            largest = std::max(largest, std::isnan(error) ? INFINITY : error);
        }
    }
    return largest;
}

/// Single precision, on phases of up to 30 radians.
constexpr double tolerance = 1e-4;

TEST(Stress, EachScenarioFollowsItsFormula) {
    for (std::size_t i = 0; i < scenarios.size(); ++i) {
        auto parameters = small();
        scenarios[i](parameters);

        EXPECT_LT(largest_error(parameters), tolerance) << "scenario " << i;
    }
}

class StressKernels : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(StressKernels);

TEST_P(StressKernels, AllScenariosTogetherFollowTheirFormulas) {
    EXPECT_LT(largest_error(everything()), tolerance);
}

TEST(Stress, CountsAreDrawnFromThoseMeans) {
    auto parameters = everything();
    parameters.bcv_floor = parameters.bcv_scale = 0;
    parameters.marker_min = parameters.housekeeping_min = parameters.background_min = 20;
    parameters.marker_max = parameters.housekeeping_max = parameters.background_max = 40;

    const PlainMeans plain(parameters);

    std::vector<double> z;
    for (std::size_t g = 0; g < parameters.n_genes; ++g) {
        for (std::size_t i = 0; const double mu : plain.of_gene(g))
            z.push_back((plain.cohort().counts.at(g, i++) - mu) / std::sqrt(mu));
    }
    EXPECT_NEAR(mean(z), 0, 4 / std::sqrt(z.size()));
    EXPECT_NEAR(standard_deviation(z), 1, 4 / std::sqrt(z.size()));
}

TEST(Stress, TheSmoothFieldHasAGaussianCovariance) {
    const std::vector<SimulatedCell> cells{{{70, 20}}, {{70, 70}}, {{170, 20}}, {{370, 420}}};
    std::vector<std::vector<double>> values(cells.size());

    for (std::size_t draw = 0; draw < 1000; ++draw) {
        std::vector<Floats> field(cells.size());
        add_smooth_field({seed, draw / 10 * tile_width, draw % 10, 0.5, 100}, cells, field);
        for (std::size_t i = 0; i < cells.size(); ++i)
            values[i].insert(values[i].end(), field[i].begin(), field[i].end());
    }

    // Four standard errors of 16,000 draws.
    EXPECT_NEAR(mean(values[0]), 0, 0.016);
    EXPECT_NEAR(standard_deviation(values[0]), 0.5, 0.011);
    EXPECT_NEAR(correlation(values[0], values[1]), std::exp(-0.125), 0.01);
    EXPECT_NEAR(correlation(values[0], values[2]), std::exp(-0.5), 0.02);
    EXPECT_NEAR(correlation(values[0], values[3]), 0, 0.032);
}

TEST(Stress, CompositionSpreadsTheIndexCellsEvenlyAboveTheOffset) {
    auto parameters = small();
    parameters.n_samples = 400;
    parameters.composition_shift = 0.85;

    const auto samples = simulate_tissue(parameters, seed);

    std::vector<double> offsets;
    std::array<std::vector<double>, 2> places;
    for (const auto& sample : samples) {
        offsets.push_back(sample.offset / 0.85);
        for (const auto& cell : sample.cells) {
            if (cell.cell.type == 0)
                places[0].push_back((cell.potential - sample.offset) / (1 - sample.offset));
            if (cell.cell.type == 2) places[1].push_back(cell.potential);
        }
    }
    for (const auto& uniform : {offsets, places[0]}) {
        EXPECT_GT(std::ranges::min(uniform), 0);
        EXPECT_LT(std::ranges::max(uniform), 1);
        EXPECT_NEAR(mean(uniform), 0.5, 4 / std::sqrt(12 * uniform.size()));
    }
    // C cells stay, with a density proportional to 0.9 − 0.75ρ.
    EXPECT_NEAR(mean(places[1]), 0.2 / 0.525, 4 / std::sqrt(12 * places[1].size()));
}

TEST(Stress, TheDecoyTakesOverCellsAlongThePotentialAndComesLast) {
    for (const Layout layout : {Layout::gradient, Layout::multiniche}) {
        auto parameters = small();
        parameters.layout = layout;
        parameters.n_per = 4000;
        parameters.n_markers = 4;
        parameters.decoy_base = 0.1;
        parameters.decoy_gain = 0.7;

        const auto [cohort, truth] = simulate_cohort(parameters, seed);

        ASSERT_EQ(cohort.types.size(), layout == Layout::gradient ? 4U : 5U);
        std::vector<double> residuals;
        std::vector<double> potentials;
        for (std::size_t i = 0; i < cohort.cells.size(); ++i) {
            const bool decoy = cohort.cells[i].type == cohort.types.size() - 1;
            if (!decoy && cohort.cells[i].type != 2) continue;
            residuals.push_back(decoy - (0.1 + 0.7 * truth.potential[i]));
            potentials.push_back(truth.potential[i]);
        }
        EXPECT_NEAR(mean(residuals), 0, 2 / std::sqrt(residuals.size()));
        EXPECT_NEAR(correlation(residuals, potentials), 0, 4 / std::sqrt(residuals.size()));
    }
}

TEST(Stress, SizesAreLogNormalAboveTheirFloor) {
    const CohortParameters parameters{.n_samples = 1000, .responder_every = 4, .size_sd = 0.8, .min_per = 50};

    const auto samples = simulate_tissue(parameters, seed);

    std::vector<double> sizes;
    sizes.reserve(samples.size());
    for (const auto& sample : samples)
        sizes.push_back(std::log(static_cast<double>(sample.cells.size()) / 300));
    EXPECT_DOUBLE_EQ(std::ranges::min(sizes), std::log(50 / 300.0));
    // Four standard errors of each quartile.
    EXPECT_NEAR(quantile(sizes, 0.25), -0.32 - 0.6745 * 0.8, 0.14);
    EXPECT_NEAR(quantile(sizes, 0.75), -0.32 + 0.6745 * 0.8, 0.14);
    EXPECT_EQ(std::ranges::count_if(samples, [](const auto& sample) { return sample.traits.responder(); }),
              250);
}

TEST(Stress, StressedGenesAreDrawnFromTheIndexMarkersAndHousekeeping) {
    const auto genes = simulate_genes({.beta_reversing = 1}, seed);

    std::size_t n_stressed = 0;
    double n_planted = 0;
    for (const SimulatedGene& gene : genes) {
        const GeneTruth& truth = gene.truth;
        if (truth.stress == StressEffect::none) continue;
        EXPECT_TRUE(truth.marker_of == 0U || truth.category == GeneCategory::housekeeping);
        ++n_stressed;
        n_planted += truth.effect == GeneEffect::planted ? 1 : 0;
    }
    EXPECT_EQ(n_stressed, 250U);
    EXPECT_NEAR(n_planted, 250 * 600 / 2000.0, 4 * 6.8);
}

TEST(Stress, EachScenarioHasItsOwnTruth) {
    // A call on (A, B), (A, C) and (B, A) is true, false or neither.
    const auto verdicts = [](const CohortParameters& parameters, GeneEffect effect) {
        const Truth truth = simulate_cohort(parameters, seed).truth;
        const auto gene = std::ranges::find_if(truth.genes, [&](const GeneTruth& each) {
            return each.effect == effect && each.category == GeneCategory::housekeeping;
        });
        const auto number = static_cast<std::size_t>(gene - truth.genes.begin());
        std::string text;
        for (const TypePair pair : {TypePair{0, 1}, {0, 2}, {1, 0}})
            text += "ft-"[static_cast<int>(truth.verdict(number, pair))];
        return text;
    };
    std::vector<std::string> found;

    for (const Change change : scenarios) {
        auto parameters = small();
        parameters.stress_share = 1;
        change(parameters);
        std::string text =
            verdicts(parameters, GeneEffect::none) + " " + verdicts(parameters, GeneEffect::planted);
        parameters.spillover = 0.3;
        found.push_back(text + " " + verdicts(parameters, GeneEffect::none));
        EXPECT_EQ(verdicts(parameters, GeneEffect::planted), "t--");
    }

    const std::string plain = "fff t-f fff";
    EXPECT_EQ(found, (std::vector<std::string>{plain, "fff t-f ---", plain, plain, plain, plain,
                                               "fff t-- fff", "tff t-f t--", plain, "t-f t-f t--"}));
}

TEST(Stress, ACohortWithoutNicheCellsHasNoZeta) {
    auto parameters = everything();
    parameters.niche_base = parameters.niche_gain = 0;

    for (const auto& sample : simulate_tissue(parameters, seed)) {
        for (const auto& cell : sample.cells) ASSERT_EQ(cell.zeta, 0);
    }
}

TEST(Stress, RefusesParametersThatDoNotFitTogether) {
    std::vector bad(3, everything());
    bad[0].decoy_gain = 0.95;
    bad[1].smooth_length = 1e-3;
    bad[2].n_markers = 8;

    for (const auto& parameters : bad) EXPECT_THROW(check_consistent(parameters), InputError);
}

// If this fails, stored results describe other data: raise cohort_simulator_version, then record the new
// value.
TEST(Stress, KeepsTheDataOfItsVersionEverywhere) {
    if (simd_target() == "scalar") GTEST_SKIP() << "this CPU has no fused multiply-add";
    const auto checksum = [] { return test::checksum(simulate_cohort(everything(), seed).cohort); };

    test::expect_same_bits_everywhere(checksum);
    EXPECT_EQ(std::pair(cohort_simulator_version, checksum()),
              std::pair(1, std::uint64_t{6763840976761874610U}));
}

}  // namespace
}  // namespace spide
