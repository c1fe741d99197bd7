#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "spide/pilot/power.hpp"
#include "spide/study/sources.hpp"
#include "spide/work/table.hpp"

namespace spide {

/// What `spide plan` is asked. Every list but `patients` has a value, and none has one twice.
struct PlanRequest {
    std::vector<std::filesystem::path> inputs;
    ReadTexts read;
    std::vector<std::string> assignments;  ///< Of --set.
    std::vector<double> effects{0.5, 0.8};
    std::vector<std::size_t> genes{30};
    /// The first is the user's own number. If there are none, the plan chooses, and that is the pilot's.
    std::vector<std::size_t> patients;
    std::vector<std::size_t> cells{0};  ///< As PilotParameters::n_per.
    double power = 0.8;
    double fdr = 0.05;
    std::size_t replicates = 0;  ///< With 0, as many as take about a minute and a half of one core.
    std::uint64_t seed = 1;
};

/// One simulated design.
struct PlanPoint {
    std::size_t patients = 0;
    std::size_t cells = 0;  ///< The mean in a patient.
    double effect = 0;
    std::size_t genes = 0;
    Ranged recall{};
    double recall_se = 0;
    double fdp = 0;
    std::size_t replicates = 0;
};

struct PlanResults {
    std::vector<PlanPoint> points;  ///< By cells, genes, effect and patients.
    std::string setting;            ///< A sentence on the genes and the analysis that the answers are about.
    std::vector<std::string> answers;  ///< A sentence each.
};

/// For `--help`: a line for each key of --set.
[[nodiscard]] std::string describe_plan_settings();

/// The study that answers a request (docs/plan.md), and the reading of its tables.
class PatientPlan {
public:
    /// Reads the pilot and learns from it. Throws InputError.
    explicit PatientPlan(PlanRequest request);

    /// As JSON, for a file in `folder`. The same request and pilot give the same text.
    [[nodiscard]] std::string scenario(const std::filesystem::path& folder) const;
    /// `tables` are those of the complete study.
    [[nodiscard]] PlanResults results(std::span<const Table> tables) const;
    [[nodiscard]] Likeness likeness() const { return pilot_->likeness(parameters_, {request_.seed}); }

    [[nodiscard]] const PlanRequest& request() const { return request_; }
    [[nodiscard]] const PilotParameters& parameters() const { return parameters_; }
    [[nodiscard]] std::size_t own_patients() const { return own_patients_; }

private:
    /// The designs with one number of cells and of responsive genes.
    struct Panel {
        std::size_t n_per = 0;
        std::size_t genes = 0;
        PowerFormula formula;
        std::vector<std::vector<std::size_t>> patients{};  ///< For each of the request's effects.
        std::vector<double> own_effects{};                 ///< To try at the user's own number of patients.
        double seconds = 0;                                ///< Of one replicate of them all.
    };

    [[nodiscard]] Panel design_panel(std::size_t n_per, std::size_t genes) const;
    [[nodiscard]] std::size_t mean_cells(std::size_t n_per) const;
    [[nodiscard]] std::size_t replicates() const;

    PlanRequest request_;
    std::shared_ptr<const Pilot> pilot_;
    PilotParameters parameters_;  ///< With the pair's names.
    std::size_t own_patients_ = 0;
    std::vector<Panel> panels_;
};

}  // namespace spide
