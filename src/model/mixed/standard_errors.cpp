#include "model/mixed/standard_errors.hpp"

#include <algorithm>
#include <cmath>

#include "spide/numerics/parallel.hpp"
#include "spide/stats/combination.hpp"

namespace spide {
namespace {

/// Whether the niche's covariate varies among the index cells of each condition. If not, a design may still
/// have full rank by borrowing slopes from other types, but it holds no contrast between the conditions.
bool has_contrast(const Cohort& cohort, const NicheDensities& covariates, TypePair pair) {
    std::array<std::optional<double>, 2> seen;
    std::array<bool, 2> varies{};
    for (std::size_t cell = 0; cell < cohort.cells.size() && !(varies[0] && varies[1]); ++cell) {
        if (cohort.cells[cell].type != pair.index) continue;
        const std::size_t condition = cohort.samples[cohort.cells[cell].sample].responder ? 1 : 0;
        const double density = covariates.at(cell, pair.niche);
        varies[condition] = varies[condition] || seen[condition].value_or(density) != density;
        seen[condition] = density;
    }
    return varies[0] && varies[1];
}

/// One tile's unscaled covariance of the triplet columns, and what goes with it.
struct TileErrors {
    FitSums sums;
    std::vector<Doubles> covariance;
};

class ErrorCalculator {
public:
    ErrorCalculator(const CountModel& model, std::span<const TypePair> pairs,
                    const StandardErrorOptions& options)
        : model_(model),
          options_(options),
          inverted_(inverted_columns(), model.populations(), model.cohort().samples),
          n_pairs_(pairs.size()) {
        for (std::size_t i = 0; i < pairs.size(); ++i) {
            if (i == 0 || pairs[i].index != pairs[i - 1].index) ++n_indexes_;
            index_of_.push_back(n_indexes_ - 1);
        }
        for (const DesignColumn& column : model.design().columns()) {
            if (!column.is_triplet()) continue;
            const auto pair = std::ranges::find(pairs, TypePair{column.type.value(), column.niche.value()});
            pair_of_.push_back(static_cast<std::size_t>(pair - pairs.begin()));
            has_contrast_.push_back(has_contrast(model.cohort(), model.covariates(), *pair));
        }
    }

    [[nodiscard]] std::size_t n_brown_sums() const { return packed_size(n_indexes_); }

    void add_tile(std::size_t tile, const TileFit& fit, BandwidthFit& result) const {
        const TileErrors errors = sum_tile(tile, fit);
        for (std::size_t lane = 0; lane < genes_in_tile(tile, model_.n_genes()); ++lane) {
            const std::size_t gene = tile * tile_width + lane;
            const CountHistogram& histogram = model_.histogram(tile);
            result.log_likelihood[gene] =
                errors.sums.log_likelihood[lane] + histogram.log_coefficients(lane, fit.psi[lane]);
            const auto triplets = std::span{result.triplets}.subspan(gene * n_pairs_, n_pairs_);
            if (histogram.total(lane) == 0) {
                std::ranges::fill(triplets, TripletEstimate::untested(TripletStatus::no_counts));
                continue;
            }
            for (std::size_t a = 0; a < pair_of_.size(); ++a)
                triplets[pair_of_[a]] = estimate(errors, fit, lane, a);
            add_brown_covariances(errors, lane, triplets,
                                  std::span{result.brown_covariances}.subspan(gene * n_brown_sums()));
        }
    }

private:
    [[nodiscard]] std::vector<DesignColumn> inverted_columns() const {
        auto columns = model_.design().columns();
        if (options_.errors == ErrorModel::published_fixed) {
            std::erase_if(columns, [](const DesignColumn& column) { return !column.response; });
        }
        return columns;
    }

    [[nodiscard]] TileErrors sum_tile(std::size_t tile, const TileFit& fit) const {
        const Populations& populations = model_.populations();
        const NegativeBinomial genes(fit.psi,
                                     options_.caps.empty() ? NegativeBinomial::no_cap : options_.caps[tile]);
        TileErrors errors{{}, std::vector<Doubles>(pair_of_.size() * pair_of_.size())};
        ProductSums products(populations);

        ChunkValues weights;
        TilePredictor(model_, tile, fit.coefficients)
            .for_each_chunk(genes, [&](const Chunk& chunk, const Entries& data) {
                fisher_terms(genes, data, weights, errors.sums);
                products.add(chunk, weights);
            });
        LaneSystems information = inverted_.information(std::move(products).finish(), options_.penalties);
        information.factor();
        information.invert_last(pair_of_.size(), errors.covariance);
        return errors;
    }

    [[nodiscard]] double covariance(const TileErrors& errors, std::size_t lane, std::size_t a,
                                    std::size_t b) const {
        return errors.covariance[a * pair_of_.size() + b][lane];
    }

    [[nodiscard]] TripletEstimate estimate(const TileErrors& errors, const TileFit& fit, std::size_t lane,
                                           std::size_t a) const {
        if (!has_contrast_[a]) return TripletEstimate::untested(TripletStatus::not_estimable);
        const double residual_df =
            static_cast<double>(model_.n_rows()) - static_cast<double>(model_.design().n_fixed());
        const double scale =
            options_.errors == ErrorModel::pearson ? errors.sums.pearson[lane] / residual_df : fit.psi[lane];
        const double se = std::sqrt(scale * covariance(errors, lane, a, a));
        const double value = std::span{fit.coefficients}.last(pair_of_.size())[a][lane];
        if (!std::isfinite(value) || !std::isnormal(se))
            return TripletEstimate::untested(TripletStatus::failed);
        return {value, se, options_.df_between, options_.df_satterthwaite.last(pair_of_.size())[a],
                TripletStatus::ok};
    }

    void add_brown_covariances(const TileErrors& errors, std::size_t lane,
                               std::span<const TripletEstimate> triplets, std::span<double> sums) const {
        const auto is_tested = [&](std::size_t a) {
            return triplets[pair_of_[a]].status == TripletStatus::ok;
        };
        for (std::size_t a = 0; a < pair_of_.size(); ++a) {
            for (std::size_t b = 0; b < a; ++b) {
                if (!is_tested(a) || !is_tested(b)) continue;
                const double scale =
                    std::sqrt(covariance(errors, lane, a, a) * covariance(errors, lane, b, b));
                const float correlation =
                    scale > 0 ? static_cast<float>(covariance(errors, lane, a, b) / scale) : 0;
                sums[packed(index_of_[pair_of_[a]], index_of_[pair_of_[b]])] += brown_covariance(correlation);
            }
        }
    }

    const CountModel& model_;
    const StandardErrorOptions& options_;
    Design inverted_;
    std::size_t n_pairs_;
    std::size_t n_indexes_ = 0;
    std::vector<std::size_t> index_of_;  ///< For each pair, the place of its index type among those of all.
    std::vector<std::size_t> pair_of_;   ///< For each triplet column.
    std::vector<bool> has_contrast_;     ///< Likewise.
};

}  // namespace

BandwidthFit standard_errors(const CountModel& model, std::span<const TileFit> fits,
                             std::span<const TypePair> pairs, const StandardErrorOptions& options) {
    BandwidthFit result;
    result.triplets.assign(model.n_genes() * pairs.size(),
                           TripletEstimate::untested(TripletStatus::not_estimable));
    result.log_likelihood.resize(model.n_genes());
    const ErrorCalculator calculator(model, pairs, options);
    result.brown_covariances.resize(model.n_genes() * calculator.n_brown_sums());
    parallel_for(fits.size(), [&](std::size_t tile) { calculator.add_tile(tile, fits[tile], result); });
    return result;
}

}  // namespace spide
