#include "model/ebslopes/gene_sets.hpp"

#include <cmath>

#include "model/ebslopes/constants.hpp"
#include "numerics/lane_floats.hpp"
#include "numerics/symmetric.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/distributions.hpp"

namespace spide {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::VectorXd;

/// Of one niche. A gene's estimate is Σ c · term over the patients.
struct NicheTerms {
    GeneColumns of_patients;
    GeneColumn precision;  ///< Of the estimate; 0 for a gene that is not usable.
};

std::vector<NicheTerms> patients_terms(const IndexScores& index) {
    const PatientScores& scores = index.scores;
    const std::size_t n = scores.n_slopes;
    const GeneColumn zeros(scores.n_genes);
    std::vector terms(index.niches.size(), NicheTerms{GeneColumns(scores.design.n_patients(), zeros), zeros});
    parallel_for(scores.contrast.size(), [&](std::size_t tile) {
        std::vector<Floats> covariance = scores.contrast[tile].equations;
        std::vector<Floats> scratch = covariance;
        invert(covariance.data(), n, scratch.data());
        for (std::size_t j = 0; const std::size_t k : index.niches) {
            terms[j++].precision.tile(tile) =
                scores.usable.tile(tile) /
                (covariance[packed(k, k)] * scores.contrast[tile].inflations[n + k]);
        }
        std::vector<Floats> score(n);
        for (std::size_t i = 0; i < scores.design.n_patients(); ++i) {
            for (std::size_t k = 0; k < n; ++k) score[k] = scores.scores[i * n + k].tile(tile);
            multiply(covariance.data(), score, scratch.data());
            for (std::size_t j = 0; const std::size_t k : index.niches)
                terms[j++].of_patients[i].tile(tile) = scratch[k];
        }
    });
    return terms;
}

/// A constant, and the leaks in the unit of slopes.
GeneColumns shared_patterns(const SlopeModel& model, const PatientScores& scores) {
    GeneColumns patterns = scores.leaks;
    for (GeneColumn& pattern : patterns) {
        for (const std::size_t gene : model.usable_genes()) pattern[gene] /= scores.sensitivity[gene];
    }
    patterns.push_back(scores.usable);
    return patterns;
}

/// The t-test of Σ c · term, with MacKinnon and White's HC2 variance and Satterthwaite's degrees of freedom.
class PatientTest {
public:
    PatientTest(const PatientDesign& design, const VectorXd& contrast)
        : design_(&design), contrast_(contrast), factors_(contrast.size()) {
        for (Index i = 0; i < contrast.size(); ++i) {
            const double square = contrast[i] * contrast[i];
            const double left =
                design.residuals(VectorXd::Unit(contrast.size(), i))[i] - square / contrast.squaredNorm();
            factors_[i] = left > 1e-9 ? square / left : 0;
        }
        df_ = std::pow(contrast.squaredNorm(), 2) / (factors_ * contrast.array().square()).sum();
    }

    [[nodiscard]] TripletEstimate operator()(const VectorXd& terms) const {
        const double estimate = contrast_.dot(terms);
        const ArrayXd residuals =
            design_->residuals(terms) - contrast_ * (estimate / contrast_.squaredNorm());
        const double se = std::sqrt((factors_ * residuals.square()).sum());
        if (!(se > 0 && std::isfinite(se))) return TripletEstimate::untested(TripletStatus::not_estimable);
        return {estimate, se, df_, df_};
    }

private:
    const PatientDesign* design_;
    VectorXd contrast_;
    ArrayXd factors_;
    double df_;
};

/// `terms` are net of the background, whose weights are `weights`, with the sum `total`.
SetTest test_set(const GeneSet& set, const NicheTerms& terms, const GeneColumn& weights, double total,
                 const PatientTest& test) {
    SetTest result;
    double precision = 0;
    double own_weight = 0;
    for (const std::uint32_t gene : set.genes) {
        result.n_genes += terms.precision[gene] > 0 ? 1 : 0;
        precision += terms.precision[gene];
        own_weight += weights[gene];
    }
    if (result.n_genes < ebslopes_constants.min_set_genes) {
        result.estimate.status = TripletStatus::too_sparse;
        return result;
    }
    // The set's own part of the background has taken that share of its difference from the rest.
    const double left = 1 - own_weight / total;
    constexpr double least_left = 0.1;
    if (!(left > least_left)) return result;

    VectorXd means = VectorXd::Zero(std::ssize(terms.of_patients));
    for (Index i = 0; const GeneColumn& column : terms.of_patients) {
        for (const std::uint32_t gene : set.genes) means[i] += double{terms.precision[gene]} * column[gene];
        ++i;
    }
    result.estimate = test(means / (precision * left));
    result.p = student_two_sided_p(result.estimate.estimate / result.estimate.se, result.estimate.df_between);
    return result;
}

}  // namespace

std::vector<SetTest> test_gene_sets(const SlopeModel& model, const IndexScores& index,
                                    std::span<const GeneSet> sets, const GeneColumn& background) {
    const GeneColumns patterns = shared_patterns(model, index.scores);
    const PatientTest test(model.design(), model.contrast());
    std::vector<NicheTerms> niches = patients_terms(index);
    std::vector<SetTest> tests(sets.size() * niches.size());
    parallel_for(niches.size(), [&](std::size_t k) {
        GeneColumns& terms = niches[k].of_patients;
        GeneColumn weights = background;
        multiply(background, niches[k].precision, weights);
        const Eigen::MatrixXd squares = cross_products(patterns, weights, patterns);
        combine(patterns, -solve_symmetric(squares, cross_products(patterns, weights, terms)), terms, terms);
        const double total = squares(squares.rows() - 1, squares.cols() - 1);
        for (std::size_t set = 0; set < sets.size(); ++set)
            tests[set * niches.size() + k] = test_set(sets[set], niches[k], weights, total, test);
    });
    return tests;
}

}  // namespace spide
