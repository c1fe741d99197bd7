#pragma once

#include <array>
#include <cstddef>
#include <functional>

namespace spide {

/// A smooth, costly function made cheap over an interval by Chebyshev interpolation on equal pieces.
/// Outside the interval it calls the function itself.
class Tabulated {
public:
    Tabulated(std::function<double(double)> function, double from, double to);

    [[nodiscard]] double operator()(double x) const;

private:
    static constexpr std::size_t n_pieces = 16;
    static constexpr std::size_t n_nodes = 10;

    std::function<double(double)> function_;
    double from_;
    double pieces_per_unit_;
    std::array<std::array<double, n_nodes>, n_pieces> coefficients_{};
};

/// student_two_sided_p, ten times faster and within 10⁻⁸ of it (relative) at one common df.
class StudentTails {
public:
    explicit StudentTails(double common_df);

    [[nodiscard]] double two_sided_p(double t, double df) const;

private:
    double common_df_;
    Tabulated log_p_;
};

}  // namespace spide
