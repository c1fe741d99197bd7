#include "study/sources/cohort_bytes.hpp"

#include <xxhash.h>

#include "work/bytes.hpp"

namespace spide::study {
namespace {

using Counts = std::vector<Lanes<std::uint32_t>>;

/// Most counts are 0, so each cell has a mask of its genes that are not, and then those counts: a byte each,
/// or this byte and four more.
constexpr std::uint8_t long_count = 255;

template <class Count>
void write_tile(ByteWriter& write, const std::vector<Lanes<Count>>& tile) {
    std::vector<std::uint16_t> masks(tile.size());
    std::vector<std::uint8_t> small;
    std::vector<std::uint32_t> large;
    for (std::size_t cell = 0; cell < tile.size(); ++cell) {
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            const std::uint32_t count = tile[cell][lane];
            if (count == 0) continue;
            masks[cell] |= static_cast<std::uint16_t>(1U << lane);
            small.push_back(static_cast<std::uint8_t>(std::min<std::uint32_t>(count, long_count)));
            if (count >= long_count) large.push_back(count);
        }
    }
    write(masks, small, large);
}

Counts read_tile(ByteReader& read) {
    const auto masks = read.next<std::vector<std::uint16_t>>();
    const auto small = read.next<std::vector<std::uint8_t>>();
    const auto large = read.next<std::vector<std::uint32_t>>();
    Counts tile(masks.size());
    for (std::size_t cell = 0, n_small = 0, n_large = 0; cell < masks.size(); ++cell) {
        for (unsigned mask = masks[cell]; mask != 0; mask &= mask - 1) {
            const std::uint8_t count = small.at(n_small++);
            tile[cell][static_cast<std::size_t>(std::countr_zero(mask))] =
                count == long_count ? large.at(n_large++) : count;
        }
    }
    return tile;
}

void code_labels(auto& code, auto& cohort) {
    for (auto& cell : cohort.cells) code(cell.x, cell.y, cell.sample, cell.type, cell.section);
    for (auto& sample : cohort.samples) code(sample.name, sample.responder, sample.stratum);
    code(cohort.genes, cohort.types);
}

}  // namespace

std::string cohort_to_bytes(const Cohort& cohort) {
    ByteWriter write;
    write(std::uint64_t{cohort.cells.size()}, std::uint64_t{cohort.samples.size()});
    code_labels(write, cohort);
    for (std::size_t tile = 0; tile < cohort.counts.n_tiles(); ++tile)
        std::visit([&](const auto& counts) { write_tile(write, counts); }, cohort.counts.tile(tile));
    return write.take();
}

Cohort cohort_from_bytes(std::string_view bytes) {
    ByteReader read(bytes);
    Cohort cohort;
    cohort.cells.resize(read.next<std::uint64_t>());
    cohort.samples.resize(read.next<std::uint64_t>());
    code_labels(read, cohort);
    cohort.counts = CountMatrix(cohort.genes.size(), cohort.cells.size());
    for (std::size_t tile = 0; tile < cohort.counts.n_tiles(); ++tile)
        cohort.counts.set_cells(tile, 0, read_tile(read));
    return cohort;
}

std::uint64_t digest_of(const SimulatedCohort& data) {
    ByteWriter write;
    for (const auto& [gene, pair, effect] : data.truth.effects) write(gene, pair.index, pair.niche, effect);
    const std::string bytes = write.take() + cohort_to_bytes(data.cohort);
    return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace spide::study
