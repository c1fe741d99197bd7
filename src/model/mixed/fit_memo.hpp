#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "model/mixed/variance_components.hpp"

namespace spide {

/// All that decides a SharedStage, but for the cohort and the seed.
struct StageInputs {
    double sigma = 0;
    std::vector<DesignColumn> columns;
    std::vector<std::size_t> variance_rows;
    std::size_t re_maxit = 0;
    std::size_t psi_cells = 0;

    friend bool operator==(const StageInputs&, const StageInputs&) = default;
};

/// A model with random effects, up to where a converged arm parts from its plain twin.
struct SharedStage {
    VarianceComponents tau2{};
    std::vector<TileFit> fits;
    std::vector<Floats> caps;
    std::vector<double> df_satterthwaite;
};

/// What the mixed models of one cohort and seed have in common, kept from one fit for the next.
class FitMemo {
public:
    struct Time {
        MemoTime start;  ///< Of what every design has in common: the three public members.
        MemoTime stage;  ///< Of the rest of the shared stages.
    };

    /// What `make()` returns. Only the last stage is kept for each place in FitOptions::sigma.
    [[nodiscard]] SharedStage shared_stage(std::size_t bandwidth, StageInputs inputs,
                                           const std::function<SharedStage()>& make);

    /// Of all the results that it has returned.
    [[nodiscard]] Time time() const;

    Memo<double, NicheDensities> log_densities;  ///< By bandwidth.
    HistogramMemo histograms;
    /// At the cold start, by the cells that they come from.
    Memo<std::vector<std::uint32_t>, std::vector<double>> dispersions;

private:
    struct KeptStage {
        StageInputs inputs;
        SharedStage stage;
        double start_seconds = 0;
        double stage_seconds = 0;
    };

    std::map<std::size_t, KeptStage> stages_;
    Time stage_time_;  ///< Without what the members count themselves.
};

}  // namespace spide
