#include "spide/stats/multiple_testing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "spide/stats/summary.hpp"

namespace spide {
namespace {

/// The positions of the values that are not NaN, from the smallest up.
std::vector<std::size_t> order_of_present(std::span<const double> values) {
    std::vector<std::size_t> order = ascending_order(values);
    std::erase_if(order, [&](std::size_t i) { return std::isnan(values[i]); });
    return order;
}

/// `order` lists the p-values to adjust from the smallest up.
void step_up(std::span<double> p, std::span<const std::size_t> order) {
    const auto n = static_cast<double>(order.size());
    double lowest = 1;
    for (std::size_t rank = order.size(); rank > 0; --rank) {
        double& value = p[order[rank - 1]];
        value = lowest = std::min(lowest, n / static_cast<double>(rank) * value);
    }
}

}  // namespace

void adjust_bh(std::span<double> p) {
    // The gate adjusts a few values at a time for every gene, so that case stays off the heap.
    constexpr std::size_t few = 32;
    if (p.size() <= few) {
        std::array<std::size_t, few> order{};
        std::size_t n = 0;
        for (std::size_t i = 0; i < p.size(); ++i) {
            if (std::isnan(p[i])) continue;
            std::size_t place = n++;
            for (; place > 0 && p[order[place - 1]] > p[i]; --place) order[place] = order[place - 1];
            order[place] = i;
        }
        step_up(p, {order.data(), n});
    } else {
        step_up(p, order_of_present(p));
    }
}

}  // namespace spide
