#pragma once

#include <Eigen/Core>
#include <vector>

// Steps 4 to 7 of docs/ebslopes.md, and the gate's evidence, in dense double precision and for one stratum.
// The steps before and after have plain twins of their own, beside their tests.

namespace spide::test {

/// One gene's patients.
struct PlainGene {
    std::vector<Eigen::MatrixXd> slopes;   ///< b
    std::vector<Eigen::MatrixXd> weights;  ///< W
    /// For each patient and direction, the variance of a score by the model, and Q, that with the sandwich.
    Eigen::MatrixXd model_variances;
    Eigen::MatrixXd variances;
    double expected_squares = 0;  ///< Of the residuals from the mean.
    double abundance = 0;
    Eigen::ArrayXd ratios;  ///< Its mean in each other type, over that in the index type.
};

struct PlainResult {
    Eigen::Index n_programmes = 0;
    Eigen::Index n_protected = 0;
    Eigen::MatrixXd estimates;  ///< genes × slopes, with the shift
    Eigen::MatrixXd variances;  ///< genes × slopes
    Eigen::VectorXd evidence;   ///< For each slope.
};

/// Every slope is tested, in a table of `n_pairs`.
[[nodiscard]] PlainResult plain_ebslopes(const std::vector<PlainGene>& genes, const Eigen::VectorXd& labels,
                                         double n_pairs);

}  // namespace spide::test
