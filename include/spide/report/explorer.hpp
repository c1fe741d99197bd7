#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// The blocks of a cohort's page that the reader can search and pick from. They hold compact data, from which
/// the page makes a figure when it is asked for. All text is plain.
namespace spide::report {

/// Some or all cells of the cohort's sections. A page has one at most, and shows it as a map of the types.
struct Tissue {
    /// A position is a whole number of these steps across the section's longer side.
    static constexpr double n_steps = 999;

    struct Section {
        std::string name;
        std::size_t group = 0;
        std::size_t n_cells = 0;  ///< All the section's cells, whether drawn or not.
        double step = 0;          ///< In the unit of the coordinates.
        std::vector<std::uint16_t> x{};
        std::vector<std::uint16_t> y{};
        std::vector<std::uint32_t> types{};
    };

    std::vector<std::string> types{};
    std::vector<std::string> groups{};  ///< The conditions, from the reference on.
    std::vector<Section> sections{};
};

/// What shows one triplet. Each list of lists has an entry for each of Tissue::groups.
struct TripletPicture {
    /// A gene's expression in cells of rising density, relative to each patient's own mean.
    struct Curve {
        std::vector<double> density{};
        std::vector<double> expression{};
        std::vector<double> se{};
    };

    std::string gene;
    std::uint32_t index = 0;
    std::uint32_t niche = 0;
    /// For each of the Tissue's cells of the index type in turn, the letter 'a' + 3 log₂(1 + count), up to
    /// 'z'.
    std::string counts{};
    std::vector<Curve> curves{};
    /// For each of the group's TripletExplorer::patients; empty if the method has none.
    std::vector<std::vector<double>> slopes{};
    std::vector<std::vector<double>> errors{};
};

/// A table to search, sort and filter. Its first three columns are the gene, the index type and the niche.
struct TripletExplorer {
    struct Column {
        std::string heading;
        bool is_number = false;
    };
    struct Row {
        std::vector<std::string> cells;
        bool is_called = false;
        std::optional<std::size_t> picture{};
    };

    std::string caption{};
    std::vector<Column> columns{};
    std::vector<Row> rows{};
    std::vector<TripletPicture> pictures{};
    std::vector<std::vector<std::string>> patients{};  ///< The names in each of Tissue::groups.
};

}  // namespace spide::report
