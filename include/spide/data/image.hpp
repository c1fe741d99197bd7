#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "spide/numerics/lanes.hpp"

namespace spide {

/// A position on the raster of an image. Pixels are ordered by x, then y.
struct Pixel {
    std::int32_t x = 0;
    std::int32_t y = 0;

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied `<=> 0` for a pointer.
    friend auto operator<=>(Pixel, Pixel) = default;
};

/// Readers refuse coordinates beyond this, in either direction.
inline constexpr std::int32_t max_coordinate = 1'000'000'000;
/// Readers refuse intensities beyond this, so that sums of squares fit in single precision.
inline constexpr double max_intensity = 1e15;

/// A mass-spectrometry image: one spectrum for each of any set of distinct pixels. Spectra lie one
/// after another in single precision, each padded with zeros to whole tiles of 16 features.
/// Different spectra may be written from different threads.
class Image {
public:
    /// All zero. Throws InputError if the image is larger than the memory that this process may use.
    Image(std::vector<Pixel> pixels, std::vector<std::string> features);

    [[nodiscard]] std::size_t n_pixels() const { return pixels_.size(); }
    [[nodiscard]] std::size_t n_features() const { return features_.size(); }
    [[nodiscard]] std::size_t n_tiles() const { return tiles_for(n_features()); }
    [[nodiscard]] std::span<const Pixel> pixels() const { return pixels_; }
    /// The features' names; for a spectrometer's file, their m/z.
    [[nodiscard]] std::span<const std::string> features() const { return features_; }

    /// One value for each feature. It starts on a 64-byte boundary, and the padding follows it.
    [[nodiscard]] std::span<const float> spectrum(std::size_t pixel) const {
        return {values_.get() + pixel * n_tiles() * tile_width, n_features()};
    }
    [[nodiscard]] std::span<float> spectrum(std::size_t pixel) {
        return {values_.get() + pixel * n_tiles() * tile_width, n_features()};
    }

private:
    struct Unmap {
        std::size_t n_bytes;
        void operator()(float* values) const;
    };

    std::vector<Pixel> pixels_;
    std::vector<std::string> features_;
    std::unique_ptr<float, Unmap> values_;
};

/// Finds pixels by position.
class PixelIndex {
public:
    struct Entry {
        Pixel position;
        std::size_t index = 0;
    };

    explicit PixelIndex(std::span<const Pixel> pixels);

    /// The pixels at `x` from `y_first` to `y_last` inclusive, by ascending y.
    [[nodiscard]] std::span<const Entry> column(std::int32_t x, std::int32_t y_first,
                                                std::int32_t y_last) const;
    [[nodiscard]] std::optional<std::size_t> find(Pixel position) const;
    /// Two pixels that share a position, the earlier first, if there are any.
    [[nodiscard]] std::optional<std::pair<std::size_t, std::size_t>> repeated() const;

private:
    std::vector<Entry> sorted_;
};

}  // namespace spide
