#include "spide/compare/measurements.hpp"

#include <algorithm>
#include <array>

namespace spide::compare {

std::string_view name_of(Fate fate) {
    constexpr std::array names{"modelled",       "marker",         "standard", "excluded",
                               "rare_in_a_file", "rare_in_an_roi", "faint"};
    return names.at(static_cast<std::size_t>(fate));
}

std::size_t Measurements::count(Fate fate) const {
    return static_cast<std::size_t>(std::ranges::count(listed, fate, &ListedFeature::fate));
}

std::vector<const ListedFeature*> Measurements::untested_uneven() const {
    constexpr double least_gap = 0.25;
    const auto gap = [](const ListedFeature* feature) {
        return std::ranges::max(feature->detected) - std::ranges::min(feature->detected);
    };
    std::vector<const ListedFeature*> uneven;
    for (const ListedFeature& feature : listed) {
        const bool is_rare = feature.fate == Fate::rare_in_a_file || feature.fate == Fate::rare_in_an_roi;
        if (is_rare && gap(&feature) >= least_gap) uneven.push_back(&feature);
    }
    std::ranges::stable_sort(uneven, std::greater{}, gap);
    return uneven;
}

}  // namespace spide::compare
