#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "spide/study/study.hpp"

namespace spide {

/// Names with their values, spelt as the key columns of tables spell them.
using KeyTexts = std::vector<std::pair<std::string, std::string>>;

/// What a scenario asks for, as a reader of its tables needs to know it.
struct Outline {
    struct Axis {
        std::string name;
        std::vector<std::string> values;
        bool is_option = false;  ///< An arm option, as against a data parameter.
    };
    struct Sweep {
        std::string name;        ///< `grid` for a family without sweeps.
        std::vector<Axis> axes;  ///< Its own, then those of the family's grid.
    };
    /// An entry of a family's `arms`.
    struct Arm {
        std::string name;
        std::string method;
        KeyTexts options;  ///< Those of the named arm.
        KeyTexts changes;  ///< Those of the entry, which are key columns.
    };
    struct Family {
        std::string name;
        std::string kind;
        std::string domain;             ///< As DataSet::domain.
        std::string source;             ///< As DataSet::source.
        std::vector<std::string> data;  ///< As DataSet::assignments, less those that every sweep replaces.
        std::vector<Sweep> sweeps;
        std::vector<Arm> arms;
    };

    std::string description;
    std::uint64_t seed = 0;
    std::size_t replicates = 0;
    std::size_t min_replicates = 0;  ///< Fewer only with targets of precision.
    std::vector<double> fdr;
    std::vector<Family> families;
};

[[nodiscard]] Outline outline_of(const Study& study);

}  // namespace spide
