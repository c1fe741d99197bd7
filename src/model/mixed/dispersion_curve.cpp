#include "model/mixed/dispersion_curve.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/blocks.hpp"

namespace spide {
namespace {

constexpr std::size_t n_points = std::tuple_size_v<DispersionCurve>;
constexpr std::size_t last = n_points - 1;

/// The spline's second derivatives m solve m[k−1] + 4m[k] + m[k+1] = 6Δ²y. At each end its third derivative
/// is that of the cubic through four points, which turns the first and last 4 into 5. These are 1 over the
/// pivots.
constexpr DispersionCurve inverse_pivots = [] {
    DispersionCurve inverse{};
    for (std::size_t k = 1; k < last; ++k)
        inverse[k] = 1 / ((k == 1 || k == last - 1 ? 5 : 4) - inverse[k - 1]);
    return inverse;
}();

DispersionCurve second_derivatives(const DispersionCurve& y) {
    const auto third_difference = [&](std::size_t k) {
        return y[k + 3] - 3 * y[k + 2] + 3 * y[k + 1] - y[k];
    };
    DispersionCurve m{};
    for (std::size_t k = 1; k < last; ++k) m[k] = 6 * (y[k - 1] - 2 * y[k] + y[k + 1]);
    m[1] += third_difference(0);
    m[last - 1] -= third_difference(last - 3);
    for (std::size_t k = 2; k < last; ++k) m[k] -= m[k - 1] * inverse_pivots[k - 1];
    for (std::size_t k = last - 1; k > 0; --k) m[k] = (m[k] - m[k + 1]) * inverse_pivots[k];
    m[0] = m[1] - third_difference(0);
    m[last] = m[last - 1] + third_difference(last - 3);
    return m;
}

struct Knot {
    double abundance;
    double bandwidth;
    DispersionCurve curve;
};

class Smoother {
public:
    Smoother(std::span<const DispersionCurve> curves, std::span<const double> abundances, double span)
        : curves_(curves),
          abundances_(abundances),
          n_nearest_(std::max<std::size_t>(
              static_cast<std::size_t>(span * static_cast<double>(curves.size())), 1)) {}

    [[nodiscard]] Knot knot_at(double abundance) const {
        std::vector<double> distances(abundances_.size());
        std::ranges::transform(abundances_, distances.begin(),
                               [&](double a) { return std::abs(a - abundance); });
        const auto farthest = distances.begin() + static_cast<std::ptrdiff_t>(n_nearest_ - 1);
        std::ranges::nth_element(distances, farthest);
        Knot knot{abundance, *farthest, {}};
        // Where all the nearest are equally far, as with tied abundances, the tricube would weigh none.
        const bool tied = *std::min_element(distances.begin(), farthest + 1) == knot.bandwidth;

        double total = 0;
        for (std::size_t gene = 0; gene < curves_.size(); ++gene) {
            const double distance = std::abs(abundances_[gene] - abundance);
            if (distance > knot.bandwidth) continue;
            const double u = tied ? 0 : distance / knot.bandwidth;
            const double root = 1 - u * u * u;
            const double weight = root * root * root;
            total += weight;
            for (std::size_t k = 0; k < n_points; ++k) knot.curve[k] += weight * curves_[gene][k];
        }
        for (double& value : knot.curve) value /= total;
        return knot;
    }

    /// From the lowest abundance to the highest, with each gap halved until it is short beside the bandwidths
    /// at its ends.
    [[nodiscard]] std::vector<Knot> knots() const {
        // Tied abundances give a bandwidth of 0, which no interval is short enough for.
        constexpr int max_depth = 12;
        const auto [lowest, highest] = std::ranges::minmax(abundances_);
        std::vector<Knot> knots;
        std::vector<double> wanted{lowest, highest};
        for (int depth = 0; depth <= max_depth && !wanted.empty(); ++depth) {
            const std::size_t n_known = knots.size();
            knots.resize(n_known + wanted.size());
            parallel_for(wanted.size(), [&](std::size_t i) { knots[n_known + i] = knot_at(wanted[i]); });
            std::ranges::sort(knots, {}, &Knot::abundance);
            wanted.clear();
            for (std::size_t i = 1; i < knots.size(); ++i) {
                const Knot& left = knots[i - 1];
                const Knot& right = knots[i];
                if (right.abundance - left.abundance > 0.8 * std::min(left.bandwidth, right.bandwidth))
                    wanted.push_back((left.abundance + right.abundance) / 2);
            }
        }
        return knots;
    }

private:
    std::span<const DispersionCurve> curves_;
    std::span<const double> abundances_;
    std::size_t n_nearest_;
};

}  // namespace

double grid_dispersion(double k) {
    return 0.1 * std::exp2(k - 10);
}

double best_dispersion(const DispersionCurve& curve) {
    const auto m = second_derivatives(curve);
    const auto top = static_cast<std::size_t>(std::ranges::max_element(curve) - curve.begin());
    auto best = static_cast<double>(top);
    double best_value = curve[top];
    for (std::size_t k = std::max<std::size_t>(top, 1) - 1; k <= std::min(top, last - 1); ++k) {
        // On this interval the spline is curve[k] + bt + ct² + dt³. Of its two stationary points this is the
        // maximum, in a form that holds for d = 0 too; it is NaN if there is none.
        const double b = curve[k + 1] - curve[k] - (2 * m[k] + m[k + 1]) / 6;
        const double c = m[k] / 2;
        const double d = (m[k + 1] - m[k]) / 6;
        const double t = b / (std::sqrt(c * c - 3 * b * d) - c);
        const double value = curve[k] + t * (b + t * (c + t * d));
        if (t > 0 && t < 1 && value > best_value) {
            best = static_cast<double>(k) + t;
            best_value = value;
        }
    }
    return grid_dispersion(best);
}

std::vector<DispersionCurve> smooth_curves(std::span<const DispersionCurve> curves,
                                           std::span<const double> abundances, double span) {
    const std::vector<Knot> knots = Smoother(curves, abundances, span).knots();

    std::vector<DispersionCurve> smooth(curves.size());
    for_blocks(curves.size(), genes_per_block, [&](std::size_t begin, std::size_t end) {
        for (std::size_t gene = begin; gene < end; ++gene) {
            const auto right = std::ranges::lower_bound(knots.begin() + 1, knots.end(), abundances[gene], {},
                                                        &Knot::abundance);
            const auto left = right - 1;
            const double width = right->abundance - left->abundance;
            const double t = width > 0 ? (abundances[gene] - left->abundance) / width : 0;
            for (std::size_t k = 0; k < n_points; ++k)
                smooth[gene][k] = left->curve[k] + t * (right->curve[k] - left->curve[k]);
        }
    });
    return smooth;
}

}  // namespace spide
