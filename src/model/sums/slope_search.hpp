#pragma once

#include <Eigen/Core>

namespace spide {

/// The search for one gene's shared slopes from its scores alone, by the BFGS method. It works along the
/// eigenvectors of Ḡ, where the information starts as a diagonal matrix.
class SlopeSearch {
public:
    /// `spreads` are the eigenvalues of Ḡ, and `size` the sum of the size factors. It takes its first step,
    /// from slopes of 0. An information is a multiple of Ḡ.
    void start(const Eigen::ArrayXd& spreads, double size, double penalty, double information,
               const Eigen::VectorXd& score);

    /// Takes a step from the present slopes, which have this score. Returns false if they lie far beyond the
    /// maximum; the step then goes back towards the slopes before.
    bool step_from(double information, const Eigen::VectorXd& score);

    [[nodiscard]] const Eigen::VectorXd& slopes() const { return slopes_; }
    /// The log-likelihood that the last step forwards promised.
    [[nodiscard]] double gain() const { return gain_; }

private:
    void go_forwards(double information);

    const Eigen::ArrayXd* spreads_ = nullptr;
    double size_ = 0;
    double penalty_ = 0;
    Eigen::VectorXd slopes_;
    Eigen::VectorXd step_;
    /// Per unit of information, so that a change in ψ leaves them comparable.
    Eigen::VectorXd gradient_;
    Eigen::MatrixXd inverse_;
    Eigen::VectorXd change_;
    Eigen::VectorXd scratch_;
    double gain_ = 0;
    bool can_compare_ = false;
    int n_retreats_ = 0;
};

}  // namespace spide
