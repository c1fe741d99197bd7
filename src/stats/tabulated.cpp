#include "spide/stats/tabulated.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "spide/stats/distributions.hpp"

namespace spide {

Tabulated::Tabulated(std::function<double(double)> function, double from, double to)
    : function_(std::move(function)), from_(from), pieces_per_unit_(n_pieces / (to - from)) {
    for (std::size_t node = 0; node < n_nodes; ++node) {
        const double angle = std::numbers::pi * (static_cast<double>(node) + 0.5) / n_nodes;
        std::array<double, n_nodes> chebyshev{};
        for (std::size_t k = 0; k < n_nodes; ++k) chebyshev[k] = std::cos(static_cast<double>(k) * angle);
        for (std::size_t piece = 0; piece < n_pieces; ++piece) {
            const double position = static_cast<double>(piece) + (1 + chebyshev[1]) / 2;
            const double value = function_(from + position / pieces_per_unit_);
            for (std::size_t k = 0; k < n_nodes; ++k)
                coefficients_[piece][k] += 2 * value * chebyshev[k] / n_nodes;
        }
    }
}

double Tabulated::operator()(double x) const {
    const double position = (x - from_) * pieces_per_unit_;
    if (!(position >= 0 && position < n_pieces)) return function_(x);
    const auto piece = static_cast<std::size_t>(position);
    const auto& coefficients = coefficients_[piece];
    const double u = 2 * (position - static_cast<double>(piece)) - 1;
    // Clenshaw's recurrence.
    double last = 0;
    double before = 0;
    for (std::size_t k = n_nodes - 1; k > 0; --k) {
        before = std::exchange(last, 2 * u * last + (coefficients[k] - before));
    }
    return u * last + (coefficients[0] / 2 - before);
}

StudentTails::StudentTails(double common_df)
    : common_df_(common_df),
      log_p_([common_df](double t) { return std::log(student_two_sided_p(t, common_df)); }, 0, 8) {}

double StudentTails::two_sided_p(double t, double df) const {
    return df == common_df_ ? std::min(std::exp(log_p_(std::abs(t))), 1.0) : student_two_sided_p(t, df);
}

}  // namespace spide
