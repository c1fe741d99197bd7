#include "io/cells/sample_facts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

/// The level of each of the cohort's samples.
std::vector<std::uint32_t> of_samples(JoinedColumn fact, const KeptSamples& samples,
                                      std::string_view remedy) {
    const auto by_level = per_sample(samples.column, fact, samples.cells, remedy);
    std::vector<std::uint32_t> codes(samples.levels.size());
    std::ranges::transform(samples.levels, codes.begin(), [&](std::uint32_t s) { return by_level[s]; });
    return codes;
}

void check_patients(JoinedColumn patient, const KeptSamples& samples, const Cohort& cohort,
                    bool strata_declined) {
    std::vector<std::uint32_t> patients;
    try {
        patients = of_samples(patient, samples, "");
    } catch (const InputError&) {
        return;  // What varies within a sample is not its patient.
    }
    std::map<std::uint32_t, std::vector<const Sample*>> groups;
    std::set<std::pair<std::uint32_t, bool>> arms;
    std::set<std::pair<std::uint32_t, std::uint32_t>> pairings;
    std::set<std::uint32_t> strata;
    std::size_t n_samples = 0;
    for (std::size_t s = 0; s < patients.size(); ++s) {
        if (patients[s] == LabelList::missing) continue;
        const Sample& sample = cohort.samples[s];
        groups[patients[s]].push_back(&sample);
        arms.emplace(patients[s], sample.responder);
        pairings.emplace(patients[s], sample.stratum);
        strata.insert(sample.stratum);
        ++n_samples;
    }
    if (groups.size() == n_samples) return;
    if (pairings.size() == groups.size() && strata.size() == groups.size() && strata.size() > 1) return;
    // To ignore pairs across the conditions only costs power.
    if (strata_declined && arms.size() == n_samples) return;
    // A column `case` may only say who is one.
    if (folded(patient.column->name) == "case" && groups.size() <= 2) return;

    const auto& [code, shared] =
        *std::ranges::find_if(groups, [](const auto& g) { return g.second.size() > 1; });
    const std::string name = excerpt(patient.column->name);
    const std::string remedy =
        arms.size() > groups.size()
            ? fmt::format("If they are paired, as before and after a treatment, give --strata-column {}",
                          name)
            : fmt::format("If they are its sections, give --sample-column {} --section-column {}", name,
                          excerpt(samples.column.column->name));
    fail_column(patient,
                fmt::format("gives samples {} and {} the same patient, {}, so {} patients would count "
                            "as {}. {}. If the column names no patients, rename it.",
                            excerpt(shared[0]->name), excerpt(shared[1]->name), excerpt(patient.level(code)),
                            groups.size(), n_samples, remedy));
}

}  // namespace

SampleColumn read_covariate(const ColumnChoice& choice, const std::string& name, const KeptSamples& samples) {
    const JoinedColumn field = choice.covariate(name);
    const CohortColumns& chosen = choice.chosen();
    for (const std::string& taken : {chosen.sample, chosen.condition, std::string(condition_column)}) {
        if (field.column->name == taken)
            fail_column(field, "names the samples or the conditions. Take it out of --covariates.");
    }
    const auto codes = of_samples(field, samples, "take it out of --covariates.");
    std::vector<std::string> lacking;
    for (std::size_t s = 0; s < codes.size(); ++s) {
        if (codes[s] == LabelList::missing) lacking.push_back(samples.column.level(samples.levels[s]));
    }
    if (!lacking.empty()) {
        fail_column(field,
                    fmt::format("is missing for {} of the {} samples: {}. Fill it in, leave those samples "
                                "out, or take it out of --covariates.",
                                lacking.size(), codes.size(), listed(lacking)));
    }
    levels_in_use(field, samples.cells);
    std::vector<double> numbers = level_numbers(field, codes);
    const auto is_text = [](double number) { return std::isnan(number); };
    if (std::ranges::all_of(numbers, is_text)) return {field.column->name, level_names(field, codes)};
    if (const auto text = std::ranges::find_if(numbers, is_text); text != numbers.end()) {
        const auto s = static_cast<std::size_t>(text - numbers.begin());
        fail_column(
            field,
            fmt::format("holds numbers, but {} for sample {}. Give every sample a number or, for "
                        "groups, a name that is none, such as \"group 1\".",
                        excerpt(field.level(codes[s])), excerpt(samples.column.level(samples.levels[s]))));
    }
    return {field.column->name, std::move(numbers)};
}

void refuse_shared_patients(const ColumnChoice& choice, const KeptSamples& samples, const Cohort& cohort,
                            bool strata_declined) {
    for (const std::string_view name : roles::sample.usual_names) {
        if (name.starts_with("sample")) continue;
        for (const char* ending : {"", "no", "nr", "number", "name", "code"}) {
            for (const JoinedColumn field : choice.find(std::string(name) + ending, roles::condition)) {
                if (!field.column->labels.codes.empty())
                    check_patients(field, samples, cohort, strata_declined);
            }
        }
    }
}

}  // namespace spide
