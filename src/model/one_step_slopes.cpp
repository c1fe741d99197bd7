#include "model/one_step_slopes.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "model/index_model.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

/// Plain maximum likelihood.
constexpr IndexOptions exact_fit{.slope_penalty = 0, .precision = Precision::full, .last_gain = 1e-4};

constexpr double largest_coefficient = 20;
/// With fewer squares a patient's sandwich variance is too rough to use.
constexpr std::size_t fewest_squares = 5;

/// The runs of each square that holds cells of a patient.
using Squares = std::vector<std::vector<Run>>;

/// Rows with the same `square_of(cell)` must be neighbours.
template <class SquareOf>
std::vector<Squares> squares_of_patients(const Strata& strata, const SquareOf& square_of) {
    std::vector<Squares> patients;
    for (const Stratum& patient : strata.strata()) {
        const std::size_t number = patients.size();
        Squares& squares = patients.emplace_back();
        for (std::size_t row = patient.begin; row < patient.end; ++row) {
            if (row == patient.begin || square_of(strata.cells()[row]) != square_of(strata.cells()[row - 1]))
                squares.emplace_back();
            auto& runs = squares.back();
            if (runs.empty() || runs.back().size == Run::max_size) runs.push_back({number, row, 0});
            ++runs.back().size;
        }
    }
    return patients;
}

/// Of positive semi-definite matrices, as the limit of ‖Mⁿ‖^(1/n).
Doubles largest_eigenvalues(LaneMatrix power) {
    auto product = Doubles::all(1);
    for (int squarings = 0; squarings < 16; ++squarings) {
        Doubles scale = inner(power, power);
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            product[lane] *= std::pow(scale[lane], std::ldexp(0.5, -squarings));
            scale[lane] = 1 / scale[lane];
        }
        power = power * power * scale;
    }
    return product;
}

/// The genes whose matrix, with a unit diagonal, has a condition number below 10⁸.
LaneSet well_conditioned(const LaneMatrix& matrix, const LaneMatrix& inverse) {
    constexpr double limit = 1e8;
    const std::size_t n = matrix.n_rows();
    LaneSet genes;
    bool in_doubt = false;
    for (std::size_t lane = 0; lane < tile_width; ++lane) {
        double trace = 0;
        for (std::size_t k = 0; k < n; ++k) trace += inverse(k, k)[lane] > 0 ? inverse(k, k)[lane] : NAN;
        genes[lane] = std::isfinite(trace);
        // No eigenvalue exceeds the trace.
        in_doubt = in_doubt || static_cast<double>(n) * trace >= limit;
    }
    if (!in_doubt) return genes;
    const Doubles largest = largest_eigenvalues(matrix);
    const Doubles inverse_of_least = largest_eigenvalues(inverse);
    for (std::size_t lane = 0; lane < tile_width; ++lane)
        genes[lane] = genes[lane] && largest[lane] * inverse_of_least[lane] < limit;
    return genes;
}

/// The inverse of a patient's information on the niches. It has zeros for a niche that does not vary in the
/// patient, and only zeros if the others are collinear.
LaneMatrix slope_covariance(const PatientMoments& patient, std::size_t n_niches) {
    std::vector<Doubles> scales(n_niches);
    for (std::size_t k = 0; k < n_niches; ++k) {
        scales[k] = make_lanes<double>([&](std::size_t lane) {
            const double centred = patient.information(k, k)[lane];
            const double centre = patient.centre(k)[lane];
            return centred > 1e-12 * (centred + patient.weight[lane] * centre * centre)
                       ? 1 / std::sqrt(centred)
                       : 0;
        });
    }
    const auto scaled = [&](const LaneMatrix& matrix, const LaneSet& genes) {
        LaneMatrix result(n_niches, n_niches);
        for (std::size_t a = 0; a < n_niches; ++a) {
            for (std::size_t b = 0; b < n_niches; ++b) {
                result(a, b) = make_lanes<double>([&](std::size_t lane) {
                    return genes[lane] ? matrix(a, b)[lane] * scales[a][lane] * scales[b][lane] : 0;
                });
            }
        }
        return result;
    };
    LaneMatrix correlation = scaled(patient.information, LaneSet{}.set());
    for (std::size_t k = 0; k < n_niches; ++k) correlation(k, k).fill(1);
    const LaneMatrix inverse = correlation.inverse();
    return scaled(inverse, well_conditioned(correlation, inverse));
}

/// Sums Σ e·z̃ over squares, for one tile of genes at their shared fit.
class SquareScores {
public:
    SquareScores(const CountModel& model, std::size_t tile, const TileFit& fit)
        : genes_(fit.psi),
          strata_(model.strata()),
          predictor_(model, tile, fit.coefficients),
          sums_(strata_.strata().size() * strata_.n_terms()) {}

    /// Niches × squares, less their mean over the squares.
    [[nodiscard]] LaneMatrix operator()(const Squares& squares, const PatientMoments& patient,
                                        std::size_t n_niches) {
        const auto n_squares = static_cast<double>(squares.size());
        const auto own =
            std::span{sums_}.subspan(squares[0][0].stratum * strata_.n_terms(), strata_.n_terms());
        LaneMatrix scores(n_niches, squares.size());
        for (std::size_t t = 0; t < squares.size(); ++t) {
            std::ranges::fill(own, Doubles{});
            for (const Run& run : squares[t]) {
                load_entries(genes_, predictor_.source(run), entries_);
                sandwich_terms(genes_, entries_, terms_);
                add_scores(strata_, run, terms_.scores, sums_);
            }
            for (std::size_t k = 0; k < n_niches; ++k) {
                scores(k, t) = make_lanes<double>([&](std::size_t lane) {
                    return own[1 + k][lane] - patient.centre(k)[lane] * own[0][lane] -
                           patient.score(k)[lane] / n_squares;
                });
            }
        }
        return scores;
    }

private:
    Entries entries_;
    SandwichTerms terms_;
    NegativeBinomial genes_;
    const Strata& strata_;
    TilePredictor predictor_;
    std::vector<Doubles> sums_;
};

