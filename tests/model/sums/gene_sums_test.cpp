// Steps 1 and 2 of docs/ebslopes.md, against plain sums over all cells in double precision.

#include <cmath>

#include "model/ebslopes/constants.hpp"
#include "model/sums/patient_sums.hpp"
#include "spide/niche/density.hpp"
#include "spide/simulate/cohort.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Six patients, of whom three have two sections, and 50 genes from faint to bright.
Cohort cohort_of(std::size_t n_types) {
    CohortParameters parameters{.n_samples = 6,
                                .n_per = 150 * n_types,
                                .n_genes = 50,
                                .n_markers = 1,
                                .n_housekeeping = 15,
                                .n_planted = 1,
                                .beta = 3};
    parameters.n_types = n_types;
    Cohort cohort = simulate_cohort(parameters, Seed{n_types}).cohort;
    for (std::size_t i = 0; i < cohort.cells.size(); ++i)
        cohort.cells[i].section = cohort.cells[i].sample % 2 * (i % 3 == 2 ? 1 : 0);
    return cohort;
}

/// One gene in the cells of type 0.
class PlainGene {
public:
    PlainGene(const Cohort& cohort, const IndexTerms& terms, std::size_t gene)
        : terms_(terms),
          index_(*terms.counts),
          n_(static_cast<Index>(terms.n_slopes)),
          x_(terms.directions.cast<double>()),
          y_(index_.n_rows()),
          sizes_(index_.n_rows()) {
        for (std::size_t row = 0; row < index_.n_rows(); ++row) {
            y_.data()[row] = cohort.counts.at(gene, index_.cells[row]);
            sizes_.data()[row] = index_.sizes[row];
        }
        means_ = damping_ = sizes_;
        for (const SectionRows& section : index_.sections)
            means_(rows_of(section)) *= y_(rows_of(section)).sum() / section.size;
    }

    void weigh_by_section(double psi) {
        for (const SectionRows& section : index_.sections) {
            const auto rows = rows_of(section);
            damping_(rows).setConstant(1 / (1 + psi * (means_(rows) * sizes_(rows)).sum() / section.size));
        }
    }

    /// By Fisher scoring with the exact information, at a given ψ.
    void fit(double psi) {
        for (int step = 0; step < 200; ++step) {
            damping_ = 1 / (1 + psi * means_);
            MatrixXd information = 0.1 * MatrixXd::Identity(n_, n_);
            VectorXd score = -0.1 * slopes_;
            MatrixXd centred(n_, y_.size());
            for (const SectionRows& section : index_.sections)
                centred(Eigen::seqN(0, n_), rows_of(section)) = about_centre(section).topRows(n_);
            information +=
                MatrixXd(centred * (means_ * damping_).matrix().asDiagonal()) * centred.transpose();
            score += centred * ((y_ - means_) * damping_).matrix();
            const VectorXd change = solve_symmetric(information, score) / 2;
            slopes_ += change;
            for (const SectionRows& section : index_.sections) {
                const auto rows = rows_of(section);
                means_(rows) *=
                    (y_ * damping_)(rows).sum() / std::max((means_ * damping_)(rows).sum(), 1e-300);
            }
            means_ *= VectorXd(centred.transpose() * change).array().exp();
        }
        const auto n_left = static_cast<double>(index_.n_rows() - index_.sections.size());
        inflation_ = n_left / (n_left - static_cast<double>(n_));
    }

    /// `tolerance` is in standard errors for a score, and relative for the rest.
    void expect_sums(const PatientSums& sums, std::size_t gene, double tolerance) const {
        const ArrayXd residuals = (y_ - means_) * damping_;
        const ArrayXd weights = means_ * damping_;
        ArrayXd squares = residuals.square() * inflation_;
        for (const Patient& patient : index_.patients)
            squares(Eigen::seqN(patient.begin, patient.size())) *=
                static_cast<double>(patient.size()) / static_cast<double>(patient.n_free());
        const double scale = squares.sum() / weights.sum();
        for (std::size_t i = 0; i < index_.patients.size(); ++i) {
            const PatientSpread& spread = terms_.patients[i];
            double information = 0;
            VectorXd score = VectorXd::Zero(2 * n_);
            VectorXd sandwich = score;
            for (auto [h, end] = index_.sections_of(i); h < end; ++h) {
                const SectionRows& section = index_.sections[h];
                const MatrixXd centred = about_centre(section);
                information += terms_.sections[h].share * weights(rows_of(section)).sum() / section.size;
                score += centred * VectorXd(residuals(rows_of(section)));
                sandwich += centred.cwiseAbs2() * VectorXd(squares(rows_of(section)));
            }
            score.head(n_) += information * spread.spread * slopes_;

            const PatientSum found = sums.of(gene / tile_width, i);
            const std::size_t lane = gene % tile_width;
            ASSERT_NEAR(found.information[lane], information / scale, tolerance * information / scale);
            for (Index k = 0; k < 2 * n_; ++k) {
                const double variance = information * spread.squares[k];
                const double excess = information > 0 ? (sandwich[k] / scale / variance - 1) / 2 : 0;
                ASSERT_NEAR(found.squares.data()[k][lane], excess, tolerance * (1 + std::abs(excess)));
                if (k >= n_) continue;
                ASSERT_NEAR(found.score.data()[k][lane], score[k] / scale,
                            tolerance * std::sqrt(variance / scale));
            }
        }
    }

private:
    static Eigen::ArithmeticSequence<Index, Index> rows_of(const SectionRows& section) {
        return {static_cast<Index>(section.begin), static_cast<Index>(section.end - section.begin)};
    }

