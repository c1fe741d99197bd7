#include "model/ebslopes/ebslopes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/ebslopes/constants.hpp"
#include "model/ebslopes/gate.hpp"
#include "model/ebslopes/result_table.hpp"
#include "model/ebslopes/size_factors.hpp"
#include "model/inputs/cell_selection.hpp"
#include "model/inputs/type_selection.hpp"
#include "model/patients/patient_labels.hpp"
#include "spide/error.hpp"
#include "spide/model/labellings.hpp"
#include "spide/niche/log_densities.hpp"

namespace spide {
namespace {

constexpr IndexOptions index_options{.slope_penalty = ebslopes_constants.slope_penalty,
                                     .precision = Precision::single,
                                     .last_gain = ebslopes_constants.last_gain,
                                     .sections = Sections::apart};

/// The cells that share their section with another of their type. One alone says nothing about a slope.
std::vector<std::uint32_t> accompanied_cells(const Cohort& cohort, const NicheDensities& covariates) {
    const Populations populations(cohort, covariates, Sections::apart);
    std::vector<std::uint32_t> cells;
    for (const Population& population : populations.all()) {
        if (population.size() > 1)
            std::ranges::copy(populations.cells().subspan(population.begin, population.size()),
                              std::back_inserter(cells));
    }
    return cells;
}

/// Whether the patients include two of each condition, can be compared within strata, and leave two for the
/// residuals.
bool are_replicates(const Cohort& cohort, std::span<const Patient> patients) {
    const auto labels = labels_of(cohort, patients);
    const auto n_responders = std::ranges::count_if(labels, &PatientLabel::responder);
    return n_responders >= 2 && std::ssize(labels) - n_responders >= 2 && contrast_precision(labels) > 0 &&
           labels.size() >= count_strata(labels) + 3;
}

/// Why the index type cannot be tested on this niche, or ok.
TripletStatus status_of(const IndexModel& index, std::uint32_t niche) {
    const Cohort& cohort = index.model().cohort();
    const Populations& populations = index.model().populations();
    if (!are_replicates(cohort, index.patients())) return TripletStatus::too_few_samples;
    std::array<std::size_t, 2> n_free{};
    std::vector<Patient> varying;
    for (const Patient& patient : index.patients()) {
        n_free[cohort.samples[patient.sample].responder ? 1 : 0] += patient.n_free();
        const auto [least, most] =
            std::ranges::minmax(std::span{populations.centred(niche) + patient.begin, patient.size()});
        if (most - least > 1e-3F) varying.push_back(patient);
    }
    const bool has_two_cells_for_each_slope = std::ranges::min(n_free) >= 2 * populations.n_covariates();
    return has_two_cells_for_each_slope && are_replicates(cohort, varying) ? TripletStatus::ok
                                                                           : TripletStatus::not_estimable;
}

/// The index types that have tests.
struct TestedIndexes {
    std::vector<IndexScores>
        indexes;  ///< Blind to the conditions, so that the gate treats all labellings alike.
    std::vector<std::size_t> pairs;  ///< Those of each one's niches in turn.
};

/// Runs the first stage for each index type, and the second for the real labelling.
TestedIndexes fit_indexes(const Cohort& cohort, double sigma, const TypeSelection& types,
                          const TypeMeans& means, const Eigen::VectorXd& labelling, ResultTable& table,
                          const FitOptions& options) {
    const NicheDensities covariates = log_densities(cohort, sigma);
    const auto cells = accompanied_cells(cohort, covariates);
    TestedIndexes tested;
    std::vector<PatientSlopes> workspace;
    for (const std::uint32_t type : types.index) {
        report_progress(cohort, options, type);
        IndexModel index(cohort, covariates, index_cells(cohort, cells, type, ebslopes_constants.min_cells),
                         index_options);
        std::vector<std::size_t> pairs;
        std::vector<std::uint32_t> niches;
        for (std::size_t pair = 0; pair < types.pairs.size(); ++pair) {
            if (types.pairs[pair].index != type) continue;
            if (const TripletStatus status = status_of(index, types.pairs[pair].niche);
                status != TripletStatus::ok) {
                table.leave_untested(pair, status);
            } else {
                pairs.push_back(pair);
                niches.push_back(types.pairs[pair].niche);
            }
        }
        if (pairs.empty() || cohort.counts.n_genes() == 0) continue;

        index.set_log_size_factors(log_size_factors(index.model()));
        const PatientDesign design(cohort.samples, index.patients());
        SlopeModel model(index, design, workspace);
        const auto scores_of_model = [&] {
            PatientScores scores = patient_scores(model, means);
            Programmes programmes = find_programmes(model, scores);
            return IndexScores{std::move(scores), std::move(programmes), niches, types.pairs.size()};
        };
        if (model.usable_genes().size() >= ebslopes_constants.min_genes) {
            tested.indexes.push_back(scores_of_model());
            tested.pairs.insert(tested.pairs.end(), pairs.begin(), pairs.end());
            model.allow_for(labelling);
            table.add_index(model, scores_of_model(), pairs, labelling);
        }
        table.leave_unusable(model, pairs);
    }
    return tested;
}

}  // namespace

Fit fit_ebslopes(const Cohort& cohort, const FitOptions& options, Seed /*seed*/) {
    if (options.sigma.size() != 1)
        throw InputError("ebslopes takes one sigma. Fit each bandwidth on its own.");
    check_strata(cohort);
    const TypeSelection types = select_types(cohort, options);
    std::vector<SampleLabel> labels;
    Eigen::VectorXd real(cohort.samples.size());
    for (Eigen::Index i = 0; const Sample& sample : cohort.samples)
        labels.push_back({real[i++] = sample.responder ? 1 : 0, sample.stratum});

    const TypeMeans means(cohort);
    ResultTable table(cohort, means, types.pairs, options.patient_slopes);
    const TestedIndexes tested = fit_indexes(cohort, options.sigma[0], types, means, real, table, options);

    // The calls should not depend on a seed. Stream 0 is the check's, whose labellings must be others.
    const auto labellings =
        other_labellings(labels, ebslopes_constants.n_labellings, {Seed{}, Purpose::label_permutation, 1})
            .donors;
    if (labellings.size() + 1 < ebslopes_constants.least_labellings && !tested.indexes.empty()) {
        Fit fit = std::move(table).called_on_p();
        fit.warnings.push_back(
            fmt::format("The conditions can be dealt out to these samples in only {} ways, too few for a "
                        "permutation test. "
                        "So q is Benjamini and Hochberg's adjustment of p, and only very large effects can "
                        "be called. Four "
                        "samples of each condition, or six pairs, are enough for the test.",
                        labellings.size() + 1));
        return fit;
    }

    std::vector<double> gate_p(types.pairs.size(), 1);
    if (table.has_candidates()) {
        std::vector<Eigen::VectorXd> others;
        for (const Donors& donors : labellings) others.emplace_back(real(donors));
        for (std::size_t i = 0;
             const double p : gate_pairs(tested.indexes, real, others, options.on_progress))
            gate_p[tested.pairs[i++]] = p;
    }
    return std::move(table).called_through_gate(gate_p);
}

}  // namespace spide
