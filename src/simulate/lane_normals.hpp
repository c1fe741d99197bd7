#pragma once

#include <span>

#include "spide/numerics/lanes.hpp"
#include "spide/numerics/random.hpp"

namespace spide {

/// In lane i, Stream(seed, purpose, first_gene + i, subindex).
struct TileStreams {
    Seed seed;
    Purpose purpose{};
    std::size_t first_gene = 0;
    std::size_t subindex = 0;
};

/// Adds independent normal values. Rows 2j and 2j + 1 take a radius and an angle from the streams' bits of
/// those numbers.
void add_normals(const TileStreams& streams, double sd, std::span<Floats> rows);

}  // namespace spide
