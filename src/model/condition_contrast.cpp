#include "model/condition_contrast.hpp"

#include <hwy/cache_control.h>

#include <algorithm>

#include "numerics/lane_sums.hpp"

namespace spide {
namespace {

/// Slopes that were kept from an earlier pass have long left the cache.
void prefetch(const PatientSlope& patient) {
    for (const LaneMatrix* matrix : {&patient.slope, &patient.model_variance, &patient.variance}) {
        const auto bytes = std::as_bytes(matrix->entries());
        for (std::size_t i = 0; i < bytes.size(); i += 64) hwy::Prefetch(&bytes[i]);
    }
}

}  // namespace

ConditionContrast::ConditionContrast(std::span<const PatientSlope> slopes,
                                     std::span<const PatientLabel> labels, const LaneMatrix& between)
    : slopes_(slopes), labels_(labels), between_(&between) {
    weigh_patients();
    solve();
}

void ConditionContrast::weigh_patients() {
    const std::size_t n = between_->n_rows();
    const Group empty{{n, n}, {n, 1}, {n, n}};
    batches_.assign(count_batches(labels_), {{empty, empty}});
    weighted_true_variance_ = {n, n};
    patients_.reserve(slopes_.size());
    for (std::size_t i = 0; i < slopes_.size(); ++i) {
        if (i + 2 < slopes_.size()) prefetch(slopes_[i + 2]);
        Weights& patient = patients_.emplace_back();
        patient.weight = (slopes_[i].model_variance + *between_).inverse();
        const LaneMatrix half = patient.weight * (slopes_[i].variance + *between_);
        patient.weighted_variance = half * patient.weight;
        weighted_true_variance_ += half;
        Group& group = batches_[labels_[i].batch].groups[labels_[i].responder ? 1 : 0];
        group.weight += patient.weight;
        group.weighted_slope += patient.weight * slopes_[i].slope;
        group.weighted_variance += patient.weighted_variance;
    }
}

void ConditionContrast::solve() {
    const std::size_t n = between_->n_rows();
    LaneMatrix information(n, n);
    LaneMatrix score(n, 1);
    LaneMatrix score_variance(n, n);
    for (auto& [groups, inverse_weight] : batches_) {
        inverse_weight = (groups[0].weight + groups[1].weight).inverse();
        groups[0].effect = inverse_weight * groups[1].weight * Doubles::all(-1);
        groups[1].effect = inverse_weight * groups[0].weight;
        for (const Group& group : groups) {
            const LaneMatrix transposed = group.effect.transposed();
            information += transposed * group.weight * group.effect;
            score += transposed * group.weighted_slope;
            score_variance += transposed * group.weighted_variance * group.effect;
        }
    }
    model_variance_ = information.inverse();
    difference_ = model_variance_ * score;
    variance_ = model_variance_ * score_variance * model_variance_;
    for (auto& [groups, inverse_weight] : batches_) {
        const LaneMatrix mean = inverse_weight * (groups[0].weighted_slope + groups[1].weighted_slope);
        for (Group& group : groups) {
            group.fitted = mean + group.effect * difference_;
            group.leverage = inverse_weight + group.effect * model_variance_ * group.effect.transposed();
        }
    }
}

ConditionContrast::Scale ConditionContrast::scale() const {
    Doubles observed{};
    Doubles n_idle{};
    Doubles fitted{};  // What the fit and the idle directions take from the expectation.
    for (std::size_t i = 0; i < patients_.size(); ++i) {
        const LaneMatrix residual = slopes_[i].slope - group_of(i).fitted;
        observed += inner(residual, patients_[i].weight * residual);
        n_idle += slopes_[i].n_idle;
        fitted += make_lanes<double>(
            [&](std::size_t lane) { return slopes_[i].n_idle[lane] * slopes_[i].idle_variance[lane]; });
    }
    Doubles total{};
    for (std::size_t k = 0; k < between_->n_rows(); ++k) total += weighted_true_variance_(k, k);
    for (const Batch& batch : batches_) {
        for (const Group& group : batch.groups) fitted += inner(group.leverage, group.weighted_variance);
    }
    const auto n_residuals =
        static_cast<double>((patients_.size() - batches_.size() - 1) * between_->n_rows());
    Scale scale;
    for (std::size_t lane = 0; lane < tile_width; ++lane) {
        scale.df[lane] = std::max(n_residuals - n_idle[lane], 1.0);
        const bool has_residuals = scale.df[lane] > 1 && !(total[lane] <= fitted[lane]);
        scale.ratio[lane] = has_residuals ? observed[lane] / (total[lane] - fitted[lane]) : 1;
    }
    return scale;
}

std::array<LaneMatrix, 2> ConditionContrast::fitted_variances(const Batch& batch) const {
    const auto& [groups, inverse_weight] = batch;
    const LaneMatrix of_mean =
        inverse_weight * (groups[0].weighted_variance + groups[1].weighted_variance) * inverse_weight;
    const LaneMatrix with_difference =
        inverse_weight *
        (groups[0].weighted_variance * groups[0].effect + groups[1].weighted_variance * groups[1].effect) *
        model_variance_;
    const auto variance_of = [&](const Group& group) {
        const LaneMatrix transposed = group.effect.transposed();
        const LaneMatrix cross = with_difference * transposed;
        return of_mean + (cross + cross.transposed()) + group.effect * variance_ * transposed;
    };
    return {variance_of(groups[0]), variance_of(groups[1])};
}

ConditionContrast::Residuals ConditionContrast::residuals() const {
    std::vector<std::array<LaneMatrix, 2>> half_variances;
    for (const Batch& batch : batches_) {
        for (LaneMatrix& variance : half_variances.emplace_back(fitted_variances(batch)))
            variance = variance * Doubles::all(0.5);
    }
    const std::size_t n = between_->n_rows();
    Residuals result{{n, n}, {n, n}};
    LaneMatrix expected(n, n);
    const bool has_scatter = inner(*between_, *between_) != Doubles{};
    for (std::size_t i = 0; i < patients_.size(); ++i) {
        const auto& [weight, weighted_variance] = patients_[i];
        const LaneMatrix weighted = weight * (slopes_[i].slope - group_of(i).fitted);
        result.excess += weighted * weighted.transposed();

        // Var Wr = Var W·slope + W (Var fitted) W − both of their covariances.
        LaneMatrix correction = half_variances[labels_[i].batch][labels_[i].responder ? 1 : 0] * weight;
        correction -= group_of(i).leverage * weighted_variance;
        correction = weight * correction;
        LaneMatrix variance = correction.transposed();
        variance += correction;
        variance += weighted_variance;
        expected += variance;
        result.sensitivity += variance * weight;
        if (has_scatter) result.scatter_sensitivity += inner(*between_ * variance, weight * *between_);
    }
    result.excess -= expected;
    result.expected_scatter = inner(*between_, expected);
    return result;
}

}  // namespace spide
