#include "model/patient_scatter.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace spide {
namespace {

constexpr std::array multipliers{0.0, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0};
using Grid = std::array<double, multipliers.size()>;

/// Where the data cannot tell, the shared covariance stands: this many extra genes have λ = 1.
constexpr Grid prior_genes{0, 0, 10, 0, 0, 0, 0};

/// Relative to the largest.
Grid likelihoods(const Scatter& scatter) {
    Grid values{};
    if (scatter.sensitivity > 0 && scatter.expected > 0) {
        const double df = scatter.expected * scatter.expected / scatter.sensitivity;
        for (std::size_t k = 0; k < values.size(); ++k) {
            // Sampling error never vanishes, whatever the approximation says at λ = 0.
            const double mean = std::max(scatter.expected + (multipliers[k] - 1) * scatter.sensitivity,
                                         0.01 * scatter.expected);
            values[k] = -df / 2 * (std::log(mean) + scatter.observed / mean);
        }
    }
    const double largest = std::ranges::max(values);
    for (double& value : values) value = std::exp(std::max(value - largest, -200.0));
    return values;
}

Grid posterior(Grid likelihoods, const Grid& shares) {
    const double scale = 1 / std::inner_product(shares.begin(), shares.end(), likelihoods.begin(), 0.0);
    for (std::size_t k = 0; k < shares.size(); ++k) likelihoods[k] *= shares[k] * scale;
    return likelihoods;
}

/// By EM, from a start that puts most genes at λ = 1.
Grid fit_shares(std::span<const GeneScatter> genes) {
    constexpr int n_iterations = 100;
    std::vector<Grid> data;
    data.reserve(genes.size());
    for (const GeneScatter& gene : genes) data.push_back(likelihoods(gene.residuals));
    Grid shares{0.1, 0.1, 1, 0.1, 0.01, 0.003, 0.001};
    for (int iteration = 0; iteration < n_iterations; ++iteration) {
        Grid counts = prior_genes;
        for (const Grid& gene : data)
            std::ranges::transform(counts, posterior(gene, shares), counts.begin(), std::plus{});
        std::ranges::transform(counts, shares.begin(), [](double count) { return std::max(count, 1e-12); });
    }
    return shares;
}

}  // namespace

std::vector<double> scatter_multipliers(std::span<const GeneScatter> genes) {
    const Grid shares = fit_shares(genes);
    std::vector<double> means;
    means.reserve(genes.size());
    for (const auto& [residuals, contrast] : genes) {
        const Grid weights = posterior(
            likelihoods({residuals.observed + contrast.observed, residuals.expected + contrast.expected,
                         residuals.sensitivity + contrast.sensitivity}),
            shares);
        means.push_back(std::inner_product(weights.begin(), weights.end(), multipliers.begin(), 0.0));
    }
    return means;
}

}  // namespace spide
