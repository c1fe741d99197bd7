#include "model/ebslopes/index_parts.hpp"

#include <algorithm>

#include "model/ebslopes/constants.hpp"
#include "model/patients/leading_slopes.hpp"
#include "spide/error.hpp"
#include "spide/niche/density.hpp"

namespace spide {
namespace {

/// Why the index type cannot be tested on this niche, or ok. The question can be asked of its patients.
TripletStatus status_of(const IndexTerms& terms, std::uint32_t niche, const Question& question) {
    std::array<std::size_t, 4> n_free{};
    std::vector<Patient> varying;
    for (std::size_t i = 0; const Patient& patient : terms.counts->patients) {
        n_free[static_cast<std::size_t>(question.sides[patient.sample])] += patient.n_free();
        if (terms.patients[i++].varies[niche]) varying.push_back(patient);
    }
    const auto [low, high, both, neither] = n_free;
    const bool has_two_cells_for_each_slope = std::min(low, high) + both >= 2 * terms.n_slopes;
    return has_two_cells_for_each_slope && question.can_be_asked_of(varying) ? TripletStatus::ok
                                                                             : TripletStatus::not_estimable;
}

/// Returns the pairs that can be tested, and gives the others their reasons. Without terms there are none.
std::vector<std::size_t> testable_pairs(const IndexTerms* terms, const Question& question,
                                        ResultTable& table) {
    const bool has_patients = terms != nullptr && question.can_be_asked_of(terms->counts->patients);
    std::vector<std::size_t> pairs;
    for (std::size_t pair = 0; pair < table.fit.pairs.size(); ++pair) {
        const TripletStatus status = has_patients ? status_of(*terms, table.fit.pairs[pair].niche, question)
                                                  : TripletStatus::too_few_samples;
        if (status == TripletStatus::ok) {
            pairs.push_back(pair);
        } else {
            table.leave_untested(pair, status);
        }
    }
    return pairs;
}

const FitOptions& checked(const Cohort& cohort, const FitOptions& options) {
    if (options.tests.gene_sets && cohort.gene_sets.empty())
        throw InputError(
            "test has gene_sets, but the cohort has none. Give --gene-sets, or simulate modules.");
    return options;
}

}  // namespace

IndexFitter::IndexFitter(const Cohort& cohort, const FitOptions& options)
    : cohort_(&cohort),
      options_(&checked(cohort, options)),
      questions_(questions_of(cohort, options)),
      types_(select_types(cohort, options)),
      means_(type_means(cohort)),
      densities_(options.sigma.size()) {
    for (const QuestionFamily& family : questions_.families) {
        std::vector<LabellingList>& lists = labellings_.emplace_back();
        for (const Question& question : family) {
            LabellingList list = question.labellings(lists.size());
            list.insert(list.begin(), question.tested);
            lists.push_back(std::move(list));
        }
    }
}

std::vector<std::uint32_t> IndexFitter::index_types() const {
    std::vector<std::uint32_t> types;
    for (const PairRun run : runs_of(types_.pairs)) types.push_back(types_.pairs[run.begin].index);
    return types;
}

IndexPart IndexFitter::blank_part(std::optional<std::uint32_t> type) const {
    std::vector<TypePair> pairs = types_.pairs;
    if (type) std::erase_if(pairs, [&](TypePair pair) { return pair.index != type; });
    IndexPart part;
    for (const QuestionFamily& family : questions_.families) {
        const bool has_slopes = options_->patient_slopes.n_leading > 0 && part.empty();
        FamilyResults& results = part.emplace_back();
        for (const Question& question : family) {
            std::vector<ResultTable>& tables = results.tables.emplace_back();
            for (const double sigma : options_->sigma) {
                Fit& fit = tables.emplace_back(*cohort_, pairs, question.comparison, sigma).fit;
                if (has_slopes) fit.patient_slopes = no_slopes_yet(*cohort_, fit.q.size());
                if (options_->tests.gene_sets) fit.gene_sets.resize(cohort_->gene_sets.size() * pairs.size());
            }
        }
    }
    return part;
}

IndexPart IndexFitter::fit_part(std::uint32_t type) {
    IndexPart part = blank_part(type);
    const IndexCounts counts(*cohort_, std::move(cells_by_type(*cohort_)[type]),
                             ebslopes_constants.min_cells);
    const Spillover spillover(means_, type);
    for (std::size_t bandwidth = 0; bandwidth < densities_.size(); ++bandwidth) {
        if (!densities_[bandwidth])
            densities_[bandwidth] = narrow_log_densities(*cohort_, options_->sigma[bandwidth]);
        std::optional<IndexTerms> terms;
        if (!counts.patients.empty()) terms.emplace(*cohort_, counts, *densities_[bandwidth]);
        std::optional<GeneSums> genes;
        for (std::size_t family = 0; family < part.size(); ++family) {
            for (std::size_t number = 0; const Question& question : questions_.families[family]) {
                GatedIndex place{number, bandwidth};
                place.pairs = testable_pairs(terms ? &*terms : nullptr, question,
                                             part[family].tables[number++][bandwidth]);
                if (!terms || place.pairs.empty()) continue;
                if (!genes) genes.emplace(*terms, ebslopes_constants.fit);
                answer(*genes, spillover, family, std::move(place), part[family]);
            }
        }
    }
    return part;
}

void IndexFitter::settle(IndexPart& part) const {
    for (std::size_t family = 0; family < part.size(); ++family) {
        for (GatedIndex& index : part[family].indexes) index.settle(labellings_[family]);
    }
}

/// Runs the second stage for the real labelling, and leaves what the gate needs for the others.
void IndexFitter::answer(const GeneSums& genes, const Spillover& spillover, std::size_t family,
                         GatedIndex place, FamilyResults& results) const {
    const Question& question = questions_.families[family][place.question];
    ResultTable& table = results.tables[place.question][place.bandwidth];
    table.leave_unusable(genes, place.pairs);
    if (const std::size_t n_usable = genes.usable_genes().size(); n_usable < ebslopes_constants.min_genes) {
        results.lacks_genes = results.lacks_genes || n_usable > 0;
        return;
    }

    const PatientDesign design = question.design_of(genes.terms->counts->patients);
    SlopeModel model(genes, design);
    std::vector<std::uint32_t> niches;
    for (const std::size_t pair : place.pairs) niches.push_back(table.fit.pairs[pair].niche);
    const std::size_t n_tables = results.tables.size() * densities_.size();
    const auto scores_of_model = [&] {
        PatientScores scores = patient_scores(model, spillover);
        Programmes programmes = find_programmes(model, scores);
        return IndexScores{std::move(scores), std::move(programmes), niches, types_.pairs.size() * n_tables};
    };
    place.blind = scores_of_model();
    // Every index type gets an equal share of the memory.
    if (place.bytes() * n_tables * questions_.families.size() * types_.index.size() > options_->gate_bytes)
        place.settle(labellings_[family]);

    model.allow_for(design.contrast(question.tested));
    // The tables are yet to be merged, and the leading rows may all come from this one.
    const std::size_t n_leading = std::min(options_->patient_slopes.n_leading, table.fit.q.size()) * n_tables;
    table.add_index(*cohort_, model, scores_of_model(), place.pairs, spillover, n_leading);
    results.indexes.push_back(std::move(place));
}

}  // namespace spide
