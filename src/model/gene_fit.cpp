#include "model/gene_fit.hpp"

#include <algorithm>
#include <cmath>

namespace spide {
namespace {

/// Stop where the next step would gain less than this share of the objective.
constexpr double least_gain = 1e-8;
/// A step may lose this share of the objective, which is the noise of single-precision sums.
constexpr double rounding_loss = 1e-6;
constexpr double least_step = 1e-6;
/// log 10¹⁰
constexpr float greatest_eta = 23.02585F;

/// The objective at a point, and Newton's step from there.
struct Evaluation {
    NewtonSums sums;
    Doubles objective{};
    Doubles gain{};  ///< What the step would add if the objective were quadratic.
    std::vector<Doubles> step;
    LaneSet singular;
};

Evaluation evaluate(const GeneProblem& problem, const NegativeBinomial& genes,
                    std::span<const Doubles> coefficients) {
    const Strata& strata = problem.model.strata();
    const Design& design = problem.model.design();
    Evaluation at;
    std::vector<Doubles> scores(strata.strata().size() * strata.n_terms());
    std::vector<Doubles> products(strata.strata().size() * strata.n_products());
    RunValues residuals;
    RunValues curvatures;
    TilePredictor(problem.model, problem.tile, coefficients).sweep([&](const Run& run, const Observed& data) {
        newton_terms(genes, data, residuals, curvatures, at.sums);
        add_scores(strata, run, residuals, scores);
        add_products(strata, run, curvatures, products);
    });

    ArrowMatrix information = design.information(products, problem.penalties);
    information.factor();
    const auto gradient = design.gradient(scores, problem.penalties, coefficients);
    at.step = gradient;
    information.solve(at.step);

    at.objective = at.sums.log_likelihood;
    for (std::size_t j = 0; j < design.n_columns(); ++j) {
        const double penalty = j < problem.penalties.size() ? problem.penalties[j] : 0;
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            at.objective[lane] -= penalty * coefficients[j][lane] * coefficients[j][lane] / 2;
            at.gain[lane] += gradient[j][lane] * at.step[j][lane] / 2;
            if (information.dependent(j, lane)) at.singular.set(lane);
        }
    }
    return at;
}

/// Where one gene's line search stands.
struct Search {
    double objective = -std::numeric_limits<double>::infinity();
    double length = 1;
    int n_steps = 0;
};

void copy_lane(std::span<const Doubles> from, std::span<Doubles> to, std::size_t lane) {
    for (std::size_t j = 0; j < from.size(); ++j) to[j][lane] = from[j][lane];
}

/// Newton's method on a function of one variable, kept inside a bracket of its maximum.
class BracketedAscent {
public:
    /// Moves `x` towards the maximum, and says whether it has arrived.
    bool advance(double& x, const Derivatives& at) {
        // Newton's step leaves an error of about its square.
        constexpr double last_step = 0.02;
        constexpr double longest_step = 2;
        (at.first > 0 ? low_ : high_) = x;
        const double newton = at.second < 0 ? -at.first / at.second : std::copysign(longest_step, at.first);
        double next =
            std::clamp(x + std::clamp(newton, -longest_step, longest_step), -log_psi_limit, log_psi_limit);
        const bool arrived = !(std::abs(next - x) > last_step);
        if (!arrived && (next <= low_ || next >= high_)) next = (low_ + high_) / 2;
        x = next;
        return arrived;
    }

private:
    double low_ = -std::numeric_limits<double>::infinity();
    double high_ = std::numeric_limits<double>::infinity();
};

}  // namespace

LaneSet genes_with_counts(const CountModel& model, std::size_t tile) {
    LaneSet genes;
    for (std::size_t lane = 0; lane < tile_width; ++lane) genes[lane] = model.histogram(tile).total(lane) > 0;
    return genes;
}

LaneSet maximise_coefficients(const GeneProblem& problem, LaneSet genes, const NewtonOptions& options,
                              TileFit& fit) {
    const NegativeBinomial distribution(fit.psi);
    const auto constant = make_lanes<double>([&](std::size_t lane) {
        return problem.model.histogram(problem.tile).log_coefficients(lane, fit.psi[lane]);
    });
    std::array<Search, tile_width> searches;
    std::vector<Doubles> trial = fit.coefficients;
    std::vector<Doubles> steps(trial.size());
    LaneSet failed;
    // All lanes share each sweep, though one may be halving its step while another takes a new one.
    while (genes.any()) {
        const Evaluation at = evaluate(problem, distribution, trial);
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            if (!genes[lane]) continue;
            Search& search = searches[lane];
            const double objective = at.objective[lane] + constant[lane];
            if (search.n_steps == 0 &&
                (at.sums.least_eta[lane] < options.least_start || !std::isfinite(objective))) {
                failed.set(lane);
                genes.reset(lane);
            } else if (objective >= search.objective - rounding_loss * std::abs(at.objective[lane])) {
                copy_lane(trial, fit.coefficients, lane);
                copy_lane(at.step, steps, lane);
                search = {objective, 1, search.n_steps + 1};
                failed[lane] = at.singular[lane] || at.sums.greatest_eta[lane] > greatest_eta;
                const bool converged = at.gain[lane] < least_gain * std::abs(objective);
                genes[lane] =
                    !converged && search.n_steps <= options.max_steps && std::isfinite(at.gain[lane]);
                if (options.must_converge && !converged && !genes[lane]) failed.set(lane);
            } else {
                search.length /= 2;
                genes[lane] = search.length >= least_step;
            }
        }
        const auto length =
            make_lanes<double>([&](std::size_t lane) { return genes[lane] ? searches[lane].length : 0; });
        for (std::size_t j = 0; j < trial.size(); ++j) {
            trial[j] = make_lanes<double>(
                [&](std::size_t lane) { return fit.coefficients[j][lane] + length[lane] * steps[j][lane]; });
        }
    }
    return failed;
}

Doubles best_log_dispersions(const GeneProblem& problem, LaneSet genes, const TileFit& fit) {
    constexpr int max_steps = 40;
    const TilePredictor predictor(problem.model, problem.tile, fit.coefficients);
    auto log_psi = make_lanes<double>(
        [&](std::size_t lane) { return std::clamp(std::log(fit.psi[lane]), -log_psi_limit, log_psi_limit); });
    std::array<BracketedAscent, tile_width> ascents;
    for (int step = 0; step < max_steps && genes.any(); ++step) {
        const auto psi = make_lanes<double>([&](std::size_t lane) { return std::exp(log_psi[lane]); });
        const NegativeBinomial distribution(psi);
        DispersionSums sums;
        predictor.sweep([&](const Run& /*run*/, const Observed& data) {
            add_dispersion_derivatives(distribution, data, sums);
        });
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            if (!genes[lane]) continue;
            const Derivatives rest =
                problem.model.histogram(problem.tile).dispersion_derivatives(lane, psi[lane]);
            genes[lane] = !ascents[lane].advance(
                log_psi[lane], {sums.first[lane] + rest.first, sums.second[lane] + rest.second});
        }
    }
    return log_psi;
}

}  // namespace spide
