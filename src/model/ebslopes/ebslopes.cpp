#include "model/ebslopes/ebslopes.hpp"

#include <algorithm>
#include <optional>

#include "model/ebslopes/constants.hpp"
#include "model/ebslopes/family.hpp"
#include "model/ebslopes/size_factors.hpp"
#include "model/inputs/cell_selection.hpp"
#include "model/inputs/type_selection.hpp"
#include "spide/error.hpp"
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

/// Why the index type cannot be tested on this niche, or ok.
TripletStatus status_of(const IndexModel& index, std::uint32_t niche, const Question& question) {
    const Populations& populations = index.model().populations();
    if (!question.can_be_asked_of(index.patients())) return TripletStatus::too_few_samples;
    std::array<std::size_t, 4> n_free{};
    std::vector<Patient> varying;
    for (const Patient& patient : index.patients()) {
        n_free[static_cast<std::size_t>(question.sides[patient.sample])] += patient.n_free();
        const auto [least, most] =
            std::ranges::minmax(std::span{populations.centred(niche) + patient.begin, patient.size()});
        if (most - least > 1e-3F) varying.push_back(patient);
    }
    const auto [low, high, both, neither] = n_free;
    const bool has_two_cells_for_each_slope = std::min(low, high) + both >= 2 * populations.n_covariates();
    return has_two_cells_for_each_slope && question.can_be_asked_of(varying) ? TripletStatus::ok
                                                                             : TripletStatus::not_estimable;
}

/// One index type at one bandwidth. Its genes are fitted once, when the first question needs them.
class IndexFit {
public:
    IndexFit(const Cohort& cohort, const NicheDensities& densities, std::span<const std::uint32_t> cells,
             std::uint32_t type, std::size_t bandwidth, const TypeMeans& means,
             std::vector<PatientSlopes>& workspace)
        : index_(cohort, densities, index_cells(cohort, cells, type, ebslopes_constants.min_cells),
                 index_options),
          type_(type),
          bandwidth_(bandwidth),
          means_(&means),
          workspace_(&workspace) {}

    /// Runs the second stage for the real labelling, and leaves what the gate needs for the others.
    void answer(FamilyResults& family, std::size_t number) {
        const Question& question = family.questions[number];
        ResultTable& table = family.tables[number][bandwidth_];
        std::vector<std::size_t> pairs;
        std::vector<std::uint32_t> niches;
        for (std::size_t pair = 0; pair < table.fit.pairs.size(); ++pair) {
            const auto [type, niche] = table.fit.pairs[pair];
            if (type != type_) continue;
            if (const TripletStatus status = status_of(index_, niche, question);
                status != TripletStatus::ok) {
                table.leave_untested(pair, status);
            } else {
                pairs.push_back(pair);
                niches.push_back(niche);
            }
        }
        if (pairs.empty() || table.fit.n_genes == 0) return;

        const PatientDesign design = question.design_of(index_.patients());
        SlopeModel& model = fitted();
        model.start(design);
        const std::size_t n_table_pairs =
            table.fit.pairs.size() * family.tables.size() * family.tables[0].size();
        const auto scores_of_model = [&] {
            PatientScores scores = patient_scores(model, *means_);
            Programmes programmes = find_programmes(model, scores);
            return IndexScores{std::move(scores), std::move(programmes), niches, n_table_pairs};
        };
        if (model.usable_genes().size() >= ebslopes_constants.min_genes) {
            family.indexes.push_back({scores_of_model(), number});
            family.places.push_back({bandwidth_, pairs});
            model.allow_for(question.tested);
            table.add_index(model, scores_of_model(), pairs, question.tested, *means_);
        } else if (!model.usable_genes().empty()) {
            family.lacks_genes = true;
        }
        table.leave_unusable(model, pairs);
    }

private:
    SlopeModel& fitted() {
        if (model_) return *model_;
        index_.set_log_size_factors(log_size_factors(index_.model()));
        return model_.emplace(index_, *workspace_);
    }

    IndexModel index_;
    std::uint32_t type_;
    std::size_t bandwidth_;
    const TypeMeans* means_;
    std::vector<PatientSlopes>* workspace_;
    std::optional<SlopeModel> model_;
};

FamilyResults blank_results(const Cohort& cohort, const FitOptions& options, const TypeSelection& types,
                            QuestionFamily questions, bool has_patient_slopes) {
    FamilyResults family{std::move(questions)};
    for (const Question& question : family.questions) {
        std::vector<ResultTable>& tables = family.tables.emplace_back();
        for (const double sigma : options.sigma) {
            Fit& fit = tables.emplace_back(cohort, types.pairs, question.comparison, sigma).fit;
            if (has_patient_slopes) fit.patient_slopes.resize(fit.q.size() * cohort.samples.size());
            if (options.tests.gene_sets) fit.gene_sets.resize(cohort.gene_sets.size() * types.pairs.size());
        }
    }
    return family;
}

/// Has the progress of one bandwidth told as a part of that of all.
FitOptions at_bandwidth(FitOptions options, std::size_t bandwidth) {
    if (!options.on_progress) return options;
    options.on_progress = [whole = options.on_progress, n_done = static_cast<double>(bandwidth),
                           n = static_cast<double>(options.sigma.size())](
                              std::string_view step, double share) { whole(step, (n_done + share) / n); };
    return options;
}

}  // namespace

Fit fit_ebslopes(const Cohort& cohort, const FitOptions& options, Seed /*seed*/) {
    if (options.tests.gene_sets && cohort.gene_sets.empty())
        throw InputError(
            "test has gene_sets, but the cohort has none. Give --gene-sets, or simulate modules.");
    auto [questions, warnings] = questions_of(cohort, options);
    const TypeSelection types = select_types(cohort, options);
    std::vector<FamilyResults> families;
    for (QuestionFamily& family : questions) {
        const bool has_patient_slopes = options.patient_slopes && families.empty();
        families.push_back(blank_results(cohort, options, types, std::move(family), has_patient_slopes));
    }

    const TypeMeans means(cohort);
    std::vector<PatientSlopes> workspace;
    for (std::size_t bandwidth = 0; bandwidth < options.sigma.size(); ++bandwidth) {
        const NicheDensities densities = log_densities(cohort, options.sigma[bandwidth]);
        const auto cells = accompanied_cells(cohort, densities);
        for (const std::uint32_t type : types.index) {
            report_progress(cohort, at_bandwidth(options, bandwidth), type);
            IndexFit index(cohort, densities, cells, type, bandwidth, means, workspace);
            for (FamilyResults& family : families) {
                for (std::size_t question = 0; question < family.questions.size(); ++question)
                    index.answer(family, question);
            }
        }
    }

    Fit fit = call_family(std::move(families[0]), options.on_progress);
    if (families.size() > 1) {
        const Fit& pooled =
            fit.further.emplace_back(call_family(std::move(families[1]), options.on_progress));
        warnings.insert(warnings.end(), pooled.warnings.begin(), pooled.warnings.end());
    }
    fit.warnings.insert(fit.warnings.end(), warnings.begin(), warnings.end());
    return fit;
}

}  // namespace spide
