#pragma once

#include <string>
#include <vector>

#include "model/mixed/mixed_model.hpp"
#include "model/mixed/variance_components.hpp"
#include "support/reference_case.hpp"

namespace spide::test {

/// The settings under which R fitted the reference case.
struct ArmSettings {
    std::string name;  ///< Of its files.
    std::string method;
    std::vector<RandomGroup> groups;
    FitOptions options;
    double t_tolerance = 0;  ///< For 98% of the t of a whole fit.
};

[[nodiscard]] const std::vector<ArmSettings>& reference_arms();
[[nodiscard]] const ArmSettings& reference_arm(std::string_view name);

/// An arm's model on the reference case, with the values that R fitted, so that each stage can be checked
/// alone.
class ReferenceFit {
public:
    explicit ReferenceFit(const ArmSettings& arm);

    [[nodiscard]] CsvTable table(std::string_view suffix) const;
    /// R's name for a column of the design.
    [[nodiscard]] std::string name_of(std::size_t column) const;
    /// A column of the design table, in the order of the model's columns.
    [[nodiscard]] std::vector<double> design_values(std::string_view column) const;
    [[nodiscard]] std::vector<double> penalties() const { return penalties_of(model.design(), tau2); }

    ArmSettings arm;
    std::vector<TypePair> pairs;
    CountModel model;
    VarianceComponents tau2{1, 1, 1};
    std::vector<TileFit> fits;
};

[[nodiscard]] inline double coefficient(std::span<const TileFit> fits, std::size_t gene, std::size_t column) {
    return fits[gene / tile_width].coefficients[column][gene % tile_width];
}

[[nodiscard]] inline double psi_of(std::span<const TileFit> fits, std::size_t gene) {
    return fits[gene / tile_width].psi[gene % tile_width];
}

}  // namespace spide::test
