#include "model/mixed/shared_step.hpp"

#include "model/mixed/gene_totals.hpp"
#include "model/reference_arm.hpp"
#include "spide/numerics/random.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

TEST(SharedStep, ShortenedEqualsOneMadeAtThoseLengths) {
    for (const auto* name : {"fixed", "slope"}) {
        const test::ReferenceFit reference(test::reference_arm(name));
        const CountModel& model = reference.model;
        const auto penalties = reference.penalties();
        const auto weights = sum_over_genes(model, reference.fits).mean_weights;
        std::vector<double> lengths(model.n_rows(), 1);
        SharedStep step(model, penalties);
        SharedStep restarted(model, penalties);
        step.start(reference.fits, weights, lengths);
        Stream stream{Seed{1}, Purpose::counts};

        // A few rows leave most populations empty, and halving all twice leaves no row to pass.
        for (const double share : {0.5, 0.5, 0.002, 0.0, 1.0, 1.0, 0.3}) {
            for (double& length : lengths) length /= stream.uniform() < share ? 2 : 1;
            auto shortened = reference.fits;
            auto direct = reference.fits;

            step.shorten(lengths);
            step.take(shortened);

            restarted.start(reference.fits, weights, lengths);
            restarted.take(direct);

            for (std::size_t gene = 0; gene < model.n_genes(); ++gene) {
                for (std::size_t j = 0; j < model.design().n_columns(); ++j) {
                    ASSERT_NEAR(shortened[gene / tile_width].coefficients[j][gene % tile_width],
                                direct[gene / tile_width].coefficients[j][gene % tile_width], 1e-5)
                        << name << " at " << share;
                }
            }
        }
    }
}

}  // namespace
}  // namespace spide
