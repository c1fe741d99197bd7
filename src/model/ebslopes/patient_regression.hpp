#pragma once

#include <span>
#include <vector>

#include "model/ebslopes/patient_bases.hpp"
#include "model/ebslopes/patient_design.hpp"
#include "model/sums/patient_sums.hpp"

namespace spide {

/// What all genes' regressions on one design share.
struct RegressionLayout {
    /// Patients of one stratum that have the same values in all columns.
    struct Group {
        std::vector<std::size_t> patients;
        std::vector<float> values;  ///< 1 for the mean, if the design has means, and then the columns.
    };
    struct Stratum {
        std::vector<Group> groups;
        std::size_t rank = 0;  ///< Of its patients' information together; 0 if the design has no means.
    };

    /// `columns` has a row for each patient. The design must outlive the layout.
    RegressionLayout(const IndexTerms& terms, const PatientDesign& design, const Eigen::MatrixXd& columns);

    /// The share of the residuals' variance that the first so many columns leave, on average.
    [[nodiscard]] float share_left(std::size_t n_fitted) const;

    const PatientDesign* design;
    std::size_t n_columns;
    std::vector<Stratum> strata;
    std::vector<float> squares;  ///< Σ x² for each of a group's values.
    std::vector<float> priors;   ///< For each slope, the information of EbSlopesConstants::prior_counts.
};

/// The weighted regression of the patients' slopes b on a design, for one tile of genes after another.
/// Anything with an entry for each direction or band is in the patients' bases, one patient after another.
class PatientRegression {
public:
    /// Both must outlive the regression.
    PatientRegression(const PatientBases& bases, const RegressionLayout& layout);

    /// Weighs a tile's patients, with λ = `multiplier`, and factors the normal equations. The sums must
    /// outlive the use of the results.
    void fit(const PatientSums& sums, std::size_t tile, const Floats& multiplier);
    /// Sets residuals(), from the fit of the means and of the first so many columns.
    void find_residuals(std::size_t n_fitted);

    [[nodiscard]] const PatientBases& bases() const { return *bases_; }
    [[nodiscard]] PatientSum<const Floats> sum(std::size_t patient) const {
        return sums_->of(tile_, patient);
    }

    /// w, for each band.
    [[nodiscard]] std::span<const Floats> weights() const { return weights_; }
    /// 1 / (1 + aλΛ): the share of each band's variance that is counting noise.
    [[nodiscard]] std::span<const Floats> noise_shares() const { return noise_shares_; }
    /// For each direction, w times what is left of the slope. R turns a patient's into its score e.
    [[nodiscard]] std::span<const Floats> residuals() const { return residuals_; }
    /// The sum of their squares in one band.
    [[nodiscard]] Floats squares_in(const PatientBasis& basis, const PatientBasis::Band& band) const;
    /// Σ r² w over all directions, for those residuals r, divided by its expectation.
    [[nodiscard]] Floats scale() const;
    /// For each band, 1 less the mean leverage of its directions, if the means alone are fitted.
    [[nodiscard]] std::vector<Floats> shares_left();

    /// The last column's information H, packed, and then its score U, both net of all the rest.
    [[nodiscard]] std::span<const Floats> last_equations() const { return last_equations_; }

private:
    void weigh(const Floats& multiplier);
    void add_group(const RegressionLayout::Group& group);
    void add_ridge(std::size_t begin, std::size_t end);
    /// Solves the unknowns from `begin` up to `end` from a factor, given those from there up to `known`.
    void substitute(const Floats* const* rows, std::size_t begin, std::size_t end, std::size_t known);

    const PatientBases* bases_;
    const RegressionLayout* layout_;
    std::size_t n_;        ///< Slopes.
    std::size_t n_means_;  ///< The unknowns of one stratum's mean, which come first.
    std::size_t size_;     ///< All unknowns.

    const PatientSums* sums_ = nullptr;
    std::size_t tile_ = 0;
    std::size_t n_fitted_ = 0;
    std::vector<Floats> weights_;
    std::vector<Floats> noise_shares_;
    std::vector<Floats> scores_;  ///< Of W b.
    std::vector<Floats> residuals_;

    /// Packed, with the right-hand side as a last row. One stratum after another takes the means' place.
    std::vector<Floats> equations_;
    std::vector<Floats> diagonal_;  ///< Of the equations before any elimination.
    /// Each stratum's columns of the factor: a packed triangle, and then whole rows.
    std::vector<std::vector<Floats>> mean_factors_;
    std::vector<Floats> last_equations_;
    std::vector<Floats> solution_;
    std::vector<Floats> group_weight_;
    std::vector<Floats> group_score_;
    std::vector<Floats> scratch_;
    std::vector<const Floats*> rows_;
};

}  // namespace spide
