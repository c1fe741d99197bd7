#pragma once

#include "report/study/chart.hpp"

/// The measures that several sections plot.
namespace spide::report {

inline Measure error_rate(std::string metric, std::string label, std::optional<double> nominal) {
    return {.metric = std::move(metric),
            .label = std::move(label),
            .guide = Guide{"nominal level", nominal},
            .is_error_rate = true};
}

inline Measure share(std::string metric, std::string label) {
    return {.metric = std::move(metric), .label = std::move(label), .includes = {0, 1}};
}

inline Measure raw_power() {
    return share("power_raw", "Raw power");
}

inline Measure fdp_of_all(std::optional<double> nominal) {
    return error_rate("fdp_all", "FDP over all triplets", nominal);
}

/// The published study's FDP, which leaves out most of the false calls of its arms.
inline Measure fdp_of_pair(std::optional<double> nominal) {
    return error_rate("fdp", "FDP on the planted pair", nominal);
}

/// What an FDP leaves out.
inline Measure not_judged() {
    return share("neither", "Calls not judged");
}

inline Measure right_lead() {
    return share("right_lead", "Right niche first");
}

inline Measure recall() {
    return share("tpr", "Recall");
}

}  // namespace spide::report
