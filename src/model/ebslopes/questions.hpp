#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/ebslopes/patient_design.hpp"
#include "spide/model/fit.hpp"
#include "spide/model/options.hpp"

namespace spide {

/// One column to test in the regression between patients, with all that is not tested beside it.
struct Question {
    enum class Side : std::uint8_t { low, high, both, neither };

    Comparison comparison;
    /// The cohort's. A level's question gives each other level strata of its own, so that their samples show
    /// how patients vary, but are neither compared nor permuted.
    std::vector<Sample> samples;
    Eigen::VectorXd tested;  ///< For each sample, as are the next two.
    Eigen::MatrixXd covariates;
    std::vector<Side> sides;  ///< A niche is tested only if both sides have data enough.

    [[nodiscard]] PatientDesign design_of(std::span<const Patient> patients) const;
    /// Whether the patients include two of each side, can be compared, and leave two for the residuals.
    [[nodiscard]] bool can_be_asked_of(std::span<const Patient> patients) const;
    /// Other values of `tested`, each as likely as the real ones if nothing responds. Each `number` gives its
    /// own.
    [[nodiscard]] std::vector<Eigen::VectorXd> labellings(std::size_t number) const;
};

/// Questions that share one error rate.
using QuestionFamily = std::vector<Question>;

struct Questions {
    std::vector<QuestionFamily> families;  ///< The condition's, and then the pooled test.
    std::vector<std::string> warnings;
};

/// Throws InputError, with the cause, for a design that cannot be fitted.
[[nodiscard]] Questions questions_of(const Cohort& cohort, const FitOptions& options);

}  // namespace spide
