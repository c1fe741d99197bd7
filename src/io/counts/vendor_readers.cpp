// The tables of Xenium, and the flat files of CosMx and MERSCOPE. docs/own-data.md has what is read of each.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/counts/count_source.hpp"
#include "io/counts/dense_csv.hpp"
#include "io/counts/touching_fields.hpp"
#include "io/table/column_roles.hpp"
#include "io/table/cosmx_ids.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

namespace fs = std::filesystem;

/// Their groups are found pair by pair. A whole slide has under 2,000.
constexpr std::size_t max_fields = 20'000;

MetadataTable read_vendor_table(const fs::path& path, const CohortReadOptions& options,
                                std::initializer_list<std::string_view> numbers) {
    WantedColumns wanted = wanted_columns(options);
    for (const std::string_view name : numbers) wanted.numbers.insert(folded(name));
    return read_table(path, wanted);
}

const MetadataColumn& vendor_column(const MetadataTable& table, std::string_view name) {
    const auto found = table.find(name);
    if (found.size() != 1) {
        throw InputError(fmt::format("{}, but needs one called {}. Give the file as the instrument wrote it.",
                                     table.describe_columns(), excerpt(name)));
    }
    if (found[0]->fault) std::rethrow_exception(found[0]->fault);
    return *found[0];
}

void add_centroids(MetadataTable& table, std::string_view x, std::string_view y, double micrometres = 1) {
    for (const auto& [from, to] : {std::pair{x, vendor_x}, {y, vendor_y}}) {
        MetadataColumn column{std::string(to), {}, vendor_column(table, from).numbers};
        for (double& value : column.numbers) value *= micrometres;
        table.columns.push_back(std::move(column));
    }
}

void require_cells_file(const InputFiles& files, std::string_view name) {
    if (!files.cells.empty()) return;
    throw InputError(
        fmt::format("{}: there is no {} with the same prefix beside it, so nothing says where its cells lie. "
                    "Put that file there.",
                    files.counts.string(), name));
}

/// `id_of(labels)` is nothing for a row that is no cell.
template <class IdOf>
void read_dense_counts(CsvReader& csv, const std::vector<std::size_t>& label_columns, const IdOf& id_of,
                       CountSource& source) {
    source.cell_id_file = source.features.path = csv.lines().path();
    for (std::size_t i = 0; i < csv.header().size(); ++i) {
        if (!std::ranges::binary_search(label_columns, i)) source.features.names.push_back(csv.header()[i]);
    }
    source.features.ids = source.features.types = std::vector<std::string>(source.features.names.size());
    const auto counts =
        std::make_shared<DenseCsvCounts>(csv, label_columns, [&](std::span<const std::string_view> labels) {
            std::optional<std::string> id = id_of(labels);
            if (!id) return false;
            source.cell_ids.push_back(*std::move(id));
            return true;
        });
    if (source.cell_ids.empty() || source.features.names.empty())
        csv.fail("there are no genes in this header, or no cells below it. Is this the right file?");
    source.read = [counts](CountSink& sink) { counts->add_to(sink); };
}

/// A first column that R added, and then perhaps read back.
bool is_unnamed(std::string_view heading) {
    return heading.empty() || heading == "X" || heading == MetadataTable::index_name ||
           heading == "Unnamed: 0";
}

/// Old files have it first and unnamed, or as `X` after the row numbers that R added.
std::size_t merscope_id_column(const std::vector<std::string>& header) {
    for (const std::string_view name : {"entityid", "cell"}) {
        const auto found = std::ranges::find(header, name, folded);
        if (found != header.end()) return static_cast<std::size_t>(found - header.begin());
    }
    return header.size() > 1 && is_unnamed(header[0]) && header[1] == "X" ? 1 : 0;
}

/// Σ |numerator| / Σ |denominator| over the rows that have both; NaN without any.
double ratio_of(const MetadataTable& table, std::string_view numerator, std::string_view denominator) {
    if (table.find(numerator).empty() || table.find(denominator).empty()) return NAN;
    const auto& above = vendor_column(table, numerator).numbers;
    const auto& below = vendor_column(table, denominator).numbers;
    double top = 0;
    double bottom = 0;
    for (std::size_t row = 0; row < table.n_rows; ++row) {
        if (!std::isfinite(above[row] + below[row])) continue;
        top += std::abs(above[row]);
        bottom += std::abs(below[row]);
    }
    return bottom > 0 ? top / bottom : NAN;
}

