#pragma once

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "spide/report/explorer.hpp"
#include "spide/report/figure.hpp"

namespace spide::report {

struct Paragraph {
    std::string text;
    bool is_warning = false;
};

struct TextCell {
    std::string text{};
    bool flagged = false;
};

struct TextRow {
    std::vector<TextCell> cells{};
    std::string arm{};  ///< If not empty, the row starts with this arm's colour.
};

struct TextTable {
    struct Heading {
        std::string text;
        bool is_number = false;
        std::string group{};  ///< Spans the neighbours that share it.
    };

    std::string title{};
    std::string caption{};
    std::vector<Heading> headings{};
    std::vector<TextRow> rows{};
};

/// Text in fixed width, folded under its title.
struct Listing {
    std::string title;
    std::string text;
};

using Block = std::variant<Paragraph, TextTable, Listing, Figure, Tissue, TripletExplorer>;

struct Section {
    std::string title;
    std::vector<Block> blocks{};
};

/// An FDR level that the reader may choose.
struct Level {
    std::string fdr;
    /// They replace the page's first so many. The level that the page opens at has none.
    std::vector<Section> sections{};
};

struct Page {
    std::string title{};
    std::string subtitle{};
    std::vector<std::string> arms{};  ///< All that figures name, in the order in which they get colours.
    std::vector<Section> sections{};  ///< Those without blocks are left out.
    bool is_from_store = true;        ///< If not, making it again takes a fit.
    std::vector<Level> levels{};
};

/// Writes one HTML file that needs no other file and no network. Nobody sees half of it.
/// Failures are std::system_error.
void write_page(const Page& page, const std::filesystem::path& path);

/// Whether write_page wrote this file from a store, so that writing it again loses nothing.
[[nodiscard]] bool is_page(const std::filesystem::path& path);

}  // namespace spide::report
