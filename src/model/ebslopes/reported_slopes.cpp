#include "model/ebslopes/reported_slopes.hpp"

#include <algorithm>
#include <cmath>

#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

struct PatientInverse {
    explicit PatientInverse(const PatientSpread& patient)
        : inverse((patient.dual * patient.dual.transpose()).cast<float>()),
          // A slope that lies partly along a direction in which the densities do not vary would be arbitrary.
          is_determined(patient.root.cwiseProduct(patient.dual).rowwise().sum().array() > 0.99) {}

    Eigen::MatrixXf inverse;  ///< Of G.
    Eigen::ArrayX<bool> is_determined;
};

struct WantedRow {
    std::size_t lane;
    std::uint32_t niche;
    SampleSlope* samples;
};

}  // namespace

void report_slopes(const GeneSums& genes, const std::vector<bool>& is_wanted,
                   std::span<const std::size_t> pairs, std::size_t n_samples, Fit& fit) {
    const IndexTerms& terms = *genes.terms;
    const std::vector<Patient>& patients = terms.counts->patients;
    const std::vector<PatientInverse> inverses(terms.patients.begin(), terms.patients.end());
    auto& [places, values, shares] = fit.patient_slopes;
    std::uint32_t n_rows = 0;
    for (std::size_t row = 0; row < places.size(); ++row) {
        if (is_wanted[row]) places[row] = n_rows++;
    }
    values.resize(n_rows * n_samples);

    const std::size_t n_pairs = fit.pairs.size();
    parallel_for(genes.sums.n_tiles(), [&](std::size_t tile) {
        const std::size_t first = tile * tile_width * n_pairs;
        std::vector<WantedRow> rows;
        for (std::size_t row = 0; row < genes_in_tile(tile, fit.n_genes) * n_pairs; ++row) {
            if (!is_wanted[first + row]) continue;
            rows.push_back({row / n_pairs, fit.pairs[row % n_pairs].niche,
                            &fit.patient_slopes.values[fit.patient_slopes.places[first + row] * n_samples]});
        }
        std::vector<Floats> slopes(terms.n_slopes);
        for (std::size_t i = 0; i < patients.size() && !rows.empty(); ++i) {
            const PatientSum own = genes.sums.of(tile, i);
            multiply(shared(inverses[i].inverse), own.score.data(), slopes.data());
            for (const auto& [lane, k, samples] : rows) {
                const float information = own.information[lane];
                if (!inverses[i].is_determined[k] || !(information > 0)) continue;
                const float variance =
                    inverses[i].inverse(k, k) * (1 + own.squares[terms.n_slopes + k][lane]);
                samples[patients[i].sample] = {slopes[k][lane] / information,
                                               std::sqrt(variance / information)};
            }
        }
    });

    const auto of_type = std::span{shares}.subspan(fit.pairs[0].index * n_samples, n_samples);
    std::ranges::fill(of_type, 0);
    float n_niches = 0;
    for (const std::size_t pair : pairs) {
        bool has_any = false;
        for (std::size_t i = 0; i < patients.size(); ++i) {
            if (!inverses[i].is_determined[fit.pairs[pair].niche]) continue;
            ++of_type[patients[i].sample];
            has_any = true;
        }
        n_niches += has_any ? 1 : 0;
    }
    for (float& share : of_type) share = n_niches > 0 ? share / n_niches : 1;
}

}  // namespace spide
