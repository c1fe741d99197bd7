#pragma once

#include <span>
#include <vector>

#include "model/glm/count_model.hpp"

namespace spide {

/// A scoring step of the shared-weight fit, for every gene. Each row's working residual is scaled by a length
/// of its own. One object serves step after step, so that its memory is reused.
class SharedStep {
public:
    /// Both must outlive the object.
    SharedStep(const CountModel& model, std::span<const double> penalties);

    /// Starts a step from `fits`, which must not change while it is in use. `weights` has each row's mean w
    /// over genes.
    void start(std::span<const TileFit> fits, std::vector<double> weights, std::span<const double> lengths);

    /// Moves to new lengths, each the same as the last or half of it.
    void shorten(std::span<const double> lengths);

    /// The fits after the step, with each coefficient clamped to its median over genes ± 4 MAD.
    void take(std::span<TileFit> proposal);

private:
    using Columns = std::vector<Doubles>;

    [[nodiscard]] Doubles unclamped(std::size_t tile, std::size_t column) const;

    const CountModel* model_;
    std::span<const double> penalties_;
    std::span<const TileFit> fits_;
    std::vector<double> weights_;
    std::vector<double> lengths_;
    SharedFactors information_;
    std::vector<Columns> changes_;  ///< For each tile.
    std::vector<float> by_column_;  ///< Room for every gene's coefficient, column after column.

    /// The step is linear in the lengths, and one rejection after another halves nearly the same rows. So
    /// those rows' part of the step is kept, and only rows that join or leave them are swept again.
    std::vector<bool> was_halved_;
    std::vector<Columns> halved_parts_;
};

}  // namespace spide
