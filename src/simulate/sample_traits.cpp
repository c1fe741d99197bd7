#include "simulate/sample_traits.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "simulate/effects.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

/// The samples in one turn of the conditions or stages.
std::size_t turn_length(const CohortParameters& p) {
    return std::max(p.n_stages, p.responder_every);
}

/// A turn starts with a responder and a reference, so that the smallest cohort has both.
std::size_t stage_of(const CohortParameters& p, std::size_t sample) {
    const std::size_t place = sample % turn_length(p);
    if (place < 2) return 1 - place;
    return place < p.n_stages ? place : 0;
}

/// Fills the slides in order with one condition's samples, each slide up to its share of them.
void place_on_slides(const CohortParameters& p, bool responder, std::span<SampleTraits> traits) {
    std::vector<double> filled(p.n_slides);
    double total = 0;
    for (std::size_t slide = 0; slide < p.n_slides; ++slide)
        filled[slide] = total += (slide % 2 == 0) == responder ? p.slide_share : 1 - p.slide_share;

    const auto n = static_cast<double>(std::ranges::count(traits, responder, &SampleTraits::responder));
    for (double place = 0.5; SampleTraits & sample : traits) {
        if (sample.responder() != responder) continue;
        const auto slide = std::ranges::lower_bound(filled, total * place++ / n);
        sample.slide = static_cast<std::size_t>(slide - filled.begin());
    }
}

double draw_spillover(const CohortParameters& p, Seed seed, std::size_t number, const SampleTraits& sample) {
    Stream own{seed, Purpose::spillover, number};
    Stream of_slide{seed, Purpose::spillover, sample.slide, 1};
    return (p.spillover + (sample.responder() ? p.spillover_response : 0)) *
           about_one(p.spillover_spread, own) * about_one(p.spillover_slide_spread, of_slide);
}

template <class Values, class Value>
SampleColumn column_of(std::string name, std::span<const SampleTraits> traits, const Value& value) {
    Values values(traits.size());
    std::ranges::transform(traits, values.begin(), value);
    return {std::move(name), std::move(values)};
}

}  // namespace

std::vector<SampleTraits> draw_traits(const CohortParameters& parameters, Seed seed) {
    const auto& p = parameters;
    const double shared = p.paired ? p.pair_correlation : 0;
    std::vector<SampleTraits> traits(p.n_samples);
    for (std::size_t number = 0; number < traits.size(); ++number) {
        SampleTraits& sample = traits[number];
        sample.stage = stage_of(p, number);
        sample.score = static_cast<double>(sample.stage) +
                       Stream(seed, Purpose::scores, number).uniform(-p.score_spread, p.score_spread);
        sample.pair = number / turn_length(p);
        sample.normals = {{{number, std::sqrt(1 - shared)}, {p.n_samples + sample.pair, std::sqrt(shared)}}};
        SampleNormals normals(seed, Purpose::covariates, 0, sample.normals);
        for (std::size_t i = 0; i < p.n_covariates; ++i)
            sample.covariates.push_back(normals.next() +
                                        (i == 0 && sample.responder() ? p.covariate_shift : 0));
    }
    for (const bool responder : {false, true}) place_on_slides(p, responder, traits);
    for (std::size_t number = 0; number < traits.size(); ++number)
        traits[number].spillover = draw_spillover(p, seed, number, traits[number]);
    return traits;
}

std::array<double, 2> mean_scores(std::span<const SampleTraits> traits) {
    std::array<std::vector<double>, 2> scores;
    for (const SampleTraits& sample : traits) scores[sample.responder() ? 1 : 0].push_back(sample.score);
    return {mean(scores[0]), mean(scores[1])};
}

void record_traits(const CohortParameters& parameters, std::span<const SampleTraits> traits, Cohort& cohort) {
    const auto& p = parameters;
    // Numbered as they come, since a slide may be empty.
    std::map<std::size_t, std::uint32_t> strata;
    for (std::size_t i = 0; i < traits.size() && p.stratify; ++i) {
        const auto next = static_cast<std::uint32_t>(strata.size());
        cohort.samples[i].stratum =
            strata.try_emplace(p.paired ? traits[i].pair : traits[i].slide, next).first->second;
    }

    auto& columns = cohort.sample_columns;
    const auto add_labels = [&](const char* name, std::size_t SampleTraits::*trait, std::size_t first) {
        columns.push_back(column_of<SampleColumn::Labels>(
            name, traits, [&](const SampleTraits& sample) { return std::to_string(first + sample.*trait); }));
    };
    if (p.paired) add_labels("pair", &SampleTraits::pair, 1);
    if (p.n_slides > 1) add_labels("slide", &SampleTraits::slide, 1);
    if (p.n_stages > 2) {
        add_labels("stage", &SampleTraits::stage, 0);
        for (std::size_t stage = 0; stage < p.n_stages; ++stage)
            columns.back().levels.push_back(std::to_string(stage));
    }
    if (p.score_spread > 0)
        columns.push_back(column_of<SampleColumn::Numbers>("score", traits, &SampleTraits::score));
    for (std::size_t i = 0; i < p.n_covariates; ++i) {
        columns.push_back(column_of<SampleColumn::Numbers>(
            "covariate" + std::to_string(i + 1), traits,
            [&](const SampleTraits& sample) { return sample.covariates[i]; }));
    }
}

}  // namespace spide
