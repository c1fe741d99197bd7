#include "model/ebslopes/between_patients.hpp"

#include <optional>

#include "numerics/lane_floats.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Sums over genes.
struct BetweenMoments {
    VectorXd observed;     ///< Σ e eᵀ, packed.
    VectorXd variances;    ///< Of the residual in each direction.
    VectorXd sensitivity;  ///< Those times the directions' weights.
};

VectorXd totals_of(std::span<const Floats> values) {
    VectorXd totals(values.size());
    std::ranges::transform(values, totals.begin(), total_of);
    return totals;
}

BetweenMoments moments_of(const PatientSums& sums, const RegressionLayout& layout, const PatientBases& bases) {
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
            multiply(basis.shared_root(), regression.residuals().data() + basis.first, score.data());
            add_outer_product(score, values.data());
        }
        tiles[tile].observed = totals_of(values);
        regression.residual_variances(values);
        tiles[tile].variances = totals_of(values);
        for (std::size_t d = 0; d < values.size(); ++d) values[d] = values[d] * regression.weights()[d];
        tiles[tile].sensitivity = totals_of(values);
    });
    for (const BetweenMoments& tile : std::span{tiles}.subspan(1)) {
        tiles[0].observed += tile.observed;
        tiles[0].variances += tile.variances;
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
    if (!((after - before).norm() >= static_cast<double>(between.rows()) / 2)) return std::nullopt;
    return congruent(after, colour);
}

}  // namespace

void fit_between_patients(const IndexTerms& terms, const PatientSums& sums, const RegressionLayout& layout,
                          BetweenPatients& between) {
    constexpr int max_steps = 12;
    const double left = layout.share_left(layout.n_columns);
    for (int step = 0; step < max_steps; ++step) {
        const BetweenMoments moments = moments_of(sums, layout, between.bases);
        const VectorXd variances = left * moments.variances;
        const VectorXd weights = (left * moments.sensitivity).cwiseSqrt();
        std::vector<std::array<MatrixXd, 2>> parts(between.bases.patients.size());
        parallel_for(parts.size(), [&](std::size_t i) {
            const PatientBasis& basis = between.bases.patients[i];
            const auto own = Eigen::seqN(basis.first, basis.rank());
            const MatrixXd weight = basis.with_diagonal(weights(own));
            parts[i] = {basis.with_diagonal(variances(own)), weight * weight};
        });
        MatrixXd excess = unpack({moments.observed.data(), packed_size(terms.n_slopes)}, terms.n_slopes);
        MatrixXd sensitivity = MatrixXd::Zero(excess.rows(), excess.cols());
        for (const auto& [expected, square] : parts) {
            excess -= expected;
            sensitivity += square;
        }
        const auto next = next_covariance(between.covariance, excess, sensitivity);
        if (!next) return;
        between = {*next, PatientBases(terms, *next)};
    }
}

}  // namespace spide
