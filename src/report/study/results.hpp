#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spide/report/page.hpp"
#include "spide/store/store.hpp"
#include "spide/study/outline.hpp"
#include "spide/study/table_view.hpp"

namespace spide::report {

/// The level at which `type1` and `power_raw` count p-values.
inline constexpr double nominal_alpha = 0.05;

/// All that the sections of a study's report are made from.
struct Results {
    const Study& study;
    const StoreContents& store;  ///< Its tables are up to date.
    Outline outline;
    double fdr = 0;  ///< The level that figures show.
};

/// At the scenario's level that is nearest to 0.05.
[[nodiscard]] Results results_of(const Study& study, const StoreContents& store);

/// One sweep of one family: what a figure is about. A sweep without a name stands for all of them.
struct Scope {
    const Results& results;
    const Outline::Family& family;
    const Outline::Sweep& sweep;

    /// The options that the family's entries in `arms` change.
    [[nodiscard]] std::vector<std::string> changed_options() const;
    /// Those, then the sweep's axes: all that tells its design points and entries apart.
    [[nodiscard]] std::vector<std::string> varied() const;
    /// `preferred` if the sweep varies it, or else the first axis that it does vary. Empty if there is none.
    [[nodiscard]] std::string along(std::string_view preferred = {}) const;
    /// Such as " (cells sweep)", to end a title with. Empty if the study has only this scope of its kind.
    [[nodiscard]] std::string suffix() const;
};

/// A page with more figures than this many sweeps give is of no use to a reader.
inline constexpr std::size_t max_scopes_of_kind = 12;

/// The first max_scopes_of_kind sweeps of the families of a kind.
[[nodiscard]] std::vector<Scope> scopes_of(const Results& results, std::string_view kind);

/// The rows of a family in a table, and of one sweep unless that is empty. Of the keys `fdr`, `category`
/// and `df.method`, those not in `spread` are narrowed to Results::fdr, `all` and each arm's own.
[[nodiscard]] std::vector<std::size_t> select_rows(const Results& results, const TableView& table,
                                                   std::string_view family, std::string_view sweep,
                                                   std::span<const std::string> spread);

/// A row's text in each of the columns that the table has.
[[nodiscard]] Keys keys_of(const TableView& table, std::size_t row, std::span<const std::string> columns);

/// Such as "intercept, S = 4".
[[nodiscard]] std::string describe(const Keys& keys);

/// Arm options, more briefly: "niche-only, sigma = 30".
[[nodiscard]] std::string describe_changes(Keys changes);

/// The entry of the family's `arms` that a row belongs to, given the row's text in each key: of those that
/// fit, the one with the most changes. Null if there is none.
[[nodiscard]] const Outline::Arm* entry_of(const Outline::Family& family,
                                           const std::function<std::string(const std::string&)>& text);

/// Such as "intercept" and "intercept (niche-only)".
[[nodiscard]] std::string entry_label(const Outline::Arm& entry);

/// What a parameter is, for an axis: "Samples, S".
[[nodiscard]] std::string axis_label(std::string_view parameter);

/// A mean over replicates.
struct Estimate {
    double mean = 0;
    double se = 0;  ///< NaN with fewer than two replicates.
    double df = 0;

    /// Whether the whole 95% t interval lies above `level`, once widened for so many tests.
    [[nodiscard]] bool exceeds(double level, std::size_t n_tests = 1) const;
    /// Such as "0.052 ± 0.003".
    [[nodiscard]] std::string text(int decimals = 3) const;
};

[[nodiscard]] Estimate estimate_of(const TableView& table, std::size_t row, std::string_view metric);

/// Such as " (n = 3)" after a mean of fewer replicates than the scenario asks for; otherwise empty.
[[nodiscard]] std::string note_of_short_n(const Results& results, double n);

/// Such as "1 gene" and "10,000 genes".
[[nodiscard]] std::string counted(std::size_t n, std::string_view noun);

/// The place of `item` in `items`, to which it is added if need be.
template <class Item>
std::size_t place_of(std::vector<Item>& items, const Item& item) {
    std::size_t place = 0;
    while (place < items.size() && items[place] != item) ++place;
    if (place == items.size()) items.push_back(item);
    return place;
}

}  // namespace spide::report
