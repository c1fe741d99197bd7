#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace spide {

/// Differences of slopes between the conditions, as the simulator and a template plant them. Each responsive
/// gene has one, in one pair of types: its slope on z = log(1 + density of the niche type), in cells of the
/// index type. There are none while `effect` is 0.
struct EffectParameters {
    double effect = 0;         ///< Their mean size, in the unit of `estimate`.
    double effect_spread = 0;  ///< Sizes are uniform within effect · (1 ± effect_spread).
    double effect_down = 0;    ///< The chance that an effect has the opposite sign.
    double effect_sigma = 50;  ///< The bandwidth of the densities that effects follow.
    /// Responsive genes come from this share of the genes, the brightest in the index type, or from as many
    /// as there are effects. In real counts most of the others are too faint to show any.
    double effect_pool = 1.0 / 3;

    /// Dealt out evenly over the pairs of an `effect_index` with another `effect_niche`. No name stands for
    /// the first type left: A and B in the simulator, and the two commonest in a template.
    std::size_t n_responsive = 30;
    std::vector<std::string> effect_index = {};
    std::vector<std::string> effect_niche = {};

    /// Further genes, dealt out likewise over other pairs. Here no name stands for all types.
    std::size_t n_other = 0;
    std::vector<std::string> other_index = {};
    std::vector<std::string> other_niche = {};
};

}  // namespace spide
