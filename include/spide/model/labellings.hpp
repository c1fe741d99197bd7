#pragma once

#include <span>
#include <vector>

#include "spide/data/cohort.hpp"
#include "spide/numerics/random.hpp"

namespace spide {

struct Labellings {
    std::vector<std::vector<bool>> labels;  ///< Each has Sample::responder for every sample.
    bool are_all = false;                   ///< Whether there are no others.
};

enum class Shuffle : std::uint8_t {
    any,
    /// As nearly uncorrelated with the real labels as whole samples allow. Both new conditions then hold the
    /// same mix of the real ones, so a real difference cancels. Chosen without the data, each is as fair a
    /// null as any other labelling. They measure an error rate; as the reference for a p-value they are too
    /// narrow.
    balanced,
};

/// Up to `n_wanted` different ways to shuffle the conditions within each stratum, none of them the real one.
/// Where the conditions are equally many, swapping them only turns the signs; two such labellings count as
/// one. Asking for more adds to the end of the list.
[[nodiscard]] Labellings other_labellings(std::span<const Sample> samples, std::size_t n_wanted,
                                          Stream stream, Shuffle shuffle = Shuffle::any);

}  // namespace spide
