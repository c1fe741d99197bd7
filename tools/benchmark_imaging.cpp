// Times the imaging methods on full-size, full-rank images, in units of one streaming sum over the image.
// Usage: benchmark_imaging. It runs on 1, 2, 4, ... threads up to OMP_NUM_THREADS.

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <optional>

#include "spide/numerics/parallel.hpp"
#include "spide/numerics/simd.hpp"
#include "spide/segment/methods.hpp"
#include "spide/simulate/image.hpp"
#include "spide/stats/summary.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmark_imaging.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

/// With four chains of additions, so that only memory holds it back.
float streaming_sum(const float* values, std::size_t n) {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::CappedTag<float, tile_width> d;
    std::array sums{hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    for (const float* end = values + n; values + sums.size() * hn::Lanes(d) <= end;) {
        for (auto& sum : sums) {
            sum += hn::Load(d, values);
            values += hn::Lanes(d);
        }
    }
    return hn::GetLane(hn::SumOfLanes(d, sums[0] + sums[1] + sums[2] + sums[3]));
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {
namespace {

HWY_EXPORT(streaming_sum);

constexpr std::size_t n_images = 5;
constexpr ImageParameters parameters{.feature_noise = 10};
constexpr Seed seed{1};
constexpr std::size_t n_top = 100;

/// One thread is timed by its CPU time, which other programs disturb less; more by the wall clock.
double now() {
    if (thread_count() == 1) return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <class Work>
double seconds_of(const Work& work) {
    const double start = now();
    work();
    return now() - start;
}

void read_once(const Image& image) {
    [[maybe_unused]] const volatile float sum = HWY_DYNAMIC_DISPATCH(streaming_sum)(
        image.spectrum(0).data(), image.n_pixels() * image.n_tiles() * tile_width);
}

/// From the weights to the top features.
double time_method(const Image& image, SegmentMethod method, Underflow underflow, Stream stream) {
    return seconds_of([&] {
        for (const Segmentation& fit : segment(image, method, {.underflow = underflow}, stream)) {
            static_cast<void>(top_features(fit.statistics, n_top));
        }
    });
}

struct Stage {
    const char* name;
    int target_reads;
    std::vector<double> seconds{};
};

using Stages = std::array<Stage, 4>;

Stages time_stages(std::vector<double>& reads) {
    Stages stages{{{"simulate", 25}, {"skm", 70}, {"ssc nearest", 125}, {"ssc upstream", 125}}};
    const ImageSimulator simulator(parameters, seed);
    for (std::size_t sample = 0; sample < n_images; ++sample) {
        std::optional<Image> drawn;
        stages[0].seconds.push_back(seconds_of([&] { drawn = simulator.draw(sample); }));
        const Image& image = drawn.value();
        for (int n = 0; n < 5; ++n) reads.push_back(seconds_of([&] { read_once(image); }));
        const Stream stream(seed, Purpose::segmentation, sample);
        stages[1].seconds.push_back(time_method(image, SegmentMethod::skm, Underflow::nearest, stream));
        stages[2].seconds.push_back(time_method(image, SegmentMethod::ssc, Underflow::nearest, stream));
        stages[3].seconds.push_back(time_method(image, SegmentMethod::ssc, Underflow::upstream, stream));
    }
    return stages;
}

void run() {
    const std::size_t max_threads = thread_count();
    set_thread_count(1);
    std::vector<double> reads;
    const Stages serial = time_stages(reads);
    const double read = median(reads);

    fmt::print("{} images of {} features x {} x {} pixels, {}; one read takes {:.2f} ms\n\n", n_images,
               parameters.n_features, parameters.width, parameters.height, simd_target(), 1e3 * read);
    fmt::print("{:<14}{:>10}{:>14}{:>12}{:>8}\n", "one thread", "median ms", "median reads", "most reads",
               "target");
    for (const auto& [name, target, seconds] : serial) {
        fmt::print("{:<14}{:>10.1f}{:>14.1f}{:>12.1f}{:>8}\n", name, 1e3 * median(seconds),
                   median(seconds) / read, std::ranges::max(seconds) / read, target);
    }
    for (std::size_t n_threads = 2; n_threads <= max_threads; n_threads *= 2) {
        set_thread_count(n_threads);
        const Stages threaded = time_stages(reads);
        fmt::print("\nspeed-up on {} threads:", n_threads);
        for (std::size_t n = 0; n < serial.size(); ++n) {
            fmt::print("  {} {:.2f}", serial[n].name, mean(serial[n].seconds) / mean(threaded[n].seconds));
        }
    }
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("\npeak memory {} MB (target 1000)\n", usage.ru_maxrss * 1024 / 1'000'000);
}

}  // namespace
}  // namespace spide

int main() try { spide::run(); } catch (const std::exception& error) {
    std::fprintf(stderr, "benchmark_imaging: %s\n", error.what());
    return 1;
}
#endif
