#include "model/ebslopes/patient_design.hpp"

#include <map>

namespace spide {

PatientDesign::PatientDesign(std::span<const Sample> samples, std::span<const Patient> patients,
                             const Eigen::MatrixXd& covariates, Means means)
    : covariates_(std::ssize(patients), 0), means_(means) {
    std::map<std::uint32_t, Stratum> strata;
    for (const Patient& patient : patients) {
        strata[samples[patient.sample].stratum].push_back(samples_.size());
        samples_.push_back(patient.sample);
    }
    for (auto& [number, stratum] : strata) strata_.push_back(std::move(stratum));

    for (const auto& covariate : covariates.colwise()) add_covariate(covariate);
}

void PatientDesign::add_covariate(const Eigen::VectorXd& of_samples) {
    const Eigen::VectorXd column = contrast(of_samples);
    if (!column.isZero(0)) covariates_ = columns_with(column.normalized());
}

Eigen::MatrixXd PatientDesign::columns_with(const Eigen::VectorXd& last) const {
    Eigen::MatrixXd columns(last.size(), covariates_.cols() + 1);
    columns.leftCols(covariates_.cols()) = covariates_;
    columns.rightCols<1>() = last;
    return columns;
}

Eigen::VectorXd PatientDesign::residuals(Eigen::VectorXd values) const {
    for (const Stratum& stratum : strata().first(n_means())) {
        const double mean = values(stratum).mean();
        values(stratum).array() -= mean;
    }
    for (const auto& covariate : covariates_.colwise()) values -= covariate.dot(values) * covariate;
    return values;
}

Eigen::VectorXd PatientDesign::contrast(const Eigen::VectorXd& of_samples) const {
    const Eigen::VectorXd values = of_samples(samples_);
    Eigen::VectorXd left = residuals(values);
    if (left.norm() <= 1e-9 * values.norm()) left.setZero();
    return left;
}

}  // namespace spide
