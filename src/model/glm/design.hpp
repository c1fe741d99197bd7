#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "model/pass/predictors.hpp"
#include "spide/numerics/lane_systems.hpp"

namespace spide {

/// Random effects that share a variance τ².
enum class RandomGroup : std::uint8_t { sample_intercept, sample_slope, population_intercept };
inline constexpr std::size_t n_random_groups = 3;

/// A column of a design matrix: the product of the indicators that it names, times a niche covariate if it
/// names one. Within a population it is thus 0 or one of the population's terms.
struct DesignColumn {
    std::optional<std::uint32_t> type = {};
    std::optional<std::uint32_t> niche = {};
    bool response = false;  ///< Only in samples with the tested condition.
    std::optional<std::uint32_t> sample = {};
    std::optional<RandomGroup> group = {};  ///< Set exactly where `sample` is.

    [[nodiscard]] bool is_triplet() const { return response && niche; }
    friend bool operator==(const DesignColumn&, const DesignColumn&) = default;
};

/// A design matrix W that is never formed: only maps between its columns and the terms of the populations.
/// All spans hold one tile of genes.
class Design {
public:
    /// Random columns come first, sample by sample.
    Design(std::vector<DesignColumn> columns, const Populations& populations, std::span<const Sample> samples,
           Elimination elimination = Elimination::least_fill);

    [[nodiscard]] const std::vector<DesignColumn>& columns() const { return columns_; }
    [[nodiscard]] std::size_t n_columns() const { return columns_.size(); }
    [[nodiscard]] std::size_t n_random() const { return n_random_; }
    [[nodiscard]] std::size_t n_fixed() const { return n_columns() - n_random(); }

    /// As population_predictors gives them. The populations are those that the design was made for.
    [[nodiscard]] std::vector<Floats> predictors(const Populations& populations,
                                                 std::span<const Doubles> coefficients) const {
        return population_predictors(populations, columns_to_terms_, coefficients);
    }

    /// Those of one population.
    void predict_population(const Populations& populations, std::span<const Doubles> coefficients,
                            std::size_t population, std::span<Floats> predictor) const {
        population_predictors(populations, std::span{columns_to_terms_}.subspan(first_links_[population]),
                              coefficients, population, predictor);
    }

    /// Wᵀe − Λα, from the populations's Σ e·x. `penalties` is the diagonal of Λ, up to the last penalised
    /// column.
    [[nodiscard]] std::vector<Doubles> gradient(std::span<const Doubles> scores,
                                                std::span<const double> penalties,
                                                std::span<const Doubles> coefficients) const;

    /// Wᵀ diag(w) W + Λ, from the populations's Σ w·xxᵀ. It refers to this design's shape.
    [[nodiscard]] LaneSystems information(std::span<const Doubles> products,
                                          std::span<const double> penalties) const;

private:
    std::vector<DesignColumn> columns_;
    std::size_t n_random_;
    SystemShape shape_;

    std::vector<Link> columns_to_terms_;
    std::vector<std::size_t> first_links_;  ///< Each population's, in columns_to_terms_.
    std::vector<Link> terms_to_columns_;
    std::vector<Link> products_to_entries_;
};

/// The populations's Σ w·xxᵀ in every lane, for one weight in each row that all genes share.
[[nodiscard]] std::vector<Doubles> shared_products(const Populations& populations,
                                                   std::span<const double> weights);

}  // namespace spide
