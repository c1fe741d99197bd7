#include "model/sums/slope_search.hpp"

#include <algorithm>
#include <cmath>

namespace spide {

void SlopeSearch::start(const Eigen::ArrayXd& spreads, double size, double penalty, double information,
                        const Eigen::VectorXd& score) {
    spreads_ = &spreads;
    size_ = size;
    penalty_ = penalty;
    slopes_.setZero(score.size());
    inverse_ = (spreads + penalty / information).inverse().matrix().asDiagonal();
    gradient_ = score / information;
    go_forwards(information);
    // This score weighed the cells otherwise than the next will.
    can_compare_ = false;
}

bool SlopeSearch::step_from(double information, const Eigen::VectorXd& score) {
    change_ = gradient_ - (score - penalty_ * slopes_) / information;
    // Along the last step: the likelihood's slope at its start, and how far that has fallen since.
    const double rise = gradient_.dot(step_);
    const double fall = change_.dot(step_);
    const bool is_beyond = can_compare_ && !(fall <= 2 * rise);
    // If the slope does not return as the step shrinks, it was ψ or the intercepts that changed it.
    constexpr int most_retreats = 2;
    if (is_beyond && n_retreats_++ < most_retreats) {
        const double share = fall < 10 * rise ? rise / fall : 0.1;
        slopes_ -= (1 - share) * step_;
        step_ *= share;
        return false;
    }
    if (can_compare_ && !is_beyond && fall > 0.02 * rise) {
        scratch_.noalias() = inverse_.lazyProduct(change_) / fall;
        scratch_ = (1 / fall + change_.dot(scratch_) / fall) / 2 * step_ - scratch_;
        inverse_.noalias() +=
            scratch_.lazyProduct(step_.transpose()) + step_.lazyProduct(scratch_.transpose());
    }
    gradient_ -= change_;
    can_compare_ = true;
    go_forwards(information);
    return true;
}

void SlopeSearch::go_forwards(double information) {
    n_retreats_ = 0;
    step_.noalias() = inverse_.lazyProduct(gradient_);
    gain_ = information * gradient_.dot(step_) / 2;
    // No step moves the log means by more than 1, as a root mean square over cells.
    step_ /= std::max(std::sqrt((step_.array().square() * *spreads_).sum() / size_), 1.0);
    slopes_ += step_;
}

}  // namespace spide