    [[nodiscard]] MatrixXd about_centre(const SectionRows& section) const {
        const VectorXd weights = (means_ * damping_)(rows_of(section));
        const MatrixXd own = x_(Eigen::seqN(0, x_.rows()), rows_of(section));
        return own.colwise() - VectorXd(own * weights / std::max(weights.sum(), 1e-300));
    }

    const IndexTerms& terms_;
    const IndexCounts& index_;
    Index n_;
    MatrixXd x_;
    ArrayXd y_, sizes_, means_, damping_;
    VectorXd slopes_ = VectorXd::Zero(n_);
    double inflation_ = 1;
};

class FirstStage : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(FirstStage);

TEST_P(FirstStage, TermsAreCentredInEachSectionAndTheirSpreadsAreFactored) {
    const Cohort cohort = cohort_of(4);
    const auto densities = narrow_log_densities(cohort, 50);

    const IndexCounts index(cohort, cells_by_type(cohort)[0], 3);
    const IndexTerms terms(cohort, index, *densities);

    ASSERT_EQ(index.sections.size(), 9);
    for (std::size_t i = 0; i < index.patients.size(); ++i) {
        MatrixXd spread = MatrixXd::Zero(4, 4);
        for (auto [h, end] = index.sections_of(i); h < end; ++h) {
            VectorXd sum = VectorXd::Zero(4);
            for (std::size_t row = index.sections[h].begin; row < index.sections[h].end; ++row) {
                const VectorXd z =
                    Eigen::VectorXf::Map(&densities->values[index.cells[row] * 4UL], 4).cast<double>();
                sum += index.sizes[row] * z;
                spread += index.sizes[row] * z * z.transpose();
            }
            spread -= sum * sum.transpose() / index.sections[h].size;
        }
        const PatientSpread& found = terms.patients[i];
        EXPECT_TRUE(found.spread.isApprox(spread, 1e-9));
        EXPECT_TRUE(MatrixXd(found.root * found.root.transpose()).isApprox(spread, 1e-9));
        EXPECT_TRUE(MatrixXd(found.dual.transpose() * found.root).isIdentity(1e-9));
    }
}

// With 3, 7 and 17 types a gene's sums take one block of lanes, two, and four with a mixed one in the middle.
TEST_P(FirstStage, OnePassOverTheNonZerosEqualsSumsOverAllCells) {
    for (const std::size_t n_types : {3U, 7U, 17U}) {
        const Cohort cohort = cohort_of(n_types);
        const IndexCounts index(cohort, cells_by_type(cohort)[0], 3);
        const IndexTerms terms(cohort, index, *narrow_log_densities(cohort, 50));

        const GeneSums sums(terms, {.least_loss = HUGE_VAL, .least_evidence = HUGE_VAL, .model_share = 0.5});

        ASSERT_EQ(sums.usable_genes().size(), 50);
        for (std::size_t gene = 0; gene < 50; ++gene) {
            PlainGene plain(cohort, terms, gene);
            plain.weigh_by_section(sums.psi[gene / tile_width][gene % tile_width]);
            // Single precision.
            plain.expect_sums(sums.sums, gene, 1e-4);
        }
    }
}

TEST_P(FirstStage, AFitWithoutAnyInformationMatrixReachesTheMaximum) {
    const Cohort cohort = cohort_of(5);
    const IndexCounts index(cohort, cells_by_type(cohort)[0], 3);
    const IndexTerms terms(cohort, index, *narrow_log_densities(cohort, 50));

    const GeneSums sums(terms, {.slope_penalty = 0.1, .last_gain = 1e-7, .model_share = 0.5});

    ASSERT_EQ(sums.usable_genes().size(), 50);
    for (std::size_t gene = 0; gene < 50; ++gene) {
        PlainGene plain(cohort, terms, gene);
        plain.fit(sums.psi[gene / tile_width][gene % tile_width]);
        // The last step also moved ψ, by up to a tenth of what it does to the weights.
        plain.expect_sums(sums.sums, gene, 0.02);
    }
}

TEST_P(FirstStage, FitsConvergeHoweverOddAGenesCountsAre) {
    Cohort cohort = cohort_of(4);
    const auto densities = narrow_log_densities(cohort, 50);
    std::vector<std::uint32_t> cells = cells_by_type(cohort)[0];
    std::ranges::sort(cells, std::greater{},
                      [&](std::uint32_t cell) { return densities->values[cell * 4UL + 1]; });
    // Counts of every size in the densest few cells alone, on top of others, and in one patient alone.
    std::size_t gene = 0;
    for (const std::uint32_t count : {1U, 30U, 5000U, 100'000'000U}) {
        for (const std::size_t n_cells : {1U, 3U, 40U}) {
            for (std::size_t i = 0; i < cells.size(); ++i) {
                cohort.counts.set(gene, cells[i], i < n_cells ? count : 0);
                if (i < n_cells) cohort.counts.set(gene + 1, cells[i], count);
                cohort.counts.set(gene + 2, cells[i],
                                  cohort.cells[cells[i]].sample == 2 && i < 9 * n_cells ? count : 0);
            }
            gene += 3;
        }
    }
    const IndexCounts index(cohort, cells, 3);
    const IndexTerms terms(cohort, index, *densities);

    const GeneSums sums(terms, ebslopes_constants.fit);

    for (gene = 0; gene < 50; ++gene)
        EXPECT_EQ(sums.is_usable(gene), index.totals[gene] > 0) << "gene " << gene;
}

}  // namespace
}  // namespace spide
