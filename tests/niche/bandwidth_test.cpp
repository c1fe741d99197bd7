#include "spide/niche/bandwidth.hpp"

#include "support/input_error.hpp"

namespace spide {
namespace {

/// Two samples, far apart, of 21 × 21 cells at 20 micrometres, with `unit` to the micrometre.
void check(double unit, const std::vector<double>& sigmas) {
    Cohort cohort;
    for (const std::uint32_t sample : {0U, 1U}) {
        for (int x = 0; x <= 400; x += 20) {
            for (int y = 0; y <= 400; y += 20)
                cohort.cells.push_back({unit * (x + 1e6 * sample), unit * y, sample});
        }
    }
    check_bandwidths(cohort, sigmas);
}

TEST(Bandwidth, MustSuitTheUnitOfTheCoordinates) {
    EXPECT_TRUE(
        test::refuses([] { check(1e-3, {50}); }, "large for these coordinates: a typical sample is 0.4 "));
    EXPECT_TRUE(test::refuses([] { check(1e3, {50}); }, "is 2e+04 from its nearest"));
    EXPECT_TRUE(test::refuses([] { check(1, {50, 1}); }, "sigma is 1, too small"));
    EXPECT_TRUE(test::refuses([] { check(0, {50}); }, "at one position"));
    for (const double unit : {1e-3, 1.0, 1e3})
        EXPECT_NO_THROW(check(unit, {5 * unit, 50 * unit, 300 * unit}));
}

}  // namespace
}  // namespace spide