double cosmx_pixel_size(const MetadataTable& cells, const InputFiles& files) {
    const auto is_plausible = [](double size) { return size > 0.05 && size < 0.5; };
    double size = std::sqrt(ratio_of(cells, "Area.um2", "Area"));
    if (!is_plausible(size) && !files.fovs.empty()) {
        const WantedColumns wanted{{"fov"}, {folded("x_global_mm"), folded("x_global_px")}};
        size = 1000 * ratio_of(read_table(files.fovs, wanted), "x_global_mm", "x_global_px");
    }
    // The files' own rounding should not give each slide a size of its own.
    if (is_plausible(size)) return std::round(size * 1e5) / 1e5;
    throw InputError(
        fmt::format("{}: its coordinates are pixels, and neither a column Area.um2 nor a file of fov "
                    "positions in millimetres tells their size. Give it in micrometres with --pixel-size: "
                    "0.12028 on commercial instruments; for older data, see their ReadMe.",
                    cells.path.string()));
}

}  // namespace

bool is_xenium_table(const fs::path& cells) {
    const std::vector<std::string_view> names{"cell_id", "x_centroid", "y_centroid", "transcript_counts"};
    const auto csv = CsvReader::with_likely_columns(cells, names);
    return std::ranges::all_of(names, [&](std::string_view name) {
        return std::ranges::count(csv.header(), folded(name), folded) == 1;
    });
}

void add_xenium_table(const fs::path& cells, const CohortReadOptions& options, CountSource& source) {
    if (source.about.format == CohortFormat::tenx_h5) source.about.matrix = "cell_feature_matrix.h5";
    source.about.format = CohortFormat::xenium;
    source.table_ids = "cell_id";
    add_centroids(source.table.emplace(read_vendor_table(cells, options, {})), "x_centroid", "y_centroid");
}

CountSource open_cosmx(const InputFiles& files, const CohortReadOptions& options) {
    require_cells_file(files, "metadata_file.csv");
    CountSource source;
    MetadataTable& table = source.table.emplace(read_vendor_table(
        files.cells, options, {"CenterX_global_px", "CenterY_global_px", "Area", "Area.um2"}));
    source.about = {"", CohortFormat::cosmx, "exprMat_file.csv",
                    options.pixel_size > 0 ? options.pixel_size : cosmx_pixel_size(table, files)};
    add_centroids(table, "CenterX_global_px", "CenterY_global_px", source.about.pixel_size);
    const LabelList& fovs = vendor_column(table, "fov").labels;
    if (fovs.levels.size() > max_fields)
        table.fail(0, fmt::format("there are {} fields of view, and the limit is {}. Is this the right file?",
                                  fovs.levels.size(), max_fields));
    LabelList groups =
        touching_fields(fovs, vendor_column(table, vendor_x).numbers, vendor_column(table, vendor_y).numbers);
    if (groups.levels.size() > 1) table.columns.push_back({std::string(vendor_fields), std::move(groups)});
    auto ids = paired_cosmx_ids(table);
    if (!ids)
        throw InputError(table.describe_columns() +
                         ", but needs one called \"cell_ID\". Give the file as the instrument wrote it.");
    source.table_ids = ids->name;
    table.columns.push_back(*std::move(ids));

    CsvReader csv(files.counts, {"fov", "cell_ID"});
    std::vector<std::size_t> labels;
    for (std::size_t i = 0; i < csv.header().size(); ++i) {
        const std::string& name = csv.header()[i];
        if ((i == 0 && is_unnamed(name)) || name == "cell" || folded(name) == "cellid" ||
            folded(name) == "fov")
            labels.push_back(i);
    }
    const auto place_of = [&](std::string_view name) {
        return static_cast<std::size_t>(std::ranges::find(labels, csv.column(name)) - labels.begin());
    };
    const auto id_of = [cell = place_of("cell_ID"),
                        fov = place_of("fov")](std::span<const std::string_view> row) {
        const std::string number = plain_label(row[cell]);
        // Cell 0 holds the transcripts of a field that lie in no cell.
        return number == "0" ? std::nullopt : std::optional{cosmx_id(number, plain_label(row[fov]))};
    };
    read_dense_counts(csv, labels, id_of, source);
    return source;
}

CountSource open_merscope(const InputFiles& files, const CohortReadOptions& options) {
    require_cells_file(files, "cell_metadata.csv");
    CountSource source;
    source.about = {"", CohortFormat::merscope, "cell_by_gene.csv"};
    MetadataTable& table = source.table.emplace(read_vendor_table(files.cells, options, {}));
    add_centroids(table, "center_x", "center_y");
    source.table_ids = table.names()[merscope_id_column(table.names())];

    auto csv = CsvReader::with_likely_columns(files.counts, {"cell", "EntityID"});
    std::vector labels{merscope_id_column(csv.header())};
    if (labels[0] > 0 && is_unnamed(csv.header()[0])) labels.insert(labels.begin(), 0);
    read_dense_counts(
        csv, labels,
        [](std::span<const std::string_view> row) { return std::optional{plain_label(row.back())}; }, source);
    return source;
}

}  // namespace spide
