#include <algorithm>
#include <cmath>
#include <numbers>

#include "simulate/cohorts.hpp"
#include "simulate/dependence.hpp"
#include "simulate/lane_normals.hpp"
#include "simulate/log_means.hpp"
#include "simulate/smooth_field.hpp"
#include "spide/stats/summary.hpp"
#include "support/input_error.hpp"
#include "support/same_bits.hpp"

namespace spide {
namespace {

constexpr Seed seed{21};
constexpr std::size_t n_types = 3;

using Change = void (*)(CohortParameters&);

constexpr std::array<Change, 9> terms{
    [](auto& p) { p.type_sd = 0.3; },
    [](auto& p) { p.population_sd = 0.3; },
    [](auto& p) { p.gene_slope_sd = 0.2; },
    [](auto& p) { p.common_slope_sd = 1; },
    [](auto& p) {
        p.module_sd = 0.3, p.module_sizes = {5, 20};
    },
    [](auto& p) { p.factor_sd = 0.3, p.n_factors = 17; },
    [](auto& p) { p.subtype_sd = 1; },
    [](auto& p) { p.outlier_slope = 1.5, p.covariate_slope = 0.5, p.covariate_share = 0.3; },
    [](auto& p) { p.effects = {.effect = 1, .effect_spread = 0.5, .n_responsive = 6, .n_other = 7}; }};

/// It has a whole design, which changes no log mean until a term uses it.
CohortParameters small() {
    return {.n_samples = 7,
            .n_per = 61,
            .layout = Layout::patches,
            .n_genes = 40,
            .n_markers = 6,
            .n_housekeeping = 10,
            .n_planted = 2,
            .min_total = 0,
            .n_stages = 3,
            .score_spread = 0.5,
            .paired = true,
            .pair_correlation = 0.36,
            .n_covariates = 2};
}

CohortParameters all_terms() {
    auto parameters = small();
    for (const Change change : terms) change(parameters);
    return parameters;
}

std::vector<Floats> log_means_of(const CohortParameters& parameters, std::size_t tile, std::size_t sample) {
    const auto genes = simulate_genes(parameters, seed);
    const auto samples = simulate_tissue(parameters, seed);
    std::vector<Floats> log_means;
    LogMeans(parameters, seed, genes, samples, draw_effects(parameters, seed, genes))
        .append(tile, sample, log_means);
    return log_means;
}

/// Value `row` of what add_normals draws from a stream.
double plain_normal(Stream stream, std::size_t row) {
    const auto uniform = [&] { return ((stream.bits() >> 9U) + 0.5) * 0x1p-23; };
    for (std::size_t i = 0; i < row / 2 * 2; ++i) uniform();
    const double radius = std::sqrt(-2 * std::log(uniform()));
    const double angle = 2 * std::numbers::pi * uniform();
    return radius * (row % 2 == 0 ? std::cos(angle) : std::sin(angle));
}

/// What docs/tissue.md says that the terms add to one sample's log means, entry by entry.
class PlainTerms {
public:
    PlainTerms(const CohortParameters& parameters, std::size_t sample)
        : p_(parameters),
          s_(sample),
          patient_(p_.n_samples + sample / 3),
          genes_(simulate_genes(p_, seed)),
          sample_(simulate_tissue(p_, seed)[sample]),
          effects_(draw_effects(p_, seed, genes_)),
          z_(log_densities(p_, std::span{&sample_, 1}, 50)) {}

    [[nodiscard]] std::vector<double> of_gene(std::size_t g) const {
        const auto fields =
            smooth_fields({seed, 0, s_, 1, 60, Purpose::factor_fields}, p_.n_factors, sample_.cells);
        std::vector<double> sums(sample_.cells.size());
        for (std::size_t f = 0; f < p_.n_factors; ++f) {
            const double loading = normal_loading(PatternKind::factor, f, 0.15, g) * p_.factor_sd;
            for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += loading * fields[i * p_.n_factors + f];
        }
        for (std::uint32_t type = 0; type < n_types; ++type) add_within_type(g, type, sums);
        return sums;
    }

private:
    void add_within_type(std::size_t g, std::uint32_t type, std::vector<double>& sums) const {
        const double level = p_.type_sd * normal_loading(PatternKind::type_level, type, 1, g) +
                             p_.population_sd * own_normal(g, type, 0);
        const double subtype_change = p_.subtype_sd * normal_loading(PatternKind::subtype, type, 0.15, g);
        const std::array slopes{slope(g, {type, 0}), slope(g, {type, 1}), slope(g, {type, 2})};
        Stream subtypes{seed, Purpose::subtypes, s_, type};
        const double odds_level = 0.5 * subtypes.normal();
        const double odds_slope = 1.5 + 1.5 * subtypes.normal();
        for (std::size_t i = 0; i < sums.size(); ++i) {
            if (sample_.cells[i].cell.type != type) continue;
            const double odds = std::exp(odds_level + odds_slope * centred(i, (type + 1) % n_types));
            sums[i] += level + subtype_change * (subtypes.uniform() < odds / (1 + odds) ? 0.5 : -0.5);
            for (std::size_t k = 0; k < n_types; ++k) sums[i] += slopes[k] * centred(i, k);
        }
    }

