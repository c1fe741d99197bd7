#pragma once

#include "spide/analysis/analysis.hpp"
#include "spide/data/conditions.hpp"
#include "spide/io/cohort_input.hpp"
#include "spide/report/explorer.hpp"

namespace spide::report {

/// The cells that a page shows, however many the cohort has.
struct ShownTissue {
    explicit ShownTissue(const CohortInput& input);

    Tissue tissue;
    std::vector<ConditionGroup> groups;
    std::vector<std::vector<std::uint32_t>> cells_of_types;  ///< The cohort's, in the Tissue's order.
};

struct WantedPicture {
    std::size_t triplet = 0;
    double sigma = 0;

    friend auto operator<=>(const WantedPicture&,
                            const WantedPicture&) = default;  // NOLINT(modernize-use-nullptr)
};

/// About what a picture in this index type adds to the page.
[[nodiscard]] std::size_t picture_bytes(const ShownTissue& shown, std::uint32_t index);

[[nodiscard]] std::vector<TripletPicture> triplet_pictures(const Cohort& cohort, const Analysis& analysis,
                                                           const ShownTissue& shown,
                                                           std::span<const WantedPicture> wanted);

}  // namespace spide::report
