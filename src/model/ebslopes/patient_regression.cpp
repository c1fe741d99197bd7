#include "model/ebslopes/patient_regression.hpp"

#include <algorithm>

#include "model/ebslopes/constants.hpp"
#include "numerics/lane_floats.hpp"

namespace spide {
namespace {

/// Of a diagonal entry. It is well above the rounding of a factorisation in single precision.
constexpr float relative_ridge = 1e-5F;
/// For an unknown of which no patient says anything.
constexpr float absolute_ridge = 1e-8F;

std::size_t rank_of(const IndexTerms& terms, const PatientDesign::Stratum& stratum) {
    const auto n = static_cast<Eigen::Index>(terms.n_slopes);
    Eigen::MatrixXd sum = Eigen::MatrixXd::Zero(n, n);
    double size = 0;
    for (const std::size_t i : stratum) {
        if (terms.patients[i].root.cols() == n) return terms.n_slopes;
        sum += terms.patients[i].spread;
        size += terms.patients[i].squares.tail<1>()[0];
    }
    return static_cast<std::size_t>((spectrum_of(sum).values > least_density_variance * size).count());
}

}  // namespace

RegressionLayout::RegressionLayout(const IndexTerms& terms, const PatientDesign& patient_design,
                                   const Eigen::MatrixXd& columns)
    : design(&patient_design),
      n_columns(static_cast<std::size_t>(columns.cols())),
      squares(n_columns + (design->has_means() ? 1 : 0)) {
    const Eigen::VectorXd spreads = terms.pooled.with_values(terms.pooled.values).diagonal();
    for (const double spread : spreads)
        priors.push_back(static_cast<float>(ebslopes_constants.prior_counts * spread /
                                            static_cast<double>(terms.counts->n_rows())));
    for (const PatientDesign::Stratum& patients : design->strata()) {
        Stratum& stratum =
            strata.emplace_back(Stratum{{}, design->has_means() ? rank_of(terms, patients) : 0});
        for (const std::size_t i : patients) {
            std::vector<float> values(design->has_means() ? 1 : 0, 1);
            for (const double value : columns.row(static_cast<Eigen::Index>(i)))
                values.push_back(static_cast<float>(value));
            for (std::size_t a = 0; a < values.size(); ++a) squares[a] += values[a] * values[a];
            const auto found = std::ranges::find(stratum.groups, values, &Group::values);
            (found != stratum.groups.end() ? *found : stratum.groups.emplace_back(Group{{}, values}))
                .patients.push_back(i);
        }
    }
}

float RegressionLayout::share_left(std::size_t n_fitted) const {
    const auto n = static_cast<float>(design->n_patients() - design->n_means());
    return (n - static_cast<float>(n_fitted)) / n;
}

PatientRegression::PatientRegression(const PatientBases& bases, const RegressionLayout& layout)
    : bases_(&bases),
      layout_(&layout),
      n_(bases.n_slopes),
      n_means_(layout.design->has_means() ? n_ : 0),
      size_(n_means_ + n_ * layout.n_columns),
      weights_(bases.n_bands),
      noise_shares_(weights_),
      scores_(bases.n_directions),
      residuals_(scores_),
      equations_(packed_size(size_ + 1)),
      diagonal_(size_),
      mean_factors_(layout.strata.size()),
      solution_(size_),
      group_weight_(packed_size(n_)),
      group_score_(n_),
      scratch_(packed_size(n_)),
      rows_(size_ + 1) {}

void PatientRegression::weigh(const Floats& multiplier) {
    for (std::size_t i = 0; const PatientBasis& basis : bases_->patients) {
        const PatientSum own = sum(i++);
        Floats* const scores = scores_.data() + basis.first;
        multiply(shared(basis.dual), own.score.data(), scores);
        const Floats factor = own.information * multiplier;
        for (std::size_t b = basis.first_band; const PatientBasis::Band& band : basis.bands) {
            const Floats share = Floats::all(1) / (factor * band.between + 1);
            noise_shares_[b] = share;
            weights_[b++] = share * own.information;
            for (std::size_t j = band.begin; j < band.end; ++j) scores[j] = scores[j] * share;
        }
    }
}

void PatientRegression::add_group(const RegressionLayout::Group& group) {
    std::ranges::fill(group_weight_, Floats{});
    std::ranges::fill(group_score_, Floats{});
    Floats n_silent = Floats::all(static_cast<float>(group.patients.size()));
    for (const std::size_t i : group.patients) {
        n_silent -= is_positive(sum(i).information);
        const PatientBasis& basis = bases_->patients[i];
        add_product(shared(basis.parts), weights_.data() + basis.first_band, group_weight_.data());
        add_product(shared(basis.root), scores_.data() + basis.first, group_score_.data());
    }
    for (std::size_t k = 0; k < n_; ++k) {
        for (std::size_t l = 0; l < (group.values.size() > 1 ? n_ : k + 1); ++l)
            scratch_[l] = group_weight_[packed(k, l)];
        for (std::size_t a = 0; a < group.values.size(); ++a) {
            const float value = group.values[a];
            Floats* const row = &equations_[packed_size(a * n_ + k)];
            for (std::size_t b = 0; b <= a; ++b)
                add_multiple(value * group.values[b], std::span{scratch_}.first(b < a ? n_ : k + 1),
                             row + b * n_);
            if (a * n_ >= n_means_) row[a * n_ + k] += n_silent * (value * value * layout_->priors[k]);
            diagonal_[a * n_ + k] += scratch_[k] * (value * value);
        }
    }
    for (std::size_t a = 0; a < group.values.size(); ++a)
        add_multiple(group.values[a], group_score_, &equations_[packed_size(size_) + a * n_]);
}

void PatientRegression::add_ridge(std::size_t begin, std::size_t end) {
    for (std::size_t a = begin; a < end; ++a) {
        equations_[packed(a, a)] += diagonal_[a] * relative_ridge + absolute_ridge * layout_->squares[a / n_];
        diagonal_[a] = {};
    }
}

void PatientRegression::fit(const PatientSums& sums, std::size_t tile, const Floats& multiplier) {
    sums_ = &sums;
    tile_ = tile;
    weigh(multiplier);
    if (size_ == 0) return;
    std::ranges::fill(equations_, Floats{});
    for (std::size_t h = 0; const RegressionLayout::Stratum& stratum : layout_->strata) {
        for (const RegressionLayout::Group& group : stratum.groups) add_group(group);
        if (n_means_ == 0) continue;
        add_ridge(0, n_means_);
        eliminate(equations_.data(), size_ + 1, 0, n_means_);
        std::vector<Floats>& factor = mean_factors_[h++];
        factor.clear();
        for (std::size_t a = 0; a <= size_; ++a) {
            const std::span row{&equations_[packed_size(a)], std::min(a + 1, n_means_)};
            factor.insert(factor.end(), row.begin(), row.end());
            std::ranges::fill(row, Floats{});
        }
    }
    if (layout_->n_columns == 0) return;

    add_ridge(n_means_, size_);
    const std::size_t last = size_ - n_;
    if (last > n_means_) eliminate(equations_.data(), size_ + 1, n_means_, last);
    last_equations_.clear();
    for (std::size_t a = last; a <= size_; ++a) {
        const Floats* const row = &equations_[packed_size(a) + last];
        last_equations_.insert(last_equations_.end(), row, row + std::min(a - last + 1, n_));
    }
    eliminate(equations_.data(), size_ + 1, last, size_);
}

void PatientRegression::substitute(const Floats* const* rows, std::size_t begin, std::size_t end,
                                   std::size_t known) {
    std::copy(rows[size_] + begin, rows[size_] + end, solution_.data() + begin);
    for (std::size_t b = known; b-- > begin;) {
        if (b < end) solution_[b] = solution_[b] * rows[b][b];
        const Floats solved = solution_[b];
        for (std::size_t a = begin; a < std::min(b, end); ++a) solution_[a] -= rows[b][a] * solved;
    }
}

void PatientRegression::find_residuals(std::size_t n_fitted) {
    n_fitted_ = n_fitted;
    const std::size_t n_unknowns = n_means_ + n_fitted * n_;
    for (std::size_t a = 0; a <= size_; ++a) rows_[a] = &equations_[packed_size(a)];
    substitute(rows_.data(), n_means_, n_unknowns, n_unknowns);
    for (std::size_t h = 0; const RegressionLayout::Stratum& stratum : layout_->strata) {
        if (n_means_ > 0) {
            const Floats* const factor = mean_factors_[h++].data();
            for (std::size_t a = 0; a <= size_; ++a)
                rows_[a] = factor + (a < n_ ? packed_size(a) : packed_size(n_) + (a - n_) * n_);
            substitute(rows_.data(), 0, n_means_, n_unknowns);
        }
        for (const RegressionLayout::Group& group : stratum.groups) {
            std::ranges::fill(group_score_, Floats{});
            for (std::size_t a = 0; a * n_ < n_unknowns; ++a)
                add_multiple(group.values[a], std::span{solution_}.subspan(a * n_, n_), group_score_.data());
            for (const std::size_t i : group.patients) {
                const PatientBasis& basis = bases_->patients[i];
                multiply(shared(basis.root).transposed(), group_score_.data(), scratch_.data());
                for (std::size_t b = basis.first_band; const PatientBasis::Band& band : basis.bands) {
                    const Floats weight = weights_[b++];
                    for (std::size_t j = band.begin; j < band.end; ++j)
                        residuals_[basis.first + j] = scores_[basis.first + j] - weight * scratch_[j];
                }
            }
        }
    }
}

Floats PatientRegression::squares_in(const PatientBasis& basis, const PatientBasis::Band& band) const {
    Floats squares{};
    for (std::size_t d = basis.first + band.begin; d < basis.first + band.end; ++d)
        squares += residuals_[d] * residuals_[d];
    return squares;
}

Floats PatientRegression::scale() const {
    Floats observed{};
    Floats expected{};
    for (const RegressionLayout::Stratum& stratum : layout_->strata) {
        float n_directions = 0;
        Floats excess{};
        for (const RegressionLayout::Group& group : stratum.groups) {
            for (const std::size_t i : group.patients) {
                const PatientBasis& basis = bases_->patients[i];
                Floats noise{};
                for (std::size_t b = basis.first_band; const PatientBasis::Band& band : basis.bands) {
                    observed += ratio_or_zero(squares_in(basis, band), weights_[b]);
                    noise += noise_shares_[b++] * band.size();
                }
                excess += noise * sum(i).squares.back();
                n_directions += static_cast<float>(basis.rank());
            }
        }
        const float n_left = n_directions - static_cast<float>(stratum.rank);
        if (n_left > 0) expected += excess * (n_left / n_directions) + n_left;
    }
    const float left = layout_->share_left(n_fitted_);
    return lane_by_lane(observed, expected, [left](float x, float y) { return y > 0 ? x / (y * left) : 1; });
}

std::vector<Floats> PatientRegression::shares_left() {
    std::vector<Floats> shares(weights_.size(), Floats::all(1));
    for (std::size_t h = 0; h < layout_->strata.size() && n_means_ > 0; ++h) {
        std::vector<Floats>& inverse = group_weight_;
        std::copy_n(mean_factors_[h].begin(), inverse.size(), inverse.begin());
        invert_factored(inverse.data(), n_, scratch_.data());
        // In the trace of a product, each entry off the diagonal counts twice.
        for (std::size_t k = 0; k < n_; ++k) inverse[packed(k, k)] = inverse[packed(k, k)] * 0.5F;
        for (const std::size_t i : layout_->design->strata()[h]) {
            const PatientBasis& basis = bases_->patients[i];
            multiply(shared(basis.parts).transposed(), inverse.data(), scratch_.data());
            for (std::size_t j = 0, b = basis.first_band; j < basis.bands.size(); ++j, ++b)
                shares[b] = at_least(shares[b] - weights_[b] * scratch_[j] * (2 / basis.bands[j].size()), 0);
        }
    }
    return shares;
}

}  // namespace spide
