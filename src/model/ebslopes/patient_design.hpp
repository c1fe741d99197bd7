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

    /// The pooled test has no means, since it tests the mean itself.
    enum class Means : std::uint8_t { of_strata, none };

    /// `samples` are the cohort's. `covariates` has a row for each of them, or no columns. A covariate that
    /// adds nothing among these patients is dropped.
    PatientDesign(std::span<const Sample> samples, std::span<const Patient> patients,
                  const Eigen::MatrixXd& covariates = {}, Means means = Means::of_strata);

    /// Adds one more, with a value for each of the cohort's samples.
    void add_covariate(const Eigen::VectorXd& of_samples);

    [[nodiscard]] std::size_t n_patients() const { return samples_.size(); }
    [[nodiscard]] bool has_means() const { return means_ == Means::of_strata; }
    [[nodiscard]] std::size_t n_means() const { return has_means() ? strata_.size() : 0; }
    /// The patients that the means and the covariates leave over.
    [[nodiscard]] std::size_t n_free() const {
        return n_patients() - n_means() - static_cast<std::size_t>(covariates_.cols());
    }
    /// Each patient's place among the cohort's.
    [[nodiscard]] std::span<const std::uint32_t> samples() const { return samples_; }
    /// The patients of each.
    [[nodiscard]] std::span<const Stratum> strata() const { return strata_; }
    /// Patients × covariates: orthonormal, and net of the means.
    [[nodiscard]] const Eigen::MatrixXd& covariates() const { return covariates_; }

    /// The covariates, and then this value of each patient.
    [[nodiscard]] Eigen::MatrixXd columns_with(const Eigen::VectorXd& last) const;

    /// What the design leaves of a value for each patient, by ordinary least squares.
    [[nodiscard]] Eigen::VectorXd residuals(Eigen::VectorXd values) const;
    /// The patients' residuals of a value for each of the cohort's samples. They are exactly 0 if the design
    /// explains the values.
    [[nodiscard]] Eigen::VectorXd contrast(const Eigen::VectorXd& of_samples) const;

private:
    std::vector<std::uint32_t> samples_;
    std::vector<Stratum> strata_;
    Eigen::MatrixXd covariates_;
    Means means_;
};

}  // namespace spide
