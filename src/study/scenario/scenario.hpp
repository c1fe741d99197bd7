#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "study/sources/source.hpp"
#include "study/tables/family_kind.hpp"

namespace spide::study {

inline constexpr std::size_t max_jobs = 2'000'000;
inline constexpr std::size_t max_fdr_levels = 20;
/// Arms are compared two by two.
inline constexpr std::size_t max_arms_in_family = 64;
inline constexpr std::size_t max_name_bytes = 100;
inline constexpr Range fdr_range{1e-12, 0.999};

/// A data parameter or arm option, and the values that it takes.
struct Axis {
    std::string name;
    std::vector<Value> values;
};

using Grid = std::vector<Axis>;

struct Sweep {
    std::string name;
    Grid grid;
};

struct Arm {
    std::string name;
    const Domain* domain = nullptr;
    const DomainMethod* method = nullptr;
    Settings options{};
    std::shared_ptr<const Command> command{};  ///< Null for a built-in method.
};

/// An entry of a family's `arms`.
struct ArmUse {
    Arm arm;
    Settings changes{};  ///< Options set in the entry itself. They become key columns.
};

struct Family {
    std::string name;
    const FamilyKind* kind = nullptr;
    Settings data;  ///< The scenario's, the kind's and its own, where they differ from the defaults.
    Grid grid;      ///< Crossed with each sweep.
    std::vector<Sweep> sweeps;
    std::vector<ArmUse> arms;
    std::shared_ptr<const CohortSource> source;  ///< Null for the simulator.

    [[nodiscard]] Parameters data_parameters() const {
        return source ? source->parameters : kind->domain->data;
    }
    /// The domain's, and those of its commands.
    [[nodiscard]] std::vector<Parameter> arm_parameters() const;
};

/// With it, each design point has as many replicates as its targets need, up to Scenario::replicates.
struct Precision {
    std::size_t min = 10;                                ///< Fewer say too little of the spread.
    std::map<std::string, double, std::less<>> targets;  ///< Standard errors, by metric.
};

inline constexpr Range target_range{1e-9, 1e9};

/// A scenario file, with every name and value checked. The defaults are those of the spiDE study.
struct Scenario {
    std::string description;
    std::uint64_t seed = 1;
    std::size_t replicates = 40;
    std::optional<Precision> precision;
    std::vector<double> fdr{0.01, usual_fdr, 0.1, 0.2};  ///< Ascending.
    std::vector<Arm> arms;                               ///< Those that the file defines.
    std::vector<Family> families;
    ScenarioFiles files;
};

/// Throws InputError with the JSON path; the caller adds the file.
[[nodiscard]] Scenario read_scenario(std::string_view text, ScenarioFiles files = {});

/// JSON that reads back as the same scenario, with every data parameter written out.
[[nodiscard]] std::string write_scenario(const Scenario& scenario);

}  // namespace spide::study
