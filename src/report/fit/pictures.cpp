// The data behind the pictures of a triplet: on the tissue, against the density, and patient by patient.

#include "report/fit/pictures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "spide/data/sparse_counts.hpp"
#include "spide/niche/density.hpp"
#include "spide/niche/sections.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/summary.hpp"

namespace spide::report {
namespace {

constexpr std::size_t max_shown_sections = 300;
constexpr std::size_t max_shown_cells = 150'000;
/// More would take seconds to draw.
constexpr std::size_t max_cells_of_a_section = 3000;
constexpr std::size_t n_density_bins = 6;

/// At most `n` of the items, at even steps.
template <class Item>
std::vector<Item> evenly_thinned(std::vector<Item> items, std::size_t n) {
    if (items.size() <= n) return items;
    std::vector<Item> kept;
    for (std::size_t i = 0; i < n; ++i) kept.push_back(std::move(items[i * items.size() / n]));
    return kept;
}

/// A gene's rows that have a count, each with that count.
using GeneEntries = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

/// One type's cells, section by section, with their counts.
struct IndexCells {
    IndexCells(const Cohort& cohort, std::span<const TissueSection> sections, std::uint32_t type) {
        for (const TissueSection& section : sections) {
            std::ranges::copy_if(section.cells, std::back_inserter(cells),
                                 [&](std::uint32_t cell) { return cohort.cells[cell].type == type; });
            if (cells.size() > starts.back()) starts.push_back(cells.size());
        }
        counts = sparse_counts(cohort, cells);
        for (std::size_t row = 0; row < cells.size(); ++row) {
            totals.push_back(std::accumulate(counts.counts.data() + counts.starts[row],
                                             counts.counts.data() + counts.starts[row + 1], 0.0));
        }
    }

    /// The places of some of these cells.
    [[nodiscard]] std::vector<std::uint32_t> rows_of(std::span<const std::uint32_t> some) const {
        std::vector<std::uint32_t> rows(std::ranges::max(cells) + 1);
        for (std::uint32_t row = 0; row < cells.size(); ++row) rows[cells[row]] = row;
        std::vector<std::uint32_t> found(some.size());
        std::ranges::transform(some, found.begin(), [&](std::uint32_t cell) { return rows[cell]; });
        return found;
    }

    /// For each gene that is wanted, its entries in ascending order of rows.
    [[nodiscard]] std::vector<GeneEntries> by_gene(const std::vector<bool>& is_wanted) const {
        std::vector<GeneEntries> genes(is_wanted.size());
        for (std::uint32_t row = 0; row < cells.size(); ++row) {
            for (std::size_t i = counts.starts[row]; i < counts.starts[row + 1]; ++i) {
                if (is_wanted[counts.genes[i]]) genes[counts.genes[i]].emplace_back(row, counts.counts[i]);
            }
        }
        return genes;
    }

    std::vector<std::uint32_t> cells;
    std::vector<std::size_t> starts{0};
    SparseCounts counts;
    std::vector<double> totals;
};

/// Those cells in bins of equal size, by a log density less its mean in their section.
struct DensityBins {
    DensityBins(const IndexCells& index, const LogDensities& densities, std::size_t n_types,
                std::uint32_t niche) {
        std::vector<double> values;
        for (const std::uint32_t cell : index.cells)
            values.push_back(densities.values[cell * n_types + niche]);
        for (std::size_t h = 0; h + 1 < index.starts.size(); ++h) {
            const auto own =
                std::span{values}.subspan(index.starts[h], index.starts[h + 1] - index.starts[h]);
            const double centre = mean(own);
            for (double& value : own) value -= centre;
        }
        // Ties go by the order of the cells.
        std::vector<std::pair<double, std::uint32_t>> ranked;
        for (std::uint32_t row = 0; row < values.size(); ++row) ranked.emplace_back(values[row], row);
        bins.resize(values.size());
        std::array<double, n_density_bins> sizes{};
        for (std::size_t bin = 0, rank = 0; bin < n_density_bins; ++bin) {
            const std::size_t end = ((bin + 1) * values.size() + n_density_bins - 1) / n_density_bins;
            std::nth_element(ranked.data() + rank, ranked.data() + end, ranked.data() + ranked.size());
            for (; rank < end; ++rank) bins[ranked[rank].second] = static_cast<std::uint8_t>(bin);
        }
        totals.resize(index.starts.size() - 1);
        for (std::size_t h = 0; h < totals.size(); ++h) {
            for (std::size_t i = index.starts[h]; i < index.starts[h + 1]; ++i) {
                centres.at(bins[i]) += values[i];
                ++sizes.at(bins[i]);
                totals[h].at(bins[i]) += index.totals[i];
            }
        }
        std::ranges::transform(centres, sizes, centres.begin(), std::divides{});
    }

