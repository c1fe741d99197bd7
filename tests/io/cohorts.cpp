#include "cohorts.hpp"

#include <algorithm>
#include <random>

#include "support/input_error.hpp"

namespace spide::test {

Cohort random_cohort(std::size_t n_genes, std::size_t n_cells, unsigned seed) {
    std::mt19937 random(seed);
    Cohort cohort{
        CountMatrix(n_genes, n_cells), {}, {}, {{"p1"}, {"p2", true}, {"p3"}, {"p4", true}}, {"A", "B", "C"}};
    for (std::size_t gene = 0; gene < n_genes; ++gene) cohort.genes.push_back("g" + std::to_string(gene + 1));
    for (std::uint32_t cell = 0; cell < n_cells; ++cell) {
        cohort.cells.push_back(
            {static_cast<double>(random()) / 7e6, -static_cast<double>(random()) / 3e6, cell % 4, cell % 3});
        for (std::size_t gene = 0; gene < n_genes; ++gene) {
            const std::uint32_t range = random() % 50 > 0 || gene < 16 ? 9 : gene < 32 ? 60'000 : 9'000'000;
            if (random() % 2 == 0)
                cohort.counts.set(gene, cell, static_cast<std::uint32_t>(1 + random() % range));
        }
    }
    return cohort;
}

testing::AssertionResult same(const Cohort& actual, const Cohort& expected) {
    const auto labels = [](const Cohort& c) {
        return std::tie(c.genes, c.types, c.reference_condition, c.tested_condition);
    };
    const auto of_cell = [](const Cell& c) { return std::tie(c.x, c.y, c.sample, c.type, c.section); };
    const auto of_sample = [](const Sample& s) { return std::tie(s.name, s.responder, s.stratum); };
    if (labels(actual) != labels(expected)) return testing::AssertionFailure() << "the names differ";
    if (!std::ranges::equal(actual.cells, expected.cells, {}, of_cell, of_cell))
        return testing::AssertionFailure() << "the cells differ";
    if (!std::ranges::equal(actual.samples, expected.samples, {}, of_sample, of_sample))
        return testing::AssertionFailure() << "the samples differ";
    for (std::size_t tile = 0; tile < expected.counts.n_tiles(); ++tile) {
        if (actual.counts.tile(tile) != expected.counts.tile(tile))
            return testing::AssertionFailure() << "the counts of tile " << tile << " differ";
    }
    return testing::AssertionSuccess();
}

testing::AssertionResult refused(const std::filesystem::path& path, const CohortReadOptions& options,
                                 std::string_view expected) {
    return refuses([&] { return read_cohort(path, options); }, expected);
}

}  // namespace spide::test
