// Times the simulator, and each estimator's fit and test, on one thread and on cohorts of many shapes.
// Names are SHAPE/STEP, for --benchmark_filter. SPIDE_SIMD picks the target. tools/benchmark_peers sets the
// default shape's times beside those of the R tools. serial_percent is the share of the time outside
// parallel_for, and loops the number of its calls.

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <malloc.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <string>

#include "numerics/parallel_time.hpp"
#include "numerics/stopwatch.hpp"
#include "spide/model/methods.hpp"
#include "spide/model/testing.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/numerics/simd.hpp"
#include "spide/simulate/cohort.hpp"

namespace {

using namespace spide;

constexpr Seed seed{1};

/// The study's categories of genes in their proportions, and its density of cells.
CohortParameters scaled(std::size_t n_genes, std::size_t n_samples, std::size_t n_per,
                        std::size_t n_types = 3) {
    return {.n_samples = n_samples,
            .n_per = n_per,
            .field_size = 500 * std::sqrt(std::max(static_cast<double>(n_per) / 300, 1.0)),
            .n_types = n_types,
            .n_genes = n_genes,
            .n_markers = n_genes / 20,
            .n_housekeeping = n_genes * 3 / 20,
            .n_planted = n_genes * 3 / 100};
}

CohortParameters bright(CohortParameters parameters) {
    parameters.housekeeping_min = 500;
    parameters.housekeeping_max = 5000;
    return parameters;
}

/// With every term of docs/tissue.md.
CohortParameters with_dependence(CohortParameters p) {
    p.layout = Layout::patches;
    p.clumping = 2.5;
    p.effects = {.effect = 0.85, .effect_spread = 0.4, .effect_down = 0.5, .n_other = 10};
    p.level_sd = 1.1;
    p.type_sd = p.population_sd = p.module_sd = p.factor_sd = 0.3;
    p.psi_spread = 0.7;
    p.gene_slope_sd = 0.1;
    p.common_slope_sd = p.subtype_sd = 1;
    p.outlier_slope = 1.5;
    p.spillover = p.spillover_response = 0.1;
    p.spillover_spread = p.spillover_slide_spread = 0.2;
    p.n_stages = 3;
    p.score_spread = 0.5;
    p.paired = true;
    p.n_slides = 4;
    p.n_covariates = 2;
    p.covariate_shift = p.covariate_slope = 0.5;
    return p;
}

/// The peak since the last call.
double take_peak_megabytes() {
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    double kibibytes = 0;
    status >> kibibytes;
    malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << 5;
    return kibibytes * 1024 / 1e6;
}

template <class Work>
void measure(benchmark::State& state, const CohortParameters& shape, const Work& work) {
    take_peak_megabytes();
    const ParallelTime before = parallel_time();
    const Stopwatch stopwatch;
    while (state.KeepRunning()) benchmark::DoNotOptimize(work());
    const ParallelTime after = parallel_time();
    state.counters["serial_percent"] = 100 * (1 - (after.seconds - before.seconds) / stopwatch.seconds());
    state.counters["loops"] = {static_cast<double>(after.n_loops - before.n_loops),
                               benchmark::Counter::kAvgIterations};
    state.counters["entry"] = {static_cast<double>(shape.n_genes * shape.n_samples * shape.n_per),
                               benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
    state.counters["peak_MB"] = take_peak_megabytes();
}

void add_shape(const std::string& name, const CohortParameters& shape) {
    const auto add = [&](std::string_view step, auto time) {
        benchmark::RegisterBenchmark(fmt::format("{}/{}", name, step).c_str(), time)
            ->Unit(benchmark::kMillisecond);
    };
    add("simulate", [=](benchmark::State& state) {
        measure(state, shape, [&] { return simulate_cohort(shape, seed); });
    });
    for (const Method& method : methods()) {
        add(method.name, [=](benchmark::State& state) {
            const Cohort cohort = simulate_cohort(shape, seed).cohort;
            measure(state, shape, [&] { return test_triplets(method.fit(cohort, {}, seed), {}); });
        });
    }
}

}  // namespace

int main(int argc, char** argv) {
    benchmark::Initialize(&argc, argv);
    set_thread_count(1);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread exists yet.
    if (const char* target = std::getenv("SPIDE_SIMD")) use_simd_target(target);
    benchmark::AddCustomContext("simd", simd_target());
    add_shape("default", {});
    add_shape("tissue", with_dependence({}));
    add_shape("4x25-cells", scaled(10'000, 4, 25));
    add_shape("100x3000-cells", scaled(300, 100, 3000));
    add_shape("300-genes", scaled(300, 24, 300));
    add_shape("2000-genes", scaled(2000, 24, 300));
    add_shape("20000-genes", scaled(20'000, 24, 300));
    add_shape("2000-genes-10x-cells", scaled(2000, 24, 3000));
    add_shape("2000-genes-12-types", scaled(2000, 24, 1200, 12));
    add_shape("2000-genes-bright", bright(scaled(2000, 24, 300)));
    benchmark::RunSpecifiedBenchmarks();
}
