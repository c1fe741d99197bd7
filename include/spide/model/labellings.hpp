#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spide/numerics/random.hpp"

namespace spide {

struct SampleLabel {
    double value = 0;  ///< Its condition, stage or score.
    std::uint32_t stratum = 0;
};

/// For each sample, the one whose condition it takes.
using Donors = std::vector<std::uint32_t>;

struct Labellings {
    std::vector<Donors> donors;
    bool are_all = false;  ///< Whether there are no others.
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
/// Two that differ only in sign about each stratum's mean count as one, as where equally many samples swap
/// conditions. Asking for more adds to the end of the list.
[[nodiscard]] Labellings other_labellings(std::span<const SampleLabel> samples, std::size_t n_wanted,
                                          Stream stream, Shuffle shuffle = Shuffle::any);

}  // namespace spide
