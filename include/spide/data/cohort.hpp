#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "spide/data/count_matrix.hpp"

namespace spide {

struct Cell {
    double x = 0;
    double y = 0;
    std::uint32_t sample = 0;  ///< Into Cohort::samples.
    std::uint32_t type = 0;    ///< Into Cohort::types.
    /// Which tissue section of its sample, from 0. Each section has coordinates of its own.
    std::uint32_t section = 0;
};

struct Sample {
    std::string name;
    /// Whether the sample has the tested condition rather than the reference one.
    bool responder = false;
    /// Its slide or batch, from 0. Conditions are compared within strata.
    std::uint32_t stratum = 0;
};

/// Something else that is known of every sample, such as a covariate or a stage.
struct SampleColumn {
    using Numbers = std::vector<double>;
    using Labels = std::vector<std::string>;

    std::string name;
    std::variant<Numbers, Labels> values;  ///< One for each of Cohort::samples.
    /// Where it has an order: its labels from the reference on, or the names of the numbers 0, 1, 2 and so
    /// on.
    Labels levels = {};
};

struct GeneSet {
    std::string name;
    std::vector<std::uint32_t> genes;  ///< Into Cohort::genes: ascending, and each once.
};

struct CountShelf;

/// z = log(1 + density) at one bandwidth, in single precision. It takes no notice of Cohort::density_donors.
struct LogDensities {
    double sigma = 0;
    std::vector<float> values;  ///< cells × types, cell after cell
};

/// All that an estimator may see. Cells come in any order; every sample has at least one.
struct Cohort {
    CountMatrix counts;  ///< genes × cells; with a shelf, it has the genes but no cells.
    std::vector<std::string> genes;
    std::vector<Cell> cells;
    std::vector<Sample> samples;
    std::vector<std::string> types;  ///< Sorted by name: the published design treats the first apart.
    std::string reference_condition = "Non-responder";
    std::string tested_condition = "Responder";
    /// For each cell, the cell whose niche densities it takes. Empty but in the toroidal-shift null.
    std::vector<std::uint32_t> density_donors = {};
    std::vector<SampleColumn> sample_columns = {};
    std::vector<GeneSet> gene_sets = {};
    /// Where the counts are, if they are not in memory. Only a Method that works_by_type is given such a
    /// cohort.
    std::shared_ptr<const CountShelf> shelf = {};
    /// Those that have been computed in advance, for several fits to share.
    std::vector<std::shared_ptr<const LogDensities>> known_densities = {};
};

/// 0, 1, 2 and so on.
[[nodiscard]] std::vector<std::uint32_t> every_cell(const Cohort& cohort);
[[nodiscard]] std::vector<std::vector<std::uint32_t>> cells_by_type(const Cohort& cohort);

/// An index type, whose cells are tested, and a niche type, whose density is the covariate.
struct TypePair {
    std::uint32_t index = 0;
    std::uint32_t niche = 0;

    friend auto operator<=>(TypePair, TypePair) = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

}  // namespace spide