    [[nodiscard]] double slope(std::size_t g, TypePair pair) const {
        const std::size_t place = pair.index * n_types + pair.niche;
        double sum = genes_[g].slope_sd * own_normal(g, pair.index, 1 + pair.niche) +
                     p_.common_slope_sd * normal_loading(PatternKind::common_slope, place, 0.2, g);
        for (std::size_t m = 0; m < p_.module_sizes.size(); ++m) {
            const auto normal = [&](std::size_t owner) {
                Stream stream{seed, Purpose::module_slopes, m, owner};
                for (std::size_t i = 0; i < place; ++i) static_cast<void>(stream.normal());
                return stream.normal();
            };
            sum +=
                p_.module_sd * module_loadings(p_, seed, m)[g] * (0.8 * normal(s_) + 0.6 * normal(patient_));
        }
        for (const TrueEffect& each : effects_)
            sum += each.gene == g && each.pair == pair ? each.effect * sample_.traits.score : 0;
        if (pair != TypePair{0, 1}) return sum;
        const bool is_outlier = Stream(seed, Purpose::outlier).below(p_.n_samples) == s_;
        return sum + (is_outlier && is_member(PatternKind::outlier, 0.2, g) ? p_.outlier_slope : 0) +
               (is_member(PatternKind::covariate, p_.covariate_share, g)
                    ? p_.covariate_slope * sample_.traits.covariates[0]
                    : 0);
    }

    [[nodiscard]] double centred(std::size_t i, std::size_t niche) const {
        std::vector<double> peers;
        for (std::size_t j = 0; j < sample_.cells.size(); ++j) {
            if (sample_.cells[j].cell.type == sample_.cells[i].cell.type) peers.push_back(z_.at(j, niche));
        }
        return z_.at(i, niche) - mean(peers);
    }

    [[nodiscard]] double own_normal(std::size_t g, std::size_t type, std::size_t row) const {
        const auto normal = [&](std::size_t owner) {
            return plain_normal({seed, Purpose::population_terms, g, owner * n_types + type}, row);
        };
        return 0.8 * normal(s_) + 0.6 * normal(patient_);
    }

    static double normal_loading(PatternKind kind, std::size_t number, double share, std::size_t g) {
        Stream stream{seed, Purpose::gene_patterns, static_cast<std::size_t>(kind), number};
        double loading = 0;
        for (std::size_t i = 0; i <= g; ++i) loading = stream.uniform() < share ? stream.normal() : 0;
        return loading;
    }

    static bool is_member(PatternKind kind, double share, std::size_t g) {
        Stream stream{seed, Purpose::gene_patterns, static_cast<std::size_t>(kind)};
        for (std::size_t i = 0; i < g; ++i) static_cast<void>(stream.uniform());
        return stream.uniform() < share;
    }

