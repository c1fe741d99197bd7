#pragma once

#include <span>
#include <vector>

#include "model/glm/count_model.hpp"
#include "spide/numerics/random.hpp"

namespace spide {

class FitMemo;

struct SharedFitOptions {
    std::size_t max_rounds = 25;  ///< Each estimates the dispersions, and then the coefficients.
    std::size_t psi_cells = 500;
    FitMemo* memo = nullptr;
};

/// All coefficients 0 but the first fixed one, which is 1.
[[nodiscard]] std::vector<TileFit> cold_start(const CountModel& model);

/// spiDE's fit of all genes at once, which it takes from SpaNorm: penalised scoring steps in which a cell
/// has one weight for all genes, so that one factorisation serves them all, with each coefficient clamped to
/// its median over genes ± 4 MAD. It stops on the total log-likelihood, and is no gene's own maximum.
/// `penalties` has 1/τ² for each random column; `stream` draws the cells that dispersions come from.
[[nodiscard]] std::vector<TileFit> fit_shared(const CountModel& model, std::span<const double> penalties,
                                              const SharedFitOptions& options, Stream stream);

}  // namespace spide
