// Whole estimators, as their callers see them.

#include "spide/model/methods.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "model/mixed/fit_memo.hpp"
#include "reference_arm.hpp"
#include "spide/error.hpp"
#include "spide/model/evidence.hpp"
#include "spide/model/testing.hpp"
#include "spide/simulate/cohort.hpp"
#include "spide/stats/summary.hpp"
#include "support/same_bits.hpp"

namespace spide {
namespace {

const std::map<DfMethod, std::string> df_methods{{DfMethod::between, "between"},
                                                 {DfMethod::satterthwaite, "satterthwaite"}};

/// `slopes` compares no fewer than four samples with four, so it gets more of them.
Cohort small_cohort(const Method& method, std::size_t n_types = 3) {
    return simulate_cohort({.n_samples = method.name == "slopes" ? 12U : 6U,
                            .n_per = 401,
                            .n_types = n_types,
                            .n_genes = 150,
                            .n_markers = 15,
                            .n_housekeeping = 40,
                            .n_planted = 5},
                           Seed{1})
        .cohort;
}

std::vector<TripletTest> fit_and_test(const Method& method, const Cohort& cohort,
                                      const FitOptions& options = {}) {
    return test_triplets(method.fit(cohort, options, Seed{2}), {});
}

std::vector<std::uint64_t> bits_of(std::span<const TripletTest> tests) {
    std::vector<std::uint64_t> bits;
    for (const auto& test : tests) {
        for (const double value : {test.estimate, test.se, test.df, test.q})
            bits.push_back(std::bit_cast<std::uint64_t>(value));
    }
    return bits;
}

TEST(Methods, TellAListenerHowFarTheyAre) {
    for (const char* name : {"ebslopes", "slopes", "twostage"}) {
        const Method& method = *find_method(name);
        std::vector<double> shares;
        FitOptions options;
        options.on_progress = [&](std::string_view step, double share) {
            if (step == "Fitting") shares.push_back(share);
        };

        std::ignore = method.fit(small_cohort(method), options, Seed{});

        ASSERT_EQ(shares.size(), 3) << name;
        EXPECT_TRUE(shares[0] == 0 && shares[1] > 0 && shares[2] > shares[1] && shares[2] < 1) << name;
    }
}

TEST(Methods, WholeFitsMatchR) {
    for (const auto& arm : test::reference_arms()) {
        const Fit fit = find_method(arm.method)->fit(test::reference_cohort(), arm.options, Seed{});
        const auto tests = test_triplets(fit, {});

        std::vector<double> gaps;
        const auto table = test::reference_table(arm.name + "_t");
        for (std::size_t pair = 0; pair < fit.pairs.size(); ++pair) {
            for (std::size_t gene = 0;
                 const double t : table.numbers(test::reference_column(fit.pairs[pair]))) {
                gaps.push_back(std::abs(tests[gene++ * fit.pairs.size() + pair].t - t));
            }
        }
        EXPECT_LT(quantile(gaps, 0.98), arm.t_tolerance) << arm.name;
    }
}

TEST(Methods, InterceptMatchesRsCombinedPValues) {
    const auto& arm = test::reference_arm("intercept");
    const auto genes = test::reference_table("intercept_genes");

    const Fit fit = find_method(arm.method)->fit(test::reference_cohort(), arm.options, Seed{});

    // R's p-values lose their precision below 10⁻¹⁰, and its Brown covariances come from a table.
    const auto expect_near = [&](const std::vector<double>& p, const std::string& column, double tolerance) {
        for (std::size_t gene = 0; const double expected : genes.numbers(column)) {
            if (expected > 1e-10) {
                EXPECT_NEAR(p[gene] / expected, 1, tolerance) << column;
            }
            ++gene;
        }
    };
    for (const auto& [df_method, name] : df_methods) {
        expect_near(gather_evidence(fit, {df_method, Combiner::cauchy}).directions[0].gene, "cauchy_" + name,
                    1e-3);
        const auto brown = gather_evidence(fit, {df_method, Combiner::brown}).directions;
        expect_near(brown[0].gene, "brown_up_" + name, 2e-2);
        expect_near(brown[1].gene, "brown_down_" + name, 2e-2);
    }
}

TEST(Methods, InterceptMakesRsCalls) {
    const Cohort& cohort = test::reference_cohort();
    const auto calls = test::reference_table("intercept_calls");
    const auto levels = calls.numbers("fdr");

    const Fit fit = find_method("intercept")->fit(cohort, test::reference_arm("intercept").options, Seed{});

    for (const auto& [df_method, name] : df_methods) {
        for (const Combiner combine : {Combiner::cauchy, Combiner::brown}) {
            const auto tests = test_triplets(fit, {df_method, combine});
            for (const double fdr : {0.01, 0.05, 0.1, 0.2}) {
                std::set<std::string> expected;
                for (std::size_t row = 0; row < calls.n_rows(); ++row) {
                    if (levels[row] == fdr && calls.text("df_method")[row] == name &&
                        (calls.text("combine")[row] == "brown") == (combine == Combiner::brown)) {
                        expected.insert(calls.text("gene")[row] + calls.text("index")[row] +
                                        calls.text("niche")[row]);
                    }
                }
                std::set<std::string> called;
                for (std::size_t i = 0; i < tests.size(); ++i) {
                    const auto [index, niche] = fit.pairs[i % 6];
                    if (tests[i].called(fdr))
                        called.insert(cohort.genes[i / 6] + cohort.types[index] + cohort.types[niche]);
                }
                EXPECT_EQ(called, expected) << name << " at " << fdr;
            }
        }
    }
}

TEST(Methods, GiveTheSameBitsEverywhere) {
    for (const Method& method : methods()) {
        const Cohort cohort = small_cohort(method);
        SCOPED_TRACE(method.name);
        test::expect_same_bits_everywhere([&] { return bits_of(fit_and_test(method, cohort)); });
    }
}

// If this fails, stored results are stale: raise the method's version, then record the new value.
TEST(Methods, KeepTheResultsOfTheirVersions) {
    if (simd_target() == "scalar") GTEST_SKIP() << "this CPU has no fused multiply-add";
    const std::map<std::string_view, std::pair<int, double>> recorded{
        {"twostage", {1, 2063.1994}},         {"fixed", {1, 1948.5788}},
        {"intercept", {1, 1956.3076}},        {"slope", {1, 1971.6648}},
        {"nested-only", {1, 1937.8355}},      {"converged-only", {1, 1940.8583}},
        {"nested-converged", {1, 1906.2124}}, {"slopes", {1, 461.9333}},
        {"ebslopes", {4, 2051.5858}}};
    for (const Method& method : methods()) {
        double sum = 0;
        for (const auto& test : fit_and_test(method, small_cohort(method))) {
            if (test.status == TripletStatus::ok) sum += std::abs(test.t) + test.p + std::fmax(test.q, 0);
        }

        EXPECT_EQ(method.version, recorded.at(method.name).first);
        // Loose enough for another C library's exp and log.
        EXPECT_NEAR(sum, recorded.at(method.name).second, 0.01) << method.name;
    }
}

TEST(Methods, OneOddGeneDoesNotStopTheOthers) {
    for (const Method& method : methods()) {
        Cohort cohort = small_cohort(method);
        for (std::size_t cell = 0; cell < cohort.cells.size(); ++cell) {
            cohort.counts.set(0, cell, 0);
            cohort.counts.set(1, cell, cell == 7 ? 4'000'000'000U : 0);
            cohort.counts.set(2, cell, 1);
        }
        // By design, that count would become an extreme covariate of every gene.
        FitOptions options;
        if (method.name == "slopes") options.depth = Depth::none;

        const auto tests = fit_and_test(method, cohort, options);

        EXPECT_EQ(tests[0].status, TripletStatus::no_counts) << method.name;
        EXPECT_TRUE(std::ranges::all_of(std::span{tests}.subspan(3 * 6), [](const TripletTest& test) {
            return test.status == TripletStatus::too_sparse ||
                   (test.status == TripletStatus::ok && test.p >= 0 && test.p <= 1);
        })) << method.name;
    }
}

// Their sums are differences of large terms, which single precision must take entry by entry.
TEST(Methods, FitEveryGeneAtMeansInTheThousands) {
    CohortParameters parameters{
        .n_samples = 12, .n_genes = 600, .n_markers = 0, .n_housekeeping = 600, .n_planted = 0};
    parameters.housekeeping_min = 1000;
    parameters.housekeeping_max = 10'000;
    const Cohort cohort = simulate_cohort(parameters, Seed{1}).cohort;

    for (const Method& method : methods()) {
        EXPECT_EQ(
            std::ranges::count(fit_and_test(method, cohort), TripletStatus::failed, &TripletTest::status), 0)
            << method.name;
    }
}

TEST(Methods, ATypeThatLacksAConditionIsNotTestedAsIndex) {
    for (const Method& method : methods()) {
        Cohort cohort = small_cohort(method, 4);
        for (Cell& cell : cohort.cells) {
            if (cell.type == 3 && !cohort.samples[cell.sample].responder) cell.type = 2;
        }

        const Fit fit = method.fit(cohort, {}, Seed{});

        for (std::size_t pair = 0; pair < fit.pairs.size(); ++pair) {
            const auto [index, niche] = fit.pairs[pair];
            const bool tested =
                fit.bandwidths[0].triplets[70 * fit.pairs.size() + pair].status == TripletStatus::ok;
            EXPECT_EQ(tested, index != 3 && niche != 3) << method.name << ": " << index << ", " << niche;
        }
    }
}

TEST(Methods, EachBandwidthIsFittedAsIfAlone) {
    const Cohort cohort = small_cohort(*find_method("intercept"));
    FitOptions both;
    both.sigma = {30, 50};

    Fit fit = find_method("intercept")->fit(cohort, both, Seed{2});

    ASSERT_EQ(fit.bandwidths.size(), 2U);
    fit.bandwidths.erase(fit.bandwidths.begin());
    EXPECT_EQ(bits_of(test_triplets(fit, {})), bits_of(fit_and_test(*find_method("intercept"), cohort)));
}

TEST(Methods, AMemoChangesNoResultAndServesOnlyTheSameInputs) {
    const Cohort cohort = small_cohort(*find_method("intercept"));
    FitMemo memo;
    const auto reuses_stage = [&](const char* name, FitOptions options) {
        const auto expected = bits_of(fit_and_test(*find_method(name), cohort, options));
        const double before = memo.time().stage.reused_seconds;
        options.memo = &memo;
        EXPECT_EQ(bits_of(fit_and_test(*find_method(name), cohort, options)), expected) << name;
        return memo.time().stage.reused_seconds > before;
    };
    std::vector<FitOptions> others(7);
    others[0].sigma = {30, 50};
    others[1].design = DesignKind::niche_only;
    others[2].re_prop = 0.9;
    others[3].re_maxit = 1;
    others[4].psi_cells = 300;
    others[5].index = {"A"};
    others[6].niche = {"B"};

    EXPECT_FALSE(reuses_stage("nested-only", {}));
    EXPECT_TRUE(reuses_stage("nested-converged", {}));
    EXPECT_FALSE(reuses_stage("fixed", {}));
    for (const FitOptions& other : others) {
        EXPECT_FALSE(reuses_stage("converged-only", {}));
        EXPECT_TRUE(reuses_stage("intercept", {}));
        EXPECT_FALSE(reuses_stage("intercept", other));
    }
}

TEST(Methods, KeepOneOfBrownsSumsForEveryTwoIndexTypes) {
    const Method& method = *find_method("fixed");

    const Fit fit = method.fit(small_cohort(method, 4), {}, Seed{});

    EXPECT_EQ(fit.bandwidths[0].brown_covariances.size(), fit.n_genes * 10);
}

TEST(Methods, TestOnlyTheChosenTypes) {
    FitOptions options;
    options.index = {"C", "A"};
    options.niche = {"B", "C"};
    for (const Method& method : methods()) {
        const Fit fit = method.fit(small_cohort(method, 4), options, Seed{});

        EXPECT_EQ(fit.pairs, (std::vector<TypePair>{{0, 1}, {0, 2}, {2, 1}}));
        EXPECT_EQ(fit.bandwidths[0].triplets[70 * 3].status, TripletStatus::ok) << method.name;
    }
}

TEST(Methods, SayWhetherTheyHavePatientSlopes) {
    FitOptions options;
    options.patient_slopes.n_leading = 10;
    for (const Method& method : methods()) {
        const Fit fit = method.fit(small_cohort(method), options, Seed{});

        EXPECT_EQ(!fit.patient_slopes.values.empty(), method.has_patient_slopes) << method.name;
    }
}

TEST(Methods, RefuseTypesThatLeaveNothingToTest) {
    FitOptions unknown;
    unknown.index = {"Z"};
    FitOptions own_niche;
    own_niche.index = own_niche.niche = {"B"};

    for (const Method& method : methods()) {
        const Cohort cohort = small_cohort(method);
        EXPECT_THROW(fit_and_test(method, cohort, unknown), InputError);
        EXPECT_THROW(fit_and_test(method, cohort, own_niche), InputError);
    }
}

/// The mixed models refuse a cohort in which no gene has counts enough for a dispersion.
void expect_a_status_or_a_clear_error(const Method& method, const Cohort& cohort) {
    FitOptions options;
    options.patient_slopes.n_leading = 10;
    try {
        for (const auto& test : fit_and_test(method, cohort, options))
            ASSERT_EQ(test.status == TripletStatus::ok, test.p >= 0 && test.p <= 1) << method.name;
    } catch (const InputError& error) {
        EXPECT_NE(std::string_view(error.what()).find("no gene"), std::string_view::npos) << method.name;
    }
}

TEST(Methods, EnoughPatientsWithNextToNoDataGiveAStatusOrAClearError) {
    const Cohort whole = small_cohort(*find_method("slopes"));
    const auto with_genes = [&](const std::vector<std::size_t>& genes) {
        Cohort cohort = whole;
        cohort.counts = whole.counts.select_genes(genes);
        cohort.genes.resize(genes.size());
        return cohort;
    };
    std::map<std::string, Cohort> cohorts{
        {"no gene", with_genes({})},
        {"one gene", with_genes({70})},
        {"copies of one gene", with_genes(std::vector<std::size_t>(25, 70))}};
    std::vector<std::size_t> some(25);
    std::iota(some.begin(), some.end(), 50);
    (cohorts["no count"] = with_genes(some)).counts = {some.size(), whole.cells.size()};
    for (Cell& cell : (cohorts["one type"] = with_genes(some)).cells) cell.type = 1;
    for (Cell& cell : (cohorts["one position"] = with_genes(some)).cells) cell.x = cell.y = 0;
    for (Sample& sample : (cohorts["one condition"] = with_genes(some)).samples) sample.responder = true;
    for (std::uint32_t i = 0; Cell & cell : (cohorts["a section for each cell"] = with_genes(some)).cells)
        cell.section = i++;

    for (const auto& [name, cohort] : cohorts) {
        SCOPED_TRACE(name);
        for (const Method& method : methods()) expect_a_status_or_a_clear_error(method, cohort);
    }
}

TEST(Methods, TinyCohortsGiveAStatusOrAClearErrorNeverACrash) {
    for (std::uint64_t trial = 0; trial < 40; ++trial) {
        Stream stream{Seed{trial}, Purpose::counts};
        const CohortParameters parameters{.n_samples = 2 + stream.below(4),
                                          .n_per = 1 + stream.below(12),
                                          .n_genes = 5 + stream.below(30),
                                          .n_markers = 0,
                                          .n_housekeeping = 1 + stream.below(4),
                                          .n_planted = 0};
        const Cohort cohort = simulate_cohort(parameters, Seed{trial}).cohort;
        SCOPED_TRACE(trial);
        for (const Method& method : methods()) expect_a_status_or_a_clear_error(method, cohort);
    }
}

}  // namespace
}  // namespace spide