    CohortParameters p_;
    std::size_t s_;
    std::size_t patient_;
    std::vector<SimulatedGene> genes_;
    SimulatedSample sample_;
    std::vector<TrueEffect> effects_;
    NicheDensities z_;
};

void expect_plain_terms(const CohortParameters& parameters) {
    double largest_term = 0;
    for (std::size_t sample = 0; sample < parameters.n_samples; ++sample) {
        const PlainTerms plain(parameters, sample);
        for (std::size_t tile = 0; tile < tiles_for(parameters.n_genes); ++tile) {
            const auto with = log_means_of(parameters, tile, sample);
            const auto without = log_means_of(small(), tile, sample);
            for (std::size_t lane = 0; lane < genes_in_tile(tile, parameters.n_genes); ++lane) {
                for (std::size_t i = 0; const double term : plain.of_gene(tile * tile_width + lane)) {
                    // Single precision, and cosines that are good to 10⁻⁶ at radii of up to 5.
                    ASSERT_NEAR(with[i][lane] - without[i][lane], term, 2e-5);
                    largest_term = std::max(largest_term, std::abs(term));
                    ++i;
                }
            }
        }
    }
    EXPECT_GT(largest_term, 0.1);
}

TEST(Tissue, EachTermFollowsItsFormula) {
    for (std::size_t i = 0; i < terms.size(); ++i) {
        SCOPED_TRACE(i);
        auto parameters = small();
        terms[i](parameters);

        expect_plain_terms(parameters);
    }
}

class TissueKernels : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(TissueKernels);

TEST_P(TissueKernels, AllTermsTogetherFollowTheirFormulas) {
    expect_plain_terms(all_terms());
}

TEST_P(TissueKernels, NormalsAreStandardAndUncorrelated) {
    std::array<std::vector<double>, 5> rows;

    for (std::size_t draw = 0; draw < 400; ++draw) {
        std::array<Floats, 5> normals{};
        add_normals({seed, Purpose::population_terms, draw / 20 * tile_width, draw % 20}, 1, normals);
        for (std::size_t row = 0; row < rows.size(); ++row)
            rows[row].insert(rows[row].end(), normals[row].begin(), normals[row].end());
    }

    // Four standard errors of 6,400 draws.
    for (std::size_t row = 0; row < rows.size(); ++row) {
        EXPECT_NEAR(mean(rows[row]), 0, 0.05);
        EXPECT_NEAR(standard_deviation(rows[row]), 1, 0.036);
        for (std::size_t other = 0; other < row; ++other)
            EXPECT_NEAR(correlation(rows[row], rows[other]), 0, 0.05);
    }
}

TEST(Tissue, EachSampleSpillsItsOwnShare) {
    auto varied = small();
    varied.spillover_response = 0.3;
    varied.spillover_spread = 0.5;
    varied.spillover_radius = 60;

    for (std::size_t sample = 0; const SampleTraits& traits : draw_traits(varied, seed)) {
        auto even = small();
        even.spillover = traits.spillover;
        even.spillover_radius = 60;

        EXPECT_TRUE(log_means_of(varied, 0, sample) == log_means_of(even, 0, sample));
        EXPECT_EQ(log_means_of(varied, 0, sample) != log_means_of(small(), 0, sample), traits.responder());
        ++sample;
    }
}

TEST(Tissue, AModuleHasItsSizeAndAFifthOfItGoesAgainstTheRest) {
    const CohortParameters parameters{.module_sizes = {20, 4000}};

    const auto first = module_loadings(parameters, seed, 0);
    auto sizes = module_loadings(parameters, seed, 1);

    EXPECT_EQ(std::ranges::count(first, 0), 10'000 - 20);
    std::erase(sizes, 0);
    ASSERT_EQ(sizes.size(), 4000U);
    EXPECT_NEAR(static_cast<double>(std::ranges::count_if(sizes, [](double size) { return size < 0; })), 800,
                4 * std::sqrt(4000 * 0.16));
    for (double& size : sizes) size = std::abs(size);
    EXPECT_NEAR(std::ranges::min(sizes), 0.5, 0.003);
    EXPECT_NEAR(std::ranges::max(sizes), 1.5, 0.003);
}

TEST(Tissue, GenesVaryInLevelDispersionAndSlopeAsStated) {
    const auto even = simulate_genes({.bcv_scale = 0}, seed);

    const auto varied =
        simulate_genes({.bcv_scale = 0, .level_sd = 1.1, .psi_spread = 0.6, .gene_slope_sd = 0.1}, seed);

    std::vector<double> levels;
    std::vector<double> dispersions;
    std::vector<double> slopes;
    for (std::size_t g = 0; g < even.size(); ++g) {
        levels.push_back(std::log(varied[g].truth.mean / even[g].truth.mean));
        ASSERT_NEAR(std::log(varied[g].off_type_mean / even[g].off_type_mean), levels.back(), 1e-12);
        dispersions.push_back(varied[g].truth.psi / even[g].truth.psi);
        slopes.push_back(std::log(varied[g].slope_sd / 0.1));
    }
    // Four standard errors of 10,000 draws.
    EXPECT_NEAR(standard_deviation(levels), 1.1, 0.032);
    EXPECT_NEAR(std::ranges::max(levels), 3.3, 1e-9);
    EXPECT_NEAR(quantile(dispersions, 0.25), 0.7, 0.021);
    EXPECT_NEAR(quantile(dispersions, 0.75), 1.3, 0.021);
    EXPECT_NEAR(standard_deviation(slopes), 0.5, 0.015);
    EXPECT_NEAR(correlation(levels, slopes), 0, 0.04);
}

TEST(Tissue, PatchesDrawEachTypeFromItsOwnField) {
    const CohortParameters parameters{
        .n_samples = 2, .n_per = 3000, .n_types = 4, .layout = Layout::patches, .clumping = 2.5};

    const auto samples = simulate_tissue(parameters, seed);

    for (std::size_t s = 0; s < samples.size(); ++s) {
        const auto& cells = samples[s].cells;
        const auto fields = smooth_fields({seed, 0, s, 1, 80, Purpose::patches}, 4, cells);
        Stream stream{seed, Purpose::potential, s};
        const std::array abundances{stream.normal(), stream.normal(), stream.normal(), stream.normal()};
        // Each sum has mean 0 and a variance below a quarter of its squared weights'.
        std::array<double, 4> sums{};
        std::array<double, 4> squares{};
        for (std::size_t i = 0; i < cells.size(); ++i) {
            std::array<double, 4> odds{};
            for (std::size_t k = 0; k < 4; ++k) odds[k] = std::exp(fields[i * 4 + k] + 0.3 * abundances[k]);
            if (s == 0) odds[1] = 2.5 * std::pow(odds[1], 2.5);
            const double total = odds[0] + odds[1] + odds[2] + odds[3];
            ASSERT_NEAR(cells[i].potential, odds[1] / total, 1e-12);
            for (std::size_t k = 0; k < 4; ++k) {
                const double weight = 1 + fields[i * 4 + k];
                sums[k] += weight * ((cells[i].cell.type == k) - odds[k] / total);
                squares[k] += weight * weight;
            }
        }
        for (std::size_t k = 0; k < 4; ++k) EXPECT_LT(std::abs(sums[k]), 2 * std::sqrt(squares[k]));
    }
}

TEST(Tissue, RefusesParametersThatDoNotFitTogether) {
    const auto refuses = [](Change change, std::string_view message) {
        auto parameters = all_terms();
        change(parameters);
        return test::refuses([&] { check_consistent(parameters); }, message);
    };

    EXPECT_TRUE(
        refuses([](auto& p) { p.layout = Layout::gradient, p.clumping = 2; }, "Set layout to patches"));
    EXPECT_TRUE(refuses([](auto& p) { p.factor_length = 1e-3; }, "factor_length (0.001) is too short"));
    EXPECT_TRUE(refuses([](auto& p) { p.patch_length = 1e-3; }, "patch_length (0.001) is too short"));
    EXPECT_TRUE(refuses([](auto& p) { p.spillover_response = -0.1; }, "is -0.1, but it is a share"));
    EXPECT_TRUE(refuses([](auto& p) { p.spillover = p.spillover_spread = 0.8; }, "could reach 1.44"));
    EXPECT_TRUE(refuses([](auto& p) { p.responder_every = 4; }, "n_stages and responder_every"));
    EXPECT_TRUE(refuses([](auto& p) { p.n_covariates = 0; }, "Set n_covariates"));
    EXPECT_TRUE(refuses([](auto& p) { p.module_sizes = {0.5}; }, "Give whole numbers"));
    EXPECT_TRUE(refuses([](auto& p) { p.effect_module = 3; }, "makes 2 modules"));
    EXPECT_TRUE(refuses([](auto& p) { p.effects.n_responsive = 34; }, "is 41, but there are only 40 genes"));
    EXPECT_TRUE(refuses([](auto& p) { p.effects.effect_niche = {"D"}; }, R"(Choose from "A", "B", "C")"));
}

// If this fails, stored results describe other data: raise cohort_simulator_version, then record the new
// value.
TEST(Tissue, KeepsTheDataOfItsVersionEverywhere) {
    if (simd_target() == "scalar") GTEST_SKIP() << "this CPU has no fused multiply-add";
    auto parameters = all_terms();
    parameters.clumping = 2;
    parameters.level_sd = parameters.psi_spread = parameters.covariate_shift = 0.5;
    parameters.spillover = parameters.spillover_spread = parameters.spillover_slide_spread = 0.2;
    parameters.n_slides = 2;
    const auto checksum = [&] { return test::checksum(simulate_cohort(parameters, seed).cohort); };

    test::expect_same_bits_everywhere(checksum);
    EXPECT_EQ(std::pair(cohort_simulator_version, checksum()),
              std::pair(1, std::uint64_t{12103617766083675224U}));
}

}  // namespace
}  // namespace spide
