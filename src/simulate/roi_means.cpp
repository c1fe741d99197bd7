#include "spide/simulate/roi_means.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "numerics/blocks.hpp"
#include "simulate/image_field.hpp"
#include "spide/error.hpp"
#include "spide/stats/distributions.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

void draw_normals(std::span<double> values, double variance, Centring centring, Stream& stream) {
    for (double& value : values) value = std::sqrt(variance) * stream.normal();
    const double centre = centring == Centring::published ? mean(values) : 0;
    for (double& value : values) value -= centre;
}

void draw_feature(const RoiMeansParameters& parameters, double effect, Stream& stream,
                  std::span<double> means) {
    const std::size_t n = parameters.n_subjects;
    std::vector<double> of_subjects(2 * n);
    for (const std::size_t first : {std::size_t{0}, n})
        draw_normals(std::span(of_subjects).subspan(first, n), parameters.var_subject, parameters.centring,
                     stream);
    draw_normals(means, parameters.var_residual, parameters.centring, stream);
    for (std::size_t sample = 0; sample < means.size(); ++sample) {
        const std::size_t n_effects = sample / (2 * n) + sample / n % 2;
        means[sample] += RoiMeansParameters::base_mean + effect * static_cast<double>(n_effects) +
                         of_subjects[sample % (2 * n)];
    }
}

/// The greatest SD, for each unit of mean, at which no pixel of the sample's field is negative.
double greatest_spread(Seed seed, std::size_t sample) {
    constexpr std::size_t side = 100;
    static_assert(side * side == RoiMeansParameters::n_pixels);
    std::vector<double> coarse(side * side);
    std::vector<double> fine(side * side);
    Stream stream(seed, Purpose::image_field, sample);
    for (std::vector<double>* normals : {&coarse, &fine}) draw_normals(*normals, 1, Centring::none, stream);
    const std::vector<double> field =
        shared_field(side, std::vector(side * side, pictured_scale), coarse, fine);
    return standard_deviation(field) / (mean(field) - std::ranges::min(field));
}

}  // namespace

std::vector<linear::SampleLabels> roi_means_labels(const RoiMeansParameters& parameters) {
    const std::size_t n = parameters.n_subjects;
    std::vector<linear::SampleLabels> labels;
    for (std::size_t sample = 0; sample < parameters.n_samples(); ++sample) {
        labels.push_back({fmt::format("s{}", sample % (2 * n) + 1),
                          sample / n % 2 == 0 ? "control" : "treated",
                          sample < 2 * n ? "lateral" : "medial"});
    }
    return labels;
}

void check_roi_means(const RoiMeansParameters& parameters) {
    const double sd = std::sqrt(parameters.var_subject + parameters.var_residual);
    const double share_redrawn =
        static_cast<double>(parameters.n_samples()) * normal_cdf(-RoiMeansParameters::base_mean / sd);
    if (share_redrawn <= 0.1) return;
    throw InputError(
        fmt::format("with these variances over a tenth of the features would have a mean below 0, starting "
                    "from {}. Lower var_subject, var_residual and effect in proportion.",
                    RoiMeansParameters::base_mean));
}

linear::FeatureTable simulate_roi_means(const RoiMeansParameters& parameters, Seed seed) {
    linear::FeatureTable means(parameters.n_features, parameters.n_samples());
    for_blocks(parameters.n_features, genes_per_block, [&](std::size_t first, std::size_t end) {
        for (std::size_t j = first; j < end; ++j) {
            Stream stream(seed, Purpose::image_residuals, j);
            do {
                draw_feature(parameters, parameters.is_changed(j) ? parameters.effect : 0, stream,
                             means.of(j));
            } while (std::ranges::min(means.of(j)) <= 0);
        }
    });
    return means;
}

linear::FeatureTable simulate_pixel_sds(const linear::FeatureTable& means, Seed seed) {
    static constexpr double target_sd = 45;
    std::vector<double> spreads(means.n_samples());
    parallel_for(spreads.size(),
                 [&](std::size_t sample) { spreads[sample] = greatest_spread(seed, sample); });
    linear::FeatureTable sds = means;
    for (std::size_t j = 0; j < sds.n_features(); ++j) {
        std::ranges::transform(means.of(j), spreads, sds.of(j).begin(),
                               [](double mean, double spread) { return std::min(target_sd, mean * spread); });
    }
    return sds;
}

}  // namespace spide
