#include "spide/simulate/image.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "simulate/image_field.hpp"
#include "simulate/image_spectra.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

constexpr double mean_sd = 55;
constexpr double sd_of_sds = 7;
constexpr double residual_variance = 70;

/// n / parts, rounded, and at least 1.
std::size_t share_of(std::size_t n, std::size_t parts) {
    return std::max<std::size_t>(1, (n + parts / 2) / parts);
}

std::vector<Pixel> raster(const ImageParameters& parameters) {
    std::vector<Pixel> pixels;
    for (std::int32_t x = 1; x <= static_cast<std::int32_t>(parameters.width); ++x) {
        for (std::int32_t y = 1; y <= static_cast<std::int32_t>(parameters.height); ++y)
            pixels.push_back({x, y});
    }
    return pixels;
}

/// Draws one feature's means in every sample, and returns whether they are all positive.
bool draw_means(std::size_t feature, const ImageTruth& truth, Stream& stream,
                std::span<ImageTargets> targets) {
    std::array<double, n_image_samples> residuals{};
    for (double& residual : residuals) residual = std::sqrt(residual_variance) * stream.normal();
    const double centre = mean(residuals);

    bool positive = true;
    for (std::size_t m = 0; m < n_image_samples; ++m) {
        const double level = base_intensity + residuals[m] - centre;
        const double outside = level - truth.roi_effect[feature];
        const double inside =
            level + truth.roi_effect[feature] + (is_treated(m) ? truth.condition_effect[feature] : 0);
        targets[m].background_mean[feature] = outside;
        targets[m].roi_mean[feature] = inside;
        positive = positive && outside > 0 && inside > 0;
    }
    return positive;
}

}  // namespace

std::size_t n_raised_features(const ImageParameters& parameters) {
    return share_of(parameters.n_features, 60);
}

ImageTruth image_truth(const ImageParameters& parameters) {
    ImageTruth truth;
    const auto width = static_cast<std::int64_t>(parameters.width);
    const auto height = static_cast<std::int64_t>(parameters.height);
    const std::int64_t side = std::min(width, height);
    for (const auto [x, y] : raster(parameters)) {
        // In tenths of a pixel the radii are whole numbers, so pixels on the edges are judged exactly.
        const std::int64_t dx = 10 * x - 5 * width;
        const std::int64_t dy = 10 * y - 5 * height;
        const std::int64_t square = dx * dx + dy * dy;
        truth.in_roi.push_back(square > 4 * side * side && square <= 16 * side * side);
    }

    const std::size_t n_features = parameters.n_features;
    truth.roi_effect.resize(n_features);
    const std::size_t n_raised = n_raised_features(parameters);
    for (std::size_t j = 0; j < 2 * n_raised; ++j) {
        truth.roi_effect[j] = j < n_raised ? parameters.roi_effect : -parameters.roi_effect;
    }
    truth.condition_effect.resize(n_features);
    const std::size_t n_up = share_of(n_features, 12);
    for (std::size_t j = 0; j < 2 * n_up; ++j) {
        truth.condition_effect[n_features - 1 - j] = j < n_up ? parameters.effect : -parameters.effect;
    }
    return truth;
}

ImageSimulator::ImageSimulator(const ImageParameters& parameters, Seed seed)
    : parameters_(parameters), seed_(seed), truth_(image_truth(parameters)) {
    std::vector<double> sds(parameters.n_features);
    Stream sd_stream(seed, Purpose::image_sds);
    for (double& sd : sds) sd = mean_sd + sd_of_sds * sd_stream.normal();

    const std::vector<double> zeros(sds.size());
    targets_.assign(n_image_samples, {sds, zeros, zeros});
    for (std::size_t j = 0; j < sds.size(); ++j) {
        // Rescaling needs positive means. At the published effects one feature in 10⁵ or so is drawn again.
        Stream stream(seed, Purpose::image_residuals, j);
        while (!draw_means(j, truth_, stream, targets_)) continue;
    }
}

Image ImageSimulator::draw(std::size_t sample) const {
    const ImageTargets& goal = targets(sample);
    std::vector<std::string> names;
    for (std::size_t j = 1; j <= goal.sd.size(); ++j) names.push_back('f' + std::to_string(j));
    Image image(raster(parameters_), std::move(names));

    std::vector<double> scale(image.n_pixels(), pictured_scale);
    std::vector<double> coarse(scale.size());
    std::vector<double> fine(scale.size());
    parallel_for(parameters_.width, [&](std::size_t x) {
        Stream stream(seed_, Purpose::image_field, sample, x);
        for (std::size_t i = x * parameters_.height; i < (x + 1) * parameters_.height; ++i) {
            if (parameters_.field_scale == FieldScale::written) scale[i] = goal.sd[i % goal.sd.size()];
            coarse[i] = stream.normal();
            fine[i] = stream.normal();
        }
    });
    fill_spectra(shared_field(parameters_.height, scale, coarse, fine), truth_.in_roi, goal,
                 {parameters_.feature_noise, seed_, sample}, image);
    return image;
}

}  // namespace spide
