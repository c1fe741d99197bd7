#include "support/same_tables.hpp"

#include <algorithm>
#include <bit>

namespace spide::test {
namespace {

bool same_column(const Column& a, const Column& b) {
    const auto* x = std::get_if<std::vector<double>>(&a.values);
    const auto* y = std::get_if<std::vector<double>>(&b.values);
    const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
    return a.name == b.name && (x && y ? std::ranges::equal(*x, *y, {}, bits, bits) : a.values == b.values);
}

}  // namespace

testing::AssertionResult same_tables(std::vector<Table> actual, std::vector<Table> expected) {
    for (auto* tables : {&actual, &expected}) {
        std::erase_if(*tables, [](const Table& table) { return table.name.ends_with("timing"); });
    }
    if (expected.empty() || actual.size() != expected.size()) {
        return testing::AssertionFailure() << actual.size() << " tables against " << expected.size();
    }
    for (std::size_t i = 0; i < actual.size(); ++i) {
        if (actual[i].name != expected[i].name ||
            !std::ranges::equal(actual[i].columns, expected[i].columns, same_column)) {
            return testing::AssertionFailure() << "table " << expected[i].name << " differs";
        }
    }
    return testing::AssertionSuccess();
}

}  // namespace spide::test