/// For each niche, genes × patients: the sandwich variance over the model's.
using Ratios = std::vector<std::vector<float>>;

LaneSet beyond_bounds(std::span<const Doubles> coefficients) {
    LaneSet genes;
    for (const Doubles& coefficient : coefficients) {
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            if (!(std::abs(coefficient[lane]) <= largest_coefficient)) genes.set(lane);
        }
    }
    return genes;
}

void fit_tile(const IndexModel& index, std::size_t tile, std::span<const Squares> squares,
              OneStepSlopes& result, Ratios& ratios) {
    const std::size_t n_patients = squares.size();
    const std::size_t n_niches = result.niches.size();
    const std::size_t n_genes = genes_in_tile(tile, index.model().n_genes());
    TileFit fit = index.start(tile);
    LaneSet failed = index.converge(tile, genes_with_counts(index.model(), tile), fit);
    const auto shared = std::span{fit.coefficients}.subspan(n_patients);
    failed |= beyond_bounds(shared);
    for (std::size_t lane = 0; lane < n_genes; ++lane) result.failed[tile * tile_width + lane] = failed[lane];

    const auto moments = index.moments(tile, fit);
    SquareScores square_scores(index.model(), tile, fit);
    for (std::size_t s = 0; s < n_patients; ++s) {
        const LaneMatrix covariance = slope_covariance(moments[s], n_niches);
        LaneMatrix score(n_niches, 1);
        for (std::size_t k = 0; k < n_niches; ++k) score(k) = moments[s].score(k);
        const LaneMatrix step = covariance * score;
        const LaneMatrix square_steps = covariance * square_scores(squares[s], moments[s], n_niches);
        const LaneMatrix sandwich = square_steps * square_steps.transposed();
        const auto n_squares = static_cast<double>(squares[s].size());
        for (std::size_t k = 0; k < n_niches; ++k) {
            for (std::size_t lane = 0; lane < n_genes; ++lane) {
                const double variance = covariance(k, k)[lane];
                if (failed[lane] || !(variance > 0) || !std::isfinite(step(k)[lane])) continue;
                const std::size_t i = (tile * tile_width + lane) * n_patients + s;
                result.niches[k].slopes[i] = static_cast<float>(shared[k][lane] + step(k)[lane]);
                result.niches[k].variances[i] = static_cast<float>(variance);
                if (squares[s].size() < fewest_squares) continue;
                ratios[k][i] =
                    static_cast<float>(sandwich(k, k)[lane] / variance * n_squares / (n_squares - 1));
            }
        }
    }
}

/// The median of the finite ones among `n` ratios that lie `stride` apart, but at least 1.
float inflation(const float* ratios, std::size_t n, std::size_t stride) {
    std::vector<double> finite;
    for (std::size_t i = 0; i < n; ++i) {
        if (std::isfinite(ratios[i * stride])) finite.push_back(ratios[i * stride]);
    }
    return finite.empty() ? 1 : static_cast<float>(std::max(median(finite), 1.0));
}

/// Multiplies each patient's variances by its typical ratio. One with too few squares borrows, gene by gene,
/// the typical ratio of the others.
void inflate(std::span<const Squares> squares, std::vector<float>& ratios, std::vector<float>& variances) {
    const std::size_t n_patients = squares.size();
    for (std::size_t first = 0; first < ratios.size(); first += n_patients) {
        std::optional<float> borrowed;
        for (std::size_t s = 0; s < n_patients; ++s) {
            if (squares[s].size() >= fewest_squares || std::isnan(variances[first + s])) continue;
            if (!borrowed) borrowed = inflation(&ratios[first], n_patients, 1);
            ratios[first + s] = *borrowed;
        }
    }
    parallel_for(n_patients, [&](std::size_t s) {
        const float factor = inflation(&ratios[s], ratios.size() / n_patients, n_patients);
        for (std::size_t i = s; i < variances.size(); i += n_patients) variances[i] *= factor;
    });
}

}  // namespace

OneStepSlopes one_step_slopes(const Cohort& cohort, const NicheDensities& covariates, std::size_t n_niches,
                              std::vector<std::uint32_t> cells, double square_side) {
    const auto square_of = [&](std::uint32_t cell) {
        return std::tuple{cohort.cells[cell].section, std::floor(cohort.cells[cell].x / square_side),
                          std::floor(cohort.cells[cell].y / square_side)};
    };
    std::ranges::stable_sort(cells, {}, square_of);
    const IndexModel index(cohort, covariates, cells, exact_fit);
    const std::vector<Squares> squares = squares_of_patients(index.model().strata(), square_of);

    const std::size_t n_genes = cohort.counts.n_genes();
    const std::vector<float> missing(n_genes * squares.size(), NAN);
    OneStepSlopes result{
        index.patients(), {n_niches, {missing, missing}}, std::vector<std::uint8_t>(n_genes)};

    Ratios ratios(n_niches, missing);
    parallel_for(cohort.counts.n_tiles(),
                 [&](std::size_t tile) { fit_tile(index, tile, squares, result, ratios); });
    for (std::size_t k = 0; k < n_niches; ++k) inflate(squares, ratios[k], result.niches[k].variances);
    return result;
}

}  // namespace spide
