#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "spide/niche/density.hpp"
#include "spide/simulate/template.hpp"

namespace spide {

/// Part of the hash of a job on a pilot. Raise it when the same arguments give other data.
inline constexpr int pilot_version = 2;

struct PilotParameters {
    std::size_t n_samples = 16;
    /// The mean number of cells in a sample, at the pilot's density. With 0, samples keep their own.
    std::size_t n_per = 0;
    /// If not 0, every gene's slopes vary between patients on their own, with this SD, whatever the pilot
    /// shows.
    double gene_slope_sd = 0;
    /// The types whose cells get counts; empty means all. The others only make up the niches, which is
    /// quicker.
    std::vector<std::string> counted = {};
    TemplateParameters planted = {};
};

/// What a cohort shows of one index type and one niche. Each list descends.
struct PilotTraits {
    std::vector<double> means;        ///< Each gene's count in a cell.
    std::vector<double> dispersions;  ///< ψ of the genes that may respond.
    /// Their slopes' SD between patients, counting noise included. Empty for a single patient, as is the
    /// next.
    std::vector<double> slope_scatter;
    /// How strongly the genes' slopes vary together along each leading direction; about 1 if not at all.
    std::vector<double> eigenvalues;
};

struct Likeness {
    PilotTraits pilot;
    PilotTraits simulated;  ///< Of a cohort with the pilot's own tissue, and no effect.
    std::size_t n_programmes = 0;
    /// The root mean square, over the genes that may respond, of their true slopes' SD between patients.
    double own_sd = 0;
    double programme_sd = 0;
};

struct TypeModel;

/// A small real cohort, from which cohorts of any size are simulated (docs/plan.md). A type's model is
/// learned when it is first needed. Threads may share a pilot.
class Pilot {
public:
    /// Variation between the cohort's strata is not taken for variation between patients, so they should be
    /// its conditions.
    explicit Pilot(std::shared_ptr<const Cohort> cohort) : cohort_(std::move(cohort)) {}

    [[nodiscard]] const Cohort& cohort() const { return *cohort_; }

    /// Throws the InputError that simulate() would.
    void check(const PilotParameters& parameters) const;
    /// The first that effects are planted in.
    [[nodiscard]] TypePair pair(const PilotParameters& parameters) const;
    /// Every second sample has the tested condition. The result depends on the arguments alone.
    [[nodiscard]] SimulatedCohort simulate(const PilotParameters& parameters, Seed seed) const;
    /// For pair().
    [[nodiscard]] Likeness likeness(PilotParameters parameters, Seed seed) const;

    /// The pilot's own log(1 + density).
    [[nodiscard]] const NicheDensities& densities(double sigma) const;
    /// The patients are dealt into this many folds, for the jackknife. It is 0 if only one has the type.
    [[nodiscard]] std::size_t n_folds(std::uint32_t type) const;
    [[nodiscard]] const TypeModel& model(std::uint32_t type, const PilotParameters& parameters,
                                         std::optional<std::size_t> without_fold = {}) const;
    /// Those of PilotParameters::counted.
    [[nodiscard]] std::vector<std::uint32_t> counted_types(const PilotParameters& parameters) const;

private:
    using ModelKey = std::tuple<std::uint32_t, double, double, std::optional<std::size_t>>;

    std::shared_ptr<const Cohort> cohort_;
    mutable std::mutex mutex_;
    mutable std::map<double, NicheDensities> densities_;
    mutable std::map<ModelKey, std::shared_ptr<const TypeModel>> models_;
};

}  // namespace spide
