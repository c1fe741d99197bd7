#include "io/counts/count_sink.hpp"

#include <fmt/format.h>

#include <numeric>

#include "numerics/memory_limit.hpp"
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
    if (const auto shortage = memory_shortage(features.kept.size() * cells.kept.size())) {
        throw InputError(fmt::format("{}: {} genes × {} cells need {}. Keep fewer genes, or use more memory.",
                                     path.string(), features.kept.size(), cells.kept.size(), *shortage));
    }
    counts_ = CountMatrix(features.kept.size(), cells.kept.size());
}

}  // namespace spide
