#include "model/ebslopes/calls.hpp"

#include <gtest/gtest.h>

namespace spide {
namespace {

TEST(Calls, AGenesNichesAreOneFinding) {
    std::vector<double> q(6, 1);

    // Two pairs. In order the calls add 0, 0.125 in the same gene, and 0.25 twice in two new genes.
    set_q({{2, 2, 0.25}, {0, 0, 0}, {1, 0, 0.125}, {5, 5, 0.25}}, std::array{0.005, 0.005}, q);

    EXPECT_EQ(q, (std::vector<double>{0.005, 0.125, 0.625 / 3, 1, 1, 0.625 / 3}));
}

TEST(Calls, APairThatIsShutPaysForNoOther) {
    std::vector<double> q(6, 1);

    set_q({{0, 0, 0.25}, {3, 3, 0}, {5, 5, 0}}, std::array{0.01, 0.125}, q);

    EXPECT_EQ(q, (std::vector<double>{0.125, 1, 1, 0.125, 1, 0.125}));
}

TEST(Calls, AFurtherNicheWaitsForItsLead) {
    std::vector<double> q(2, 1);

    set_q({{0, 0, 0}, {1, 0, 0}}, std::array{0.5, 0.005}, q);

    EXPECT_EQ(q, (std::vector<double>{0.5, 0.5}));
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
