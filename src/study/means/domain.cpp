#include "study/means/domain.hpp"

#include <algorithm>
#include <cmath>

#include "study/means/analysis.hpp"
#include "study/parameters/fields.hpp"

namespace spide::study {
namespace {

/// Raise it when the same means give another record.
constexpr int means_tests_version = 1;
/// In the order of MeansTest.
constexpr std::array<std::string_view, 3> means_methods{"lmm", "t-test", "no-subject"};
/// A call is an unadjusted p-value below this, as in the published study.
constexpr double call_level = 0.05;
constexpr double least_features = 20;

const Fields<RoiMeansParameters>& means_fields() {
    using P = RoiMeansParameters;
    static const Fields<P> fields{
        {"n_features", &P::n_features, {least_features, 1e6}, "Features; the second half have the effect"},
        {"n_subjects", &P::n_subjects, {2, 250}, "Subjects in each condition, each with two tissues"},
        {"effect", &P::effect, {0, 1e3}, "What the treatment and the second tissue each add to a mean"},
        {"var_subject", &P::var_subject, {0, 1e3}, "Variance between subjects"},
        {"var_residual", &P::var_residual, {1e-3, 1e3}, "Variance between the samples of a subject"},
        {"centring", &P::centring, {"published", "none"}, "Whether the random terms are made to sum to 0"},
    };
    return fields;
}

const Fields<MeansArm>& means_arm_fields() {
    static const Fields<MeansArm> fields{
        {"unit", &MeansArm::unit, {"means", "pixels"}, "What counts as a replicate"},
        {"distribution", &MeansArm::distribution, {"satterthwaite", "normal"}, "Of the mixed model's t"},
    };
    return fields;
}

Demand means_demand(const Task& task) {
    const RoiMeansParameters parameters = means_fields().build(task.data);
    const auto n_samples = static_cast<double>(parameters.n_samples());
    const auto n_features = static_cast<double>(parameters.n_features);
    const bool of_pixels = means_arm_fields().build(task.options).unit == Replicates::pixels;
    return {n_features * (8e-6 + n_samples * (1e-7 + 2e-9 * n_samples)) + (of_pixels ? 2e-3 * n_samples : 0),
            n_features * (24 * n_samples + 500)};
}

Settings shrink_means(const Settings& data, double share) {
    const auto n_features = static_cast<double>(means_fields().build(data).n_features);
    return overlaid(data, {{"n_features", std::max(least_features, std::floor(n_features * share))}});
}

Record run_means_job(const Task& task, const JobContext& job) {
    const RoiMeansParameters parameters = means_fields().build(task.data);
    const MeansArm arm = means_arm_fields().build(task.options);
    const auto test =
        static_cast<MeansTest>(std::ranges::find(means_methods, task.method->name) - means_methods.begin());
    const linear::FeatureTable means = simulate_roi_means(parameters, job.seed);
    const auto p = test_hypotheses(
        test, arm, means,
        arm.unit == Replicates::pixels ? simulate_pixel_sds(means, job.seed) : linear::FeatureTable{});
    const std::vector<VarianceStratum> strata = choose_strata(means);

    Record record;
    for (std::size_t h = 0; h < hypotheses.size(); ++h) {
        for (std::size_t s = 0; s < variance_strata.size(); ++s) {
            using enum MeansCount;
            std::vector<float>& counts = record.arrays[count_array(hypotheses[h], variance_strata[s])];
            counts.resize(static_cast<std::size_t>(not_tested) + 1);
            const auto count = [&](MeansCount what) { ++counts[static_cast<std::size_t>(what)]; };
            for (std::size_t j = 0; j < strata.size(); ++j) {
                if (variance_strata[s] != "all" && strata[j] != static_cast<VarianceStratum>(s)) continue;
                count(parameters.is_changed(j) ? changed : unchanged);
                if (p[h][j] < call_level) count(parameters.is_changed(j) ? true_calls : false_calls);
                if (std::isnan(p[h][j])) count(not_tested);
            }
        }
    }
    return record;
}

}  // namespace

std::string count_array(std::string_view hypothesis, std::string_view stratum) {
    return fmt::format("{} {}", hypothesis, stratum);
}

const Domain& means_domain() {
    static const Domain domain{
        .name = "ROI mean",
        .simulator_version = roi_means_simulator_version,
        .data = means_fields().parameters(),
        .options = means_arm_fields().parameters(),
        .test_options = {},
        .methods = {{means_methods[0], means_tests_version},
                    {means_methods[1], means_tests_version, {"distribution"}},
                    {means_methods[2], means_tests_version, {"distribution"}}},
        .check = [](const Task& task) { check_roi_means(means_fields().build(task.data)); },
        .demand = means_demand,
        .shrink = shrink_means,
        .run = run_means_job};
    return domain;
}

}  // namespace spide::study
