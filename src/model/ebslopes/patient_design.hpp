#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "model/patients/patient_labels.hpp"

namespace spide {

/// The columns of the regression between patients that are not tested: a mean for each stratum, and
/// covariates. It holds nothing that a permutation changes.
class PatientDesign {
public:
    using Stratum = std::vector<std::size_t>;

    /// `samples` are the cohort's. `covariates` has a row for each of them, or no columns. A covariate that
    /// adds nothing among these patients is dropped.
    PatientDesign(std::span<const Sample> samples, std::span<const Patient> patients,
                  const Eigen::MatrixXd& covariates = {});

    /// Adds one more, with a value for each of the cohort's samples.
    void add_covariate(const Eigen::VectorXd& of_samples);

    [[nodiscard]] std::size_t n_patients() const { return samples_.size(); }
    /// The patients that the strata and the covariates leave over.
    [[nodiscard]] std::size_t n_free() const {
        return n_patients() - strata_.size() - static_cast<std::size_t>(covariates_.cols());
    }
    /// The patients of each.
    [[nodiscard]] std::span<const Stratum> strata() const { return strata_; }
    /// Patients × covariates: orthonormal, and with means of 0 in each stratum.
    [[nodiscard]] const Eigen::MatrixXd& covariates() const { return covariates_; }

    /// What the design leaves of a value for each patient, by ordinary least squares.
    [[nodiscard]] Eigen::VectorXd residuals(Eigen::VectorXd values) const;
    /// The patients' residuals of a value for each of the cohort's samples. They are exactly 0 if the design
    /// explains the values.
    [[nodiscard]] Eigen::VectorXd contrast(const Eigen::VectorXd& of_samples) const;

private:
    std::vector<std::uint32_t> samples_;
    std::vector<Stratum> strata_;
    Eigen::MatrixXd covariates_;
};

}  // namespace spide
