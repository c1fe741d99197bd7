#include "spide/niche/bandwidth.hpp"

#include "support/input_error.hpp"

namespace spide {
namespace {

/// Two sections of one sample, far apart, of 21 × 21 cells at 20 micrometres, with `unit` to the micrometre.
Cohort grids(double unit) {
    Cohort cohort;
    for (int x = 0; x <= 400; x += 20) {
        for (int y = 0; y <= 400; y += 20) {
            for (const std::uint32_t section : {0U, 1U})
                cohort.cells.push_back({.x = unit * (x + 1e6 * section), .y = unit * y, .section = section});
        }
    }
    return cohort;
}

void check(double unit, const std::vector<double>& sigmas) {
    check_bandwidths(grids(unit), sigmas);
}

TEST(Bandwidth, MustSuitTheUnitOfTheCoordinates) {
    EXPECT_TRUE(test::refuses([] { check(1e-3, {50}); },
                              "is 0.02 from its nearest neighbour, in a section 0.4 across"));
    EXPECT_TRUE(test::refuses([] { check(1e-3, {50}); }, "--set sigma=0.1."));
    EXPECT_TRUE(test::refuses([] { check(1e3, {50}); }, "is 20000 from its nearest"));
    EXPECT_TRUE(test::refuses([] { check(1, {50, 1}); }, "sigma is 1, too small"));
    EXPECT_TRUE(test::refuses([] { check(1, {500}); }, "sigma is 500, too large"));
    EXPECT_TRUE(test::refuses([] { check(0, {50}); }, "at one position"));
    for (const double unit : {1e-3, 1.0, 1e3})
        EXPECT_NO_THROW(check(unit, {11 * unit, 50 * unit, 300 * unit}));
}

TEST(Bandwidth, MustTakeInAFewNeighbours) {
    // The four nearest cells are 20 away, and the next four 28.3.
    EXPECT_EQ(typical_neighbours(grids(1), 9), 0);
    EXPECT_EQ(typical_neighbours(grids(1), 11), 4);
    EXPECT_EQ(typical_neighbours(grids(1), 15), 8);
    EXPECT_TRUE(test::refuses([] { check(1, {9}); }, "has 0 others within two sigma"));
    EXPECT_TRUE(test::refuses([] { check(1, {9}); }, "--set sigma=100."));
    EXPECT_NO_THROW(check(1, {15}));
    EXPECT_TRUE(test::refuses(
        [] { check_bandwidths(grids(1), std::vector{15.0}, least_neighbours_by_default); }, "has 8 others"));
}

TEST(Bandwidth, StrayCellsDoNotHideTheUnit) {
    Cohort cohort = grids(1e-3);
    cohort.cells[0].y = cohort.cells[1].y = -9999;

    EXPECT_TRUE(test::refuses([&] { check_bandwidths(cohort, std::vector{50.0}); }, "too large"));
    EXPECT_NO_THROW(check_bandwidths(cohort, std::vector{0.05}));
}

}  // namespace
}  // namespace spide
