#include "model/glm/newton.hpp"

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
    TileFit step;
    LaneSet singular;
};

Evaluation evaluate(const GeneProblem& problem, const TileFit& fit) {
    const Populations& populations = problem.model.populations();
    const Design& design = problem.model.design();
    const NegativeBinomial genes(fit.psi);
    Evaluation at;
    std::vector<Doubles> scores(populations.all().size() * populations.n_terms());
    ProductSums products(populations);
    ChunkValues residuals;
    ChunkValues curvatures;
    TilePredictor(problem.model, problem.tile, fit.coefficients)
        .for_each_chunk(genes, [&](const Chunk& chunk, const Entries& data) {
            newton_terms(genes, data, residuals, curvatures, at.sums);
            add_scores(populations, chunk, residuals, scores);
            products.add(chunk, curvatures);
        });

    LaneSystems information = design.information(std::move(products).finish(), problem.penalties);
    information.factor();
    const auto gradient = design.gradient(scores, problem.penalties, fit.coefficients);
    at.step = {gradient, {}};
    information.solve(at.step.coefficients);

    const Doubles penalty = weighted_squares(problem.penalties, fit.coefficients);
    const Doubles slope = dot_lanes(gradient, at.step.coefficients);
    for (std::size_t lane = 0; lane < tile_width; ++lane) {
        at.objective[lane] = at.sums.log_likelihood[lane] - penalty[lane] / 2;
        at.gain[lane] = slope[lane] / 2;
    }
    at.singular = information.singular();
    return at;
}

/// Of the whole log-likelihood, with respect to log ψ.
Derivatives dispersion_derivatives(const GeneProblem& problem, const DispersionSums& sums, std::size_t lane,
                                   double psi) {
    const Derivatives rest = problem.model.histogram(problem.tile).dispersion_derivatives(lane, psi);
    return {sums.first[lane] + rest.first, sums.second[lane] + rest.second};
}

/// Adds Newton's step in log(ψ + c), with c = 1 / (1 + the mean count). The likelihood is nearly quadratic in
/// that, down to ψ = 0, where in log ψ it is flat.
void add_dispersion_step(const GeneProblem& problem, std::size_t lane, double psi, Evaluation& at) {
    constexpr double longest_step = 1.5;
    const auto n_rows = static_cast<double>(problem.model.n_rows());
    const double c = n_rows / (n_rows + problem.model.histogram(problem.tile).total(lane));
    const Derivatives in_log = dispersion_derivatives(problem, at.sums.dispersion, lane, psi);
    const double share = psi / (psi + c);
    const double slope = in_log.first / share;
    const double curvature = ((1 - share) * in_log.first - in_log.second) / (share * share);
    const double step = slope / std::max({curvature, std::abs(slope) / longest_step, 1e-12});
    const double next = std::clamp((psi + c) * std::exp(step) - c, 1 / psi_limit, psi_limit);
    at.step.psi[lane] = next - psi;
    at.gain[lane] += slope * std::log((next + c) / (psi + c)) / 2;
}

/// Where one gene's line search stands.
struct Search {
    double objective = -std::numeric_limits<double>::infinity();
    double length = 1;
    int n_steps = 0;
};

void take_step(const TileFit& from, const TileFit& step, const Doubles& length, TileFit& to) {
    step_lanes(from.coefficients, step.coefficients, length, to.coefficients);
    step_lanes({&from.psi, 1}, {&step.psi, 1}, length, {&to.psi, 1});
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

void copy_genes(const TileFit& from, TileFit& to, LaneSet genes) {
    copy_lanes(from.coefficients, to.coefficients, genes);
    copy_lanes({&from.psi, 1}, {&to.psi, 1}, genes);
}

LaneSet maximise_likelihood(const GeneProblem& problem, LaneSet genes, const NewtonOptions& options,
                            TileFit& fit) {
    std::array<Search, tile_width> searches;
    TileFit trial = fit;
    TileFit steps = fit;
    Doubles constant{};
    Doubles last_length{};
    LaneSet failed;
    // All lanes share each pass, though one may be halving its step while another takes a new one.
    while (genes.any()) {
        Evaluation at = evaluate(problem, trial);
        LaneSet accepted;
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            if (!genes[lane]) continue;
            Search& search = searches[lane];
            if (search.n_steps == 0 || options.fit_dispersion)
                constant[lane] =
                    problem.model.histogram(problem.tile).log_coefficients(lane, trial.psi[lane]);
            const double objective = at.objective[lane] + constant[lane];
            if (search.n_steps == 0 &&
                (at.sums.least_eta[lane] < options.least_start || !std::isfinite(objective))) {
                failed.set(lane);
                genes.reset(lane);
            } else if (objective >= search.objective - rounding_loss * std::abs(at.objective[lane])) {
                if (options.fit_dispersion) add_dispersion_step(problem, lane, trial.psi[lane], at);
                accepted.set(lane);
                search = {objective, 1, search.n_steps + 1};
                failed[lane] = at.singular[lane] || at.sums.greatest_eta[lane] > greatest_eta;
                if (at.gain[lane] < options.last_gain) last_length[lane] = 1;
                const bool converged =
                    at.gain[lane] < std::max(least_gain * std::abs(objective), options.last_gain);
                genes[lane] =
                    !converged && search.n_steps <= options.max_steps && std::isfinite(at.gain[lane]);
                if (options.must_converge && !converged && !genes[lane]) failed.set(lane);
            } else {
                search.length /= 2;
                genes[lane] = search.length >= least_step;
            }
        }
        copy_genes(trial, fit, accepted);
        copy_genes(at.step, steps, accepted);
        take_step(fit, steps, make_lanes<double>([&](std::size_t lane) {
                      return genes[lane] ? searches[lane].length : last_length[lane];
                  }),
                  trial);
    }
    fit = std::move(trial);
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
        predictor.for_each_chunk(distribution, [&](const Chunk& /*chunk*/, const Entries& data) {
            add_dispersion_derivatives(distribution, data, sums);
        });
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            if (!genes[lane]) continue;
            genes[lane] =
                !ascents[lane].advance(log_psi[lane], dispersion_derivatives(problem, sums, lane, psi[lane]));
        }
    }
    return log_psi;
}

}  // namespace spide
