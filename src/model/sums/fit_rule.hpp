#pragma once

namespace spide {

/// When a gene gets a fit of its own, in place of one pass over its counts that are not 0.
struct FitRule {
    /// If one weight for all of a section's cells loses over this share of the information. That is about
    /// (1 − d)² times the squared coefficient of variation of the size factors, where d = 1 / (1 + ψμ).
    double least_loss = 0;
    /// If the χ² of its shared slopes exceeds its degrees of freedom by so many standard deviations...
    double least_evidence = 0;
    /// ... and that excess times the variance that the slopes give to log μ is over this. Its root is about
    /// twice the largest bias in a z-score that one pass could leave.
    double least_curvature = 0;

    double slope_penalty = 0;  ///< The ridge on the shared slopes of a fit.
    double last_gain = 0;      ///< A fit ends after a step that promises less log-likelihood.
    double model_share = 0;    ///< In the variance of a score; the rest is the sandwich estimate.
};

}  // namespace spide
