#include "model/ebslopes/calls.hpp"

#include <gtest/gtest.h>

namespace spide {
namespace {

/// The q of one table of three genes in two pairs.
std::vector<double> q_of(std::vector<Candidate> candidates, std::vector<double> gate_p) {
    std::vector<double> q(6, 1);
    for (Candidate& candidate : candidates) candidate.finding = candidate.lead_row;
    set_q(std::move(candidates), std::array{std::move(gate_p)}, std::array{std::span{q}});
    return q;
}

TEST(Calls, AGenesNichesAreOneFinding) {
    // In order the calls add 0, 0.125 in the same gene, and 0.25 twice in two new genes.
    // Rows may use 0.8 of the level.
    const auto q = q_of({{2, 2, 0.25}, {0, 0, 0}, {1, 0, 0.125}, {5, 5, 0.25}}, {0.005, 0.005});

    EXPECT_EQ(q, (std::vector<double>{0.005, 0.125 / 0.8, 0.625 / (0.8 * 3), 1, 1, 0.625 / (0.8 * 3)}));
}

TEST(Calls, AGenesContrastsAreOneFinding) {
    std::vector<double> first{1};
    std::vector<double> second{1};
    const std::vector open{0.005};

    set_q({{.local_fdr = 0}, {.local_fdr = 0.25, .table = 1}}, std::array{open, open},
          std::array{std::span{first}, std::span{second}});

    EXPECT_EQ(first[0], 0.005);
    EXPECT_EQ(second[0], 0.25 / 0.8);
}

TEST(Calls, APairThatIsShutPaysForNoOther) {
    const auto q = q_of({{0, 0, 0.25}, {3, 3, 0}}, {0.01, 0.125});

    EXPECT_EQ(q, (std::vector<double>{0.125 / 0.8, 1, 1, 0.125, 1, 1}));
}

TEST(Calls, AWeakerPairThatBringsManyOfTheFindingsMustPassMoreSurely) {
    const auto q = q_of({{0, 0, 0}, {1, 1, 0}, {3, 3, 0}, {5, 5, 0}}, {0.005, 0.02});

    // Beyond its first it has two of the four findings, which is five times a tenth.
    EXPECT_EQ(q[0], 0.005);
    EXPECT_DOUBLE_EQ(q[1], 0.1);
}

TEST(Calls, AFurtherNicheWaitsForItsLead) {
    EXPECT_EQ(q_of({{0, 0, 0}, {1, 0, 0}}, {0.5, 0.005}), (std::vector<double>{0.5, 0.5, 1, 1, 1, 1}));
}

TEST(Calls, ThePriorPicksTheLeadUnlessItIsSilent) {
    std::array<NicheEvidence, 2> niches{{{.t_alone = -4, .local_fdr = 1}, {.t_alone = 3, .local_fdr = 1}}};
    EXPECT_EQ(lead_niche(niches), 0);

    niches[1].local_fdr = 0.1;
    niches[1].posterior_z = 3;

    EXPECT_EQ(lead_niche(niches), 1);
}

TEST(Calls, NoRowIsCalledAgainstItsOwnData) {
    const NicheEvidence alone{.t = 0.1, .p = 0.9, .t_alone = 3, .p_alone = 0.003, .posterior_z = 3};
    const auto with = [&](double t, double p) {
        NicheEvidence niche = alone;
        niche.t = t;
        niche.p = p;
        return niche;
    };
    NicheEvidence silent = alone;
    silent.p_alone = 0.11;
    NicheEvidence doubtful = alone;
    doubtful.local_fdr = 0.6;

    EXPECT_TRUE(is_supported(alone, true));
    EXPECT_FALSE(is_supported(silent, true));
    EXPECT_FALSE(is_supported(doubtful, true));
    EXPECT_FALSE(is_supported(with(-2, 0.05), true));
    EXPECT_FALSE(is_supported(with(1.8, 0.07), false));
    EXPECT_FALSE(is_supported(with(-2, 0.05), false));
    EXPECT_TRUE(is_supported(with(2, 0.05), false));
}

}  // namespace
}  // namespace spide
