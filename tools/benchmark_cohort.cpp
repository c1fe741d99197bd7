// Times the simulator, and each estimator's fit and test, at the study's default point on one thread.
// tools/benchmark_peers sets the times beside those of the R tools.

#include <benchmark/benchmark.h>

#include <string>

#include "spide/model/methods.hpp"
#include "spide/model/testing.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/numerics/simd.hpp"
#include "spide/simulate/cohort.hpp"

namespace {

using namespace spide;

constexpr Seed seed{1};

void time_simulation(benchmark::State& state) {
    while (state.KeepRunning()) benchmark::DoNotOptimize(simulate_cohort({}, seed));
}

void time_method(benchmark::State& state, const Method& method) {
    static const Cohort cohort = simulate_cohort({}, seed).cohort;
    while (state.KeepRunning()) benchmark::DoNotOptimize(test_triplets(method.fit(cohort, {}, seed), {}));
}

}  // namespace

int main(int argc, char** argv) {
    benchmark::Initialize(&argc, argv);
    set_thread_count(1);
    benchmark::AddCustomContext("simd", simd_target());
    benchmark::RegisterBenchmark("simulate", time_simulation)->Unit(benchmark::kMillisecond);
    for (const Method& method : methods()) {
        benchmark::RegisterBenchmark(std::string(method.name).c_str(), time_method, method)
            ->Unit(benchmark::kMillisecond);
    }
    benchmark::RunSpecifiedBenchmarks();
}