    std::vector<std::uint8_t> bins;
    std::array<double, n_density_bins> centres{};
    std::vector<std::array<double, n_density_bins>> totals;  ///< Of all genes, in each section.
};

struct BinCounts {
    double observed = 0;
    double expected = 0;  ///< If the gene had the same share of the counts throughout each section.
};

/// For each sample.
std::vector<std::array<BinCounts, n_density_bins>> count_in_bins(const Cohort& cohort,
                                                                 const GeneEntries& gene,
                                                                 const IndexCells& index,
                                                                 const DensityBins& density) {
    std::vector<std::array<BinCounts, n_density_bins>> samples(cohort.samples.size());
    auto entry = gene.begin();
    for (std::size_t h = 0; const auto& totals : density.totals) {
        auto& bins = samples[cohort.cells[index.cells[index.starts[h++]]].sample];
        double own = 0;
        for (; entry != gene.end() && entry->first < index.starts[h]; ++entry) {
            bins[density.bins[entry->first]].observed += entry->second;
            own += entry->second;
        }
        const double share = own > 0 ? own / std::accumulate(totals.begin(), totals.end(), 0.0) : 0;
        for (std::size_t bin = 0; bin < n_density_bins; ++bin) bins[bin].expected += share * totals[bin];
    }
    return samples;
}

/// Each point is a ratio of sums over patients, with the standard error that their scatter gives it.
TripletPicture::Curve curve_of(std::span<const std::array<BinCounts, n_density_bins>> samples,
                               const ConditionGroup& group, const DensityBins& density) {
    TripletPicture::Curve curve;
    for (std::size_t bin = 0; bin < n_density_bins; ++bin) {
        BinCounts total;
        double n = 0;
        for (const std::uint32_t i : group.samples) {
            total.observed += samples[i][bin].observed;
            total.expected += samples[i][bin].expected;
            n += samples[i][bin].expected > 0 ? 1 : 0;
        }
        if (n < 2) continue;
        const double ratio = total.observed / total.expected;
        double squares = 0;
        for (const std::uint32_t i : group.samples)
            squares += std::pow(samples[i][bin].observed - ratio * samples[i][bin].expected, 2);
        curve.density.push_back(density.centres[bin]);
        curve.expression.push_back(ratio);
        curve.se.push_back(std::sqrt(squares * n / (n - 1)) / total.expected);
    }
    return curve;
}

/// The rows must ascend.
std::string count_letters(const GeneEntries& gene, std::span<const std::uint32_t> rows) {
    std::string letters;
    auto entry = gene.begin();
    for (const std::uint32_t row : rows) {
        while (entry != gene.end() && entry->first < row) ++entry;
        const std::uint32_t count = entry != gene.end() && entry->first == row ? entry->second : 0;
        letters += static_cast<char>(
            count == 0 ? 'a' : 'a' + std::min(std::lround(3 * std::log2(1.0 + count)), 25L));
    }
    return letters;
}

void add_slopes(const Analysis& analysis, std::size_t triplet, std::span<const ConditionGroup> groups,
                TripletPicture& picture) {
    const auto found = std::ranges::find(analysis.leading, triplet);
    if (found == analysis.leading.end() || analysis.slopes.empty()) return;
    const auto own = analysis.slopes_of(static_cast<std::size_t>(found - analysis.leading.begin()));
    for (const ConditionGroup& group : groups) {
        std::vector<double>& slopes = picture.slopes.emplace_back();
        std::vector<double>& errors = picture.errors.emplace_back();
        for (const std::uint32_t i : group.samples) {
            slopes.push_back(own[i].slope);
            errors.push_back(own[i].se);
        }
    }
}

}  // namespace

ShownTissue::ShownTissue(const CohortInput& input)
    : tissue{input.cohort.types},
      groups(condition_groups(input.cohort)),
      cells_of_types(input.cohort.types.size()) {
    const Cohort& cohort = input.cohort;
    std::vector<std::size_t> group_of(cohort.samples.size());
    for (const ConditionGroup& group : groups) {
        for (const std::uint32_t sample : group.samples) group_of[sample] = tissue.groups.size();
        tissue.groups.push_back(group.name.empty() ? "all" : group.name);
    }
    const auto sections = evenly_thinned(tissue_sections(cohort.cells), max_shown_sections);
    for (const TissueSection& section : sections) {
        const Cell& first = cohort.cells[section.cells[0]];
        const std::vector<std::string>& names = input.sections[first.sample];
        const std::string& sample = cohort.samples[first.sample].name;
        Tissue::Section shown{names.size() > 1 ? fmt::format("{}, {}", sample, names[first.section]) : sample,
                              group_of[first.sample], section.cells.size(),
                              std::max({section.width(), section.height(), 1e-300}) / Tissue::n_steps};
        const std::size_t most = std::min(max_cells_of_a_section, max_shown_cells / sections.size());
        for (const std::uint32_t i : evenly_thinned(section.cells, most)) {
            const Cell& cell = cohort.cells[i];
            shown.x.push_back(static_cast<std::uint16_t>(std::lround((cell.x - section.left) / shown.step)));
            shown.y.push_back(
                static_cast<std::uint16_t>(std::lround((cell.y - section.bottom) / shown.step)));
            shown.types.push_back(cell.type);
            cells_of_types[cell.type].push_back(i);
        }
        tissue.sections.push_back(std::move(shown));
    }
}

std::size_t picture_bytes(const ShownTissue& shown, std::uint32_t index) {
    constexpr std::size_t of_a_number = 10;
    std::size_t n_numbers = 0;
    for (const ConditionGroup& group : shown.groups)
        n_numbers += 2 * group.samples.size() + 4 * n_density_bins;
    return shown.cells_of_types[index].size() + of_a_number * n_numbers;
}

std::vector<TripletPicture> triplet_pictures(const Cohort& cohort, const Analysis& analysis,
                                             const ShownTissue& shown,
                                             std::span<const WantedPicture> wanted) {
    std::map<double, std::map<std::uint32_t, std::map<std::uint32_t, std::vector<std::size_t>>>>
        by_sigma_and_pair;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        const TypePair pair = analysis.pair_of(wanted[i].triplet);
        by_sigma_and_pair[wanted[i].sigma][pair.index][pair.niche].push_back(i);
    }
    const std::vector<TissueSection> sections = tissue_sections(cohort.cells);
    std::vector<TripletPicture> pictures(wanted.size());
    for (const auto& [sigma, of_indexes] : by_sigma_and_pair) {
        const auto densities = narrow_log_densities(cohort, sigma);
        for (const auto& [type, of_niches] : of_indexes) {
            const IndexCells index(cohort, sections, type);
            const std::vector<std::uint32_t> shown_rows = index.rows_of(shown.cells_of_types[type]);
            std::vector<bool> is_wanted(cohort.genes.size());
            for (const auto& [niche, places] : of_niches) {
                for (const std::size_t i : places) is_wanted[analysis.gene_of(wanted[i].triplet)] = true;
            }
            const std::vector<GeneEntries> genes = index.by_gene(is_wanted);
            const std::vector<std::pair<std::uint32_t, std::vector<std::size_t>>> niches(of_niches.begin(),
                                                                                         of_niches.end());
            parallel_for(niches.size(), [&](std::size_t k) {
                const DensityBins bins(index, *densities, cohort.types.size(), niches[k].first);
                for (const std::size_t i : niches[k].second) {
                    const std::size_t triplet = wanted[i].triplet;
                    const std::size_t gene = analysis.gene_of(triplet);
                    const TypePair pair = analysis.pair_of(triplet);
                    TripletPicture& picture = pictures[i];
                    picture = {cohort.genes[gene], pair.index, pair.niche,
                               count_letters(genes[gene], shown_rows)};
                    const auto samples = count_in_bins(cohort, genes[gene], index, bins);
                    for (const ConditionGroup& group : shown.groups)
                        picture.curves.push_back(curve_of(samples, group, bins));
                    add_slopes(analysis, triplet, shown.groups, picture);
                }
            });
        }
    }
    return pictures;
}

}  // namespace spide::report
