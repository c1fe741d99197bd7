#include "io/counts/count_sink.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <numeric>

#include "spide/error.hpp"

namespace spide {

Subset Subset::all(std::size_t n) {
    Subset selection{n, std::vector<std::uint32_t>(n)};
    std::iota(selection.kept.begin(), selection.kept.end(), 0);
    return selection;
}

std::vector<std::uint32_t> CountSink::new_numbers(const Subset& selection) {
    std::vector<std::uint32_t> numbers(selection.n_all, dropped);
    for (std::uint32_t i = 0; i < selection.kept.size(); ++i) numbers[selection.kept[i]] = i;
    return numbers;
}

CountSink::CountSink(const std::filesystem::path& path, const Subset& features, const Subset& cells)
    : genes_(new_numbers(features)), columns_(new_numbers(cells)) {
    const auto needed = static_cast<double>(features.kept.size() * cells.kept.size());
    const auto memory = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    if (needed > memory) {
        throw InputError(
            fmt::format("{}: {} genes × {} cells need {:.0f} GB, and this machine has {:.0f} GB. "
                        "Keep fewer genes, or use a larger machine.",
                        path.string(), features.kept.size(), cells.kept.size(), needed / 1e9, memory / 1e9));
    }
    counts_ = CountMatrix(features.kept.size(), cells.kept.size());
}

}  // namespace spide
