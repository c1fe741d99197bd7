#include "model/slopes/one_step.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "model/patients/index_model.hpp"
#include "model/slopes/scoring_step.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

constexpr double largest_coefficient = 20;
/// With fewer squares a patient's sandwich variance is too rough to use.
constexpr std::size_t fewest_squares = 5;

/// The chunks of each square that holds cells of a patient.
using Squares = std::vector<std::vector<Chunk>>;

/// Rows with the same `square_of(cell)` must be neighbours.
template <class SquareOf>
std::vector<Squares> squares_of_patients(const Populations& populations, const SquareOf& square_of) {
    std::vector<Squares> patients;
    for (const Population& patient : populations.all()) {
        const std::size_t number = patients.size();
        Squares& squares = patients.emplace_back();
        for (std::size_t row = patient.begin; row < patient.end; ++row) {
            if (row == patient.begin ||
                square_of(populations.cells()[row]) != square_of(populations.cells()[row - 1]))
                squares.emplace_back();
            auto& chunks = squares.back();
            if (chunks.empty() || chunks.back().size == Chunk::max_size) chunks.push_back({number, row, 0});
            ++chunks.back().size;
        }
    }
    return patients;
}

/// Sums e x over squares, for one tile of genes at their shared fit.
class SquareScores {
public:
    SquareScores(const CountModel& model, std::size_t tile, const TileFit& fit)
        : genes_(fit.psi),
          populations_(model.populations()),
          predictor_(model, tile, fit.coefficients),
          sums_(populations_.all().size() * populations_.n_terms()) {}

    /// Squares × terms. Valid until the next call.
    [[nodiscard]] std::span<const Doubles> operator()(const Squares& squares) {
        const auto own = std::span{sums_}.subspan(squares[0][0].population * populations_.n_terms(),
                                                  populations_.n_terms());
        scores_.clear();
        for (const std::vector<Chunk>& square : squares) {
            std::ranges::fill(own, Doubles{});
            for (const Chunk& chunk : square) {
                load_entries(genes_, predictor_.source(chunk), entries_);
                sandwich_terms(genes_, entries_, terms_);
                add_scores(populations_, chunk, terms_.scores, sums_);
            }
            scores_.insert(scores_.end(), own.begin(), own.end());
        }
        return scores_;
    }

private:
    Entries entries_;
    SandwichTerms terms_;
    NegativeBinomial genes_;
    const Populations& populations_;
    TilePredictor predictor_;
    std::vector<Doubles> sums_;
    std::vector<Doubles> scores_;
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

    const PopulationSums sums = index.sums(tile, fit);
    SquareScores square_scores(index.model(), tile, fit);
    std::vector<ScoringStep> steps(n_niches);
    for (std::size_t s = 0; s < n_patients; ++s) {
        scoring_steps(sums, s, square_scores(squares[s]), steps);
        const auto n_squares = static_cast<double>(squares[s].size());
        for (std::size_t k = 0; k < n_niches; ++k) {
            for (std::size_t lane = 0; lane < n_genes; ++lane) {
                const double variance = steps[k].variance[lane];
                if (failed[lane] || !(variance > 0) || !std::isfinite(steps[k].step[lane])) continue;
                const std::size_t i = (tile * tile_width + lane) * n_patients + s;
                result.niches[k].slopes[i] = static_cast<float>(shared[k][lane] + steps[k].step[lane]);
                result.niches[k].variances[i] = static_cast<float>(variance);
                if (squares[s].size() < fewest_squares) continue;
                ratios[k][i] =
                    static_cast<float>(steps[k].sandwich[lane] / variance * n_squares / (n_squares - 1));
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
    const IndexModel index(cohort, covariates, cells);
    const std::vector<Squares> squares = squares_of_patients(index.model().populations(), square_of);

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
