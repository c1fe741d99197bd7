#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "spide/data/image.hpp"
#include "spide/numerics/random.hpp"
#include "spide/segment/neighbourhoods.hpp"

namespace spide {

/// The two pixels whose line a component projects on.
struct Pivots {
    std::size_t a = 0;
    std::size_t b = 0;
};

/// FastMap (Faloutsos and Lin 1995) on spatial distances, as in Cardinal: it gives each pixel a few
/// coordinates, one component at a time. The image and its neighbourhoods must outlive it.
class FastMap {
public:
    FastMap(const Image& image, const Neighbourhoods& neighbourhoods)
        : image_(image), neighbourhoods_(neighbourhoods) {}

    /// Searches, from random pixels, for two that lie far apart in what the components so far leave
    /// unexplained. Each round of the search is one pass over the image, which needs two pixels or more.
    [[nodiscard]] Pivots find_pivots(Stream& stream);

    /// Adds the component along the pivots, and returns the distance between them.
    double add_component(Pivots pivots);

    /// For each component, each pixel's coordinate.
    [[nodiscard]] const std::vector<std::vector<double>>& components() const { return components_; }

private:
    void measure_from(std::span<const std::size_t> pixels);

    const Image& image_;
    const Neighbourhoods& neighbourhoods_;
    std::vector<std::vector<double>> components_;
    /// For each pixel that the search now lists, its unexplained distance to every pixel.
    std::map<std::size_t, std::vector<double>> residuals_;
};

}  // namespace spide
