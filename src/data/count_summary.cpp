#include "spide/data/count_summary.hpp"

#include <algorithm>
#include <utility>

#include "spide/data/count_shelf.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

/// Few enough cells for sums of bytes to fit in two, and for their detections to fit in one.
constexpr std::size_t longest_run = 255;

/// Cells of one type in one sample.
using CellRun = std::vector<std::uint32_t>;

std::vector<CellRun> runs_of_cells(const Cohort& cohort) {
    std::vector<CellRun> runs;
    std::vector<CellRun> open(cohort.samples.size() * cohort.types.size());
    for (std::uint32_t i = 0; const Cell& cell : cohort.cells) {
        CellRun& run = open[cell.sample * cohort.types.size() + cell.type];
        run.push_back(i++);
        if (run.size() == longest_run) runs.push_back(std::exchange(run, {}));
    }
    std::ranges::copy_if(open, std::back_inserter(runs), [](const CellRun& run) { return !run.empty(); });
    std::ranges::sort(runs, {}, [](const CellRun& run) { return run.front(); });
    return runs;
}

/// Returns the total over the genes.
template <class Count>
std::uint64_t add_run(const Cohort& cohort, const std::vector<Lanes<Count>>& rows, std::size_t tile,
                      const CellRun& run, CountSummary& summary) {
    using Sum = std::conditional_t<sizeof(Count) == 1, std::uint16_t, std::uint64_t>;
    std::array<Sum, tile_width> sums{};
    std::array<std::uint8_t, tile_width> detections{};
    for (const std::uint32_t cell : run) {
        const Lanes<Count> own = rows[cell];
#pragma omp simd
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            sums[lane] = static_cast<Sum>(sums[lane] + own[lane]);
            detections[lane] = static_cast<std::uint8_t>(detections[lane] + (own[lane] != 0));
        }
    }
    const Cell& first = cohort.cells[run.front()];
    std::uint64_t* const totals = &summary.totals[first.type][tile * tile_width];
    std::uint32_t* const detected = &summary.detections[first.type][tile * tile_width];
    std::uint8_t* const is_seen = &summary.is_seen[first.sample][tile * tile_width];
    std::uint64_t depth = 0;
    for (std::size_t lane = 0, n = genes_in_tile(tile, cohort.counts.n_genes()); lane < n; ++lane) {
        totals[lane] += sums[lane];
        detected[lane] += detections[lane];
        is_seen[lane] |= detections[lane] != 0;
        depth += sums[lane];
    }
    return depth;
}

}  // namespace

CountSummary::CountSummary(const Cohort& cohort)
    : totals(cohort.types.size(), std::vector<std::uint64_t>(cohort.counts.n_genes())),
      detections(cohort.types.size(), std::vector<std::uint32_t>(cohort.counts.n_genes())),
      is_seen(cohort.samples.size(), std::vector<std::uint8_t>(cohort.counts.n_genes())),
      depths(cohort.samples.size(), std::vector<std::uint64_t>(cohort.types.size())) {}

void CountSummary::add(const Cohort& cohort, std::span<const std::uint32_t> cells,
                       const SparseCounts& counts) {
    for (std::size_t row = 0; row < cells.size(); ++row) {
        const Cell& cell = cohort.cells[cells[row]];
        std::uint64_t* const of_type = totals[cell.type].data();
        std::uint32_t* const detected = detections[cell.type].data();
        std::uint8_t* const seen = is_seen[cell.sample].data();
        const std::uint32_t* count = counts.counts.data() + counts.starts[row];
        std::uint64_t depth = 0;
        for (const std::uint32_t gene : std::span{counts.genes.data() + counts.starts[row],
                                                  counts.genes.data() + counts.starts[row + 1]}) {
            of_type[gene] += *count;
            depth += *count++;
            ++detected[gene];
            seen[gene] = 1;
        }
        depths[cell.sample][cell.type] += depth;
    }
}

CountSummary summarise_counts(const Cohort& cohort) {
    if (cohort.shelf) return cohort.shelf->summary;
    CountSummary summary(cohort);
    const std::vector<CellRun> runs = runs_of_cells(cohort);
    std::vector depths(thread_count(), std::vector<std::uint64_t>(runs.size()));
    parallel_for(cohort.counts.n_tiles(), [&](std::size_t tile, std::size_t thread) {
        const auto add_tile = [&](const auto& rows) {
            for (std::size_t i = 0; i < runs.size(); ++i)
                depths[thread][i] += add_run(cohort, rows, tile, runs[i], summary);
        };
        std::visit(add_tile, cohort.counts.tile(tile));
    });
    for (const std::vector<std::uint64_t>& of_thread : depths) {
        for (std::size_t i = 0; i < runs.size(); ++i) {
            const Cell& first = cohort.cells[runs[i].front()];
            summary.depths[first.sample][first.type] += of_thread[i];
        }
    }
    return summary;
}

}  // namespace spide
