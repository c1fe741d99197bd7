// Times read_cohort on one simulated cohort of 1,000 genes in each format, on all cores.
//   benchmark_readers [CELLS]      100,000 by default; the files go to the temporary folder

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <cmath>

#include "spide/io/cohort_folder.hpp"
#include "spide/io/cohort_input.hpp"
#include "spide/io/h5ad.hpp"
#include "spide/simulate/cohort.hpp"
#include "spide/study/cohort_settings.hpp"
#include "support/hdf5_tree.hpp"
#include "support/scratch_folder.hpp"

namespace {

using namespace spide;
using namespace spide::test;

Cohort simulated(std::size_t n_cells) {
    const std::size_t n_per = (n_cells + 27) / 28;
    const std::vector<std::string> assignments{"S=28",
                                               "n_types=10",
                                               "n_genes=1000",
                                               "n_markers=30",
                                               "n_housekeeping=150",
                                               "n_planted=20",
                                               fmt::format("n_per={}", n_per),
                                               fmt::format("field_size={:.0f}", 28.5 * std::sqrt(n_per))};
    return simulate_cohort(parse_cohort_parameters(assignments), {1}).cohort;
}

/// In chunks of the sizes that h5py chooses.
Hdf5Tree gzipped(Hdf5Tree tree) {
    for (auto& [path, entry] : tree) {
        if (!entry.values || entry.values->numbers.empty()) continue;
        entry.packing = Packing::gzip;
        entry.chunk =
            entry.values->shape ? std::vector<std::size_t>{1563, 32} : std::vector<std::size_t>{18'000};
    }
    return tree;
}

Hdf5Tree h5ad_in(const Cohort& cohort, MatrixLayout layout) {
    Hdf5Tree tree = h5ad_tree(cohort);
    put_matrix(tree, "X", cohort.counts, layout, Stored::f32);
    return tree;
}

}  // namespace

int main(int argc, char** argv) {
    benchmark::Initialize(&argc, argv);
    const Cohort cohort = simulated(argc > 1 ? std::stoul(argv[1]) : 100'000);
    const ScratchFolder folder;
    write_cohort_folder(folder / "folder", cohort);

    using Path = std::filesystem::path;
    const auto add = [&](const char* name, auto write, const std::vector<Path>& cells = {}) {
        const auto time = [write, cells, path = folder / name](benchmark::State& state) {
            if (!exists(path)) write(path);
            while (state.KeepRunning()) benchmark::DoNotOptimize(read_cohort(path, {.cells = cells}));
        };
        benchmark::RegisterBenchmark(name, time)
            ->Unit(benchmark::kMillisecond)
            ->MeasureProcessCPUTime()
            ->UseRealTime();
    };
    add("folder", [](const Path&) {});
    add("csr.h5ad", [&](const Path& path) { write_h5ad(path, cohort); });
    add("csr_gzip.h5ad", [&](const Path& path) { write_tree(path, gzipped(h5ad_tree(cohort))); });
    add("csc_gzip.h5ad",
        [&](const Path& path) { write_tree(path, gzipped(h5ad_in(cohort, MatrixLayout::csc))); });
    add("dense.h5ad", [&](const Path& path) { write_tree(path, h5ad_in(cohort, MatrixLayout::dense)); });
    add("dense_gzip.h5ad",
        [&](const Path& path) { write_tree(path, gzipped(h5ad_in(cohort, MatrixLayout::dense))); });
    add("tenx.h5", [&](const Path& path) { write_tree(path, gzipped(tenx_tree(cohort))); },
        {folder / "folder/cells.csv"});
    benchmark::RunSpecifiedBenchmarks();
}
