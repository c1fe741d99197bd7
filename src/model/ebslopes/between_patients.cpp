#include "model/ebslopes/between_patients.hpp"

#include <optional>

#include "model/ebslopes/constants.hpp"
#include "numerics/lane_floats.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Sums over genes.
struct BetweenMoments {
    VectorXd observed;  ///< Σ e eᵀ, packed.
    /// For each band. A direction's residual has the variance noise + Λ · sensitivity.
    VectorXd noise;
    VectorXd sensitivity;
};

VectorXd totals_of(std::span<const Floats> values) {
    VectorXd totals(values.size());
    std::ranges::transform(values, totals.begin(), total_of);
    return totals;
}

BetweenMoments moments_of(const PatientSums& sums, const RegressionLayout& layout,
                          const PatientBases& bases) {
    std::vector<BetweenMoments> tiles(sums.n_tiles());
    std::vector<std::optional<PatientRegression>> workspaces(thread_count());
    parallel_for(tiles.size(), [&](std::size_t tile, std::size_t thread) {
        if (!workspaces[thread]) workspaces[thread].emplace(bases, layout);
        PatientRegression& regression = *workspaces[thread];
        regression.fit(sums, tile, Floats::all(1));
        regression.find_residuals(layout.n_columns);
        std::vector<Floats> score(bases.n_slopes);
        std::vector<Floats> values(packed_size(bases.n_slopes));
        for (const PatientBasis& basis : bases.patients) {
            multiply(shared(basis.root), regression.residuals().data() + basis.first, score.data());
            add_outer_product(score, values.data());
        }
        tiles[tile].observed = totals_of(values);
        values = regression.shares_left();
        std::vector<Floats> noise(values.size());
        for (std::size_t i = 0; const PatientBasis& basis : bases.patients) {
            const Floats inflation = regression.sum(i++).squares.back() + 1;
            for (std::size_t b = basis.first_band; b < basis.first_band + basis.bands.size(); ++b) {
                const Floats left = values[b] * regression.weights()[b];
                noise[b] = left * regression.noise_shares()[b] * inflation;
                values[b] = left * regression.weights()[b];
            }
        }
        tiles[tile].noise = totals_of(noise);
        tiles[tile].sensitivity = totals_of(values);
    });
    for (const BetweenMoments& tile : std::span{tiles}.subspan(1)) {
        tiles[0].observed += tile.observed;
        tiles[0].noise += tile.noise;
        tiles[0].sensitivity += tile.sensitivity;
    }
    return std::move(tiles[0]);
}

/// A scoring step, and then the nearest matrix that is a covariance. Nothing if that moves it by little.
/// A change Δ in B moves the excess by about −S½ Δ S½, where S is the sensitivity.
std::optional<MatrixXd> next_covariance(const MatrixXd& between, const MatrixXd& excess,
                                        const MatrixXd& sensitivity) {
    const Spectrum spectrum = spectrum_of(sensitivity);
    if (!(spectrum.values[0] > 0)) return std::nullopt;
    // The moments have single precision, so a direction with less has none at all.
    const Eigen::ArrayXd roots = spectrum.values.max(1e-10 * spectrum.values[0]).sqrt().sqrt();
    const MatrixXd whiten = spectrum.with_values(roots);
    const MatrixXd colour = spectrum.with_values(roots.inverse());

    const MatrixXd before = congruent(between, whiten);
    const Spectrum stepped = spectrum_of(before + congruent(excess, colour));
    const MatrixXd after = stepped.with_values(stepped.values.max(0));
    // In these units each of the n² entries has a standard error of about 1.
    if (!((after - before).norm() >= static_cast<double>(between.rows()) / 4)) return std::nullopt;
    return congruent(after, colour);
}

}  // namespace

BetweenPatients::BetweenPatients(const IndexTerms& terms, MatrixXd between, double information)
    : covariance(std::move(between)),
      bases(terms, covariance, information, ebslopes_constants.weight_bands) {}

void fit_between_patients(const IndexTerms& terms, const PatientSums& sums, const RegressionLayout& layout,
                          double information, BetweenPatients& between) {
    constexpr int max_steps = 12;
    const double left = layout.share_left(layout.n_columns);
    for (int step = 0; step < max_steps; ++step) {
        const BetweenMoments moments = moments_of(sums, layout, between.bases);
        std::vector<std::array<MatrixXd, 2>> parts(between.bases.patients.size());
        parallel_for(parts.size(), [&](std::size_t i) {
            const PatientBasis& basis = between.bases.patients[i];
            const auto own = Eigen::seqN(basis.first_band, basis.bands.size());
            VectorXd variances = basis.between;
            for (auto b = static_cast<Eigen::Index>(basis.first_band);
                 const PatientBasis::Band& band : basis.bands) {
                for (double& variance : std::span{variances.data() + band.begin, variances.data() + band.end})
                    variance = left * (moments.noise[b] + variance * moments.sensitivity[b]);
                ++b;
            }
            const MatrixXd weight = basis.with_bands((left * moments.sensitivity(own)).cwiseSqrt());
            parts[i] = {basis.with_diagonal(variances), weight * weight};
        });
        MatrixXd excess = unpack({moments.observed.data(), packed_size(terms.n_slopes)}, terms.n_slopes);
        MatrixXd sensitivity = MatrixXd::Zero(excess.rows(), excess.cols());
        for (const auto& [expected, square] : parts) {
            excess -= expected;
            sensitivity += square;
        }
        const auto next = next_covariance(between.covariance, excess, sensitivity);
        if (!next) return;
        between = {terms, *next, information};
    }
}

}  // namespace spide
