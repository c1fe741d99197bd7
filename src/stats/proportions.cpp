#include "spide/stats/proportions.hpp"

#include <algorithm>
#include <boost/math/distributions/hypergeometric.hpp>
#include <boost/math/special_functions/beta.hpp>

namespace spide {
namespace {

namespace math = boost::math;
using InDoubles = math::policies::policy<math::policies::promote_double<false>>;

}  // namespace

Interval exact_interval(Proportion proportion, double tail) {
    const auto yes = static_cast<double>(proportion.count);
    const auto no = static_cast<double>(proportion.total - proportion.count);
    return {yes == 0 ? 0 : math::ibeta_inv(yes, no + 1, tail, InDoubles{}),
            no == 0 ? 1 : math::ibetac_inv(yes + 1, no, tail, InDoubles{})};
}

double fisher_exact_p(Proportion a, Proportion b) {
    const math::hypergeometric_distribution<double, InDoubles> tables(
        static_cast<unsigned>(a.count + b.count), static_cast<unsigned>(a.total),
        static_cast<unsigned>(a.total + b.total));
    // Tables that are equally likely must not be told apart by rounding.
    const double most = pdf(tables, static_cast<unsigned>(a.count)) * (1 + 1e-7);
    double p = 0;
    const auto [first, last] = support(tables);
    for (auto count = first; count <= last; ++count) {
        if (const double probability = pdf(tables, count); probability <= most) p += probability;
    }
    return std::min(p, 1.0);
}

}  // namespace spide
