#include "support/poisson_slopes.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <stdexcept>

#include "spide/niche/log_densities.hpp"
#include "spide/stats/summary.hpp"

namespace spide::test {
namespace {

using Vector = std::vector<double>;

struct Observation {
    double count = 0;
    std::span<const double> z;
};

/// The rows of the information, each followed by its score.
using Equations = std::vector<Vector>;

/// A sample's part, with its intercept at the best value for these slopes.
void add_sample(std::span<const Observation> cells, const Vector& slopes, Equations& equations) {
    const std::size_t n = slopes.size();
    Vector weights;
    Vector weighted_z(n);
    double total_weight = 0;
    double total_count = 0;
    for (const auto& [count, z] : cells) {
        double log_weight = 0;
        for (std::size_t a = 0; a < n; ++a) log_weight += slopes[a] * z[a];
        weights.push_back(std::exp(log_weight));
        total_weight += weights.back();
        total_count += count;
        for (std::size_t a = 0; a < n; ++a) weighted_z[a] += weights.back() * z[a];
    }
    for (std::size_t i = 0; i < cells.size(); ++i) {
        const double mean = total_count * weights[i] / total_weight;
        const auto centred = [&](std::size_t a) { return cells[i].z[a] - weighted_z[a] / total_weight; };
        for (std::size_t a = 0; a < n; ++a) {
            for (std::size_t b = 0; b < n; ++b) equations[a][b] += mean * centred(a) * centred(b);
            equations[a][n] += cells[i].count * centred(a);
        }
    }
}

/// Gauss and Jordan's elimination.
Vector solve(Equations equations) {
    const std::size_t n = equations.size();
    for (std::size_t a = 0; a < n; ++a) {
        for (std::size_t b = 0; b < n; ++b) {
            const double factor = b == a ? 0 : equations[b][a] / equations[a][a];
            for (std::size_t c = 0; c <= n; ++c) equations[b][c] -= factor * equations[a][c];
        }
    }
    Vector solution(n);
    for (std::size_t a = 0; a < n; ++a) solution[a] = equations[a][n] / equations[a][a];
    return solution;
}

}  // namespace

PoissonSlopes::PoissonSlopes(const Cohort& cohort, double sigma)
    : cohort_(cohort), z_(log_densities(cohort, sigma)) {}

double PoissonSlopes::difference(std::size_t gene, TypePair pair) const {
    return slopes(gene, pair.index, true)[pair.niche] - slopes(gene, pair.index, false)[pair.niche];
}

Vector PoissonSlopes::slopes(std::size_t gene, std::uint32_t index, bool responder) const {
    const std::size_t n = z_.n_types;
    std::vector<std::vector<Observation>> samples(cohort_.samples.size());
    for (std::size_t i = 0; i < cohort_.cells.size(); ++i) {
        const Cell& cell = cohort_.cells[i];
        if (cell.type != index || cohort_.samples[cell.sample].responder != responder) continue;
        samples[cell.sample].push_back(
            {static_cast<double>(cohort_.counts.at(gene, i)), std::span{z_.values}.subspan(i * n, n)});
    }

    Vector slopes(n);
    for (int iteration = 0; iteration < 50; ++iteration) {
        Equations equations(n, Vector(n + 1));
        for (const auto& cells : samples) add_sample(cells, slopes, equations);
        double length = 0;
        for (std::size_t a = 0; const double step : solve(equations)) {
            slopes[a++] += step;
            length += std::abs(step);
        }
        if (length < 1e-5) return slopes;
    }
    throw std::runtime_error("the Poisson regression did not converge");
}

Vector recovery_errors(const Cohort& cohort, std::span<const TrueEffect> effects, double sigma) {
    const PoissonSlopes fit(cohort, sigma);
    Vector errors;
    for (const auto& [gene, pair, effect] : effects)
        errors.push_back((fit.difference(gene, pair) - effect) * (effect < 0 ? -1 : 1));
    return errors;
}

void expect_unbiased(std::span<const double> errors, double resolution) {
    const double margin = 4 * standard_deviation(errors) / std::sqrt(static_cast<double>(errors.size()));
    EXPECT_NEAR(mean(errors), 0, margin);
    EXPECT_LT(margin, resolution);
}

}  // namespace spide::test
