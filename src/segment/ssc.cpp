#include "spide/segment/ssc.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "spide/stats/summary.hpp"

namespace spide {
namespace {

constexpr int max_passes = 10;
/// Above this Q, exp(-Q / 2) is 0 in double precision.
constexpr double underflow_score = 1490.266;
/// In sparse or noiseless images a feature's SD within classes and the median SD can both be 0. The
/// feature's scale is then this share of its overall SD, so that it still separates the classes.
constexpr double least_relative_scale = 1e-6;
/// Keeps the reciprocal of a scale within single precision. Features that vary less count as constant.
constexpr double least_scale = 1e-37;

std::vector<double> pooled_sd(const Classes& classes) {
    std::vector<double> squares(classes.total_squares().begin(), classes.total_squares().end());
    for (std::size_t c = 0; c < classes.n_classes(); ++c) {
        const auto size = static_cast<double>(classes.size(c));
        for (std::size_t j = 0; j < squares.size(); ++j) {
            squares[j] -= size * classes.deviation(c, j) * classes.deviation(c, j);
        }
    }
    const double df = std::max(1.0, static_cast<double>(classes.labels().size() - classes.n_classes()));
    for (double& value : squares) value = std::sqrt(std::max(value, 0.0) / df);
    return squares;
}

/// Each feature's 1 / (s_j + s_0), with s_0 the median of the pooled SDs s_j; 0 for a constant feature.
std::vector<double> inverse_scales(const Classes& classes, std::span<const double> sd) {
    const double typical_sd = median(sd);
    const auto n_pixels = static_cast<double>(classes.labels().size());
    std::vector<double> inverses(sd.size());
    for (std::size_t j = 0; j < sd.size(); ++j) {
        const double overall_sd = std::sqrt(classes.total_squares()[j] / n_pixels);
        const double scale = std::max(sd[j] + typical_sd, least_relative_scale * overall_sd);
        if (overall_sd > 0 && scale > least_scale) inverses[j] = 1 / scale;
    }
    return inverses;
}

void shrink(const Classes& classes, std::span<const double> inverse_scales, SscFit& fit) {
    const std::size_t n_features = inverse_scales.size();
    const auto n_pixels = static_cast<double>(classes.labels().size());
    fit.statistics.assign(classes.n_classes(), std::vector<double>(n_features));
    fit.centroids.assign(classes.n_classes(), {classes.mean().begin(), classes.mean().end()});
    if (classes.n_classes() == 1) return;
    for (std::size_t c = 0; c < classes.n_classes(); ++c) {
        const double size_factor = std::sqrt(1 / static_cast<double>(classes.size(c)) - 1 / n_pixels);
        for (std::size_t j = 0; j < n_features; ++j) {
            const double t = classes.deviation(c, j) * inverse_scales[j] / size_factor;
            if (std::abs(t) <= fit.s) continue;
            fit.statistics[c][j] = t - std::copysign(fit.s, t);
            fit.centroids[c][j] += fit.statistics[c][j] * size_factor / inverse_scales[j];
        }
    }
}

std::vector<std::vector<double>> class_scores(const Image& image, const Neighbourhoods& neighbourhoods,
                                              const ClassProfiles& centroids,
                                              std::span<const double> inverse_scales) {
    const std::size_t n_tiles = image.n_tiles();
    std::vector<Lanes<float>> scale(n_tiles);
    std::vector<Lanes<float>> scaled(n_tiles * centroids.size());
    std::vector<const float*> centres;
    for (std::size_t c = 0; c < centroids.size(); ++c) centres.push_back(scaled[c * n_tiles].data());
    for (std::size_t j = 0; j < inverse_scales.size(); ++j) {
        const auto inverse = static_cast<float>(inverse_scales[j]);
        scale[j / tile_width][j % tile_width] = inverse;
        for (std::size_t c = 0; c < centroids.size(); ++c) {
            scaled[c * n_tiles + j / tile_width][j % tile_width] =
                static_cast<float>(centroids[c][j] * inverse);
        }
    }

    auto scores = spatial_distances(image, neighbourhoods, centres, scale.front().data());
    const double prior_term = 2 * std::log(static_cast<double>(centroids.size()));
    for (auto& of_class : scores) {
        for (double& score : of_class) score = score * score + prior_term;
    }
    return scores;
}

void assign_labels(Underflow underflow, SscFit& fit) {
    fit.labels.assign(fit.scores.front().size(), 0);
    fit.n_underflows = 0;
    for (std::size_t i = 0; i < fit.labels.size(); ++i) {
        auto& label = fit.labels[i];
        for (Label c = 1; c < fit.scores.size(); ++c) {
            if (fit.scores[c][i] < fit.scores[label][i]) label = c;
        }
        if (fit.scores[label][i] <= underflow_score) continue;
        ++fit.n_underflows;
        if (underflow == Underflow::upstream) label = 0;
    }
}

std::size_t count_changes(const Labels& before, const Labels& after) {
    std::size_t n = 0;
    for (std::size_t i = 0; i < before.size(); ++i) n += before[i] != after[i] ? 1 : 0;
    return n;
}

}  // namespace

std::vector<SscFit> shrunken_centroids(const Image& image, const Neighbourhoods& neighbourhoods,
                                       const Labels& start, const SegmentOptions& options) {
    Classes classes(image, start);
    std::vector<SscFit> fits;
    for (const double s : std::set(options.s.begin(), options.s.end())) {
        SscFit& fit = fits.emplace_back();
        fit.s = s;
        for (; !fit.converged && fit.n_passes < max_passes; ++fit.n_passes) {
            fit.pooled_sd = pooled_sd(classes);
            const auto inverses = inverse_scales(classes, fit.pooled_sd);
            shrink(classes, inverses, fit);
            fit.scores = class_scores(image, neighbourhoods, fit.centroids, inverses);
            assign_labels(options.underflow, fit);
            fit.converged = 100 * count_changes(classes.labels(), fit.labels) <= image.n_pixels();
            classes.relabel(fit.labels);
        }
    }
    return fits;
}

}  // namespace spide
