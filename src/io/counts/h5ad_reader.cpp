#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/counts/count_source.hpp"
#include "io/counts/h5ad_frame.hpp"
#include "io/counts/hdf5_matrix.hpp"
#include "io/table/column_roles.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

constexpr std::string_view outer_join =
    "An outer join of different gene panels leaves NaN where a gene was not measured. If that is the cause, "
    "give the files to spide fit one by one, or join them with anndata.concat(..., join=\"inner\").";

/// A matrix of the file, and what --layer calls it.
struct Layer {
    std::string option;
    std::string path;

    [[nodiscard]] std::string var() const { return path == "raw/X" ? "raw/var" : "var"; }
};

std::vector<Layer> find_layers(const Hdf5Node& root) {
    std::vector<Layer> layers;
    if (root.find("X")) layers.push_back({"X", "X"});
    const auto group = root.find("layers");
    for (const std::string& name : group ? group->members() : std::vector<std::string>{})
        layers.push_back({name, "layers/" + name});
    if (root.find("raw/X")) layers.push_back({"raw", "raw/X"});
    // A layer may itself be called raw or X.
    for (Layer& layer : layers) {
        const std::string name = layer.option;
        if ((name != "raw" && name != "X") || std::ranges::count(layers, name, &Layer::option) == 1) continue;
        for (Layer& namesake : layers) {
            if (namesake.option == name) namesake.option = namesake.path;
        }
    }
    return layers;
}

Hdf5Matrix open_matrix(const Hdf5Node& node, std::size_t n_features, std::size_t n_cells) {
    using enum Hdf5Matrix::Layout;
    if (!node.is_group()) return {node, dense, n_features, n_cells};
    const auto encoding = node.text_attribute("encoding-type");
    const auto shape = node.number_attribute("shape");
    if (encoding.size() != 1 || (encoding[0] != "csr_matrix" && encoding[0] != "csc_matrix"))
        node.fail("it is neither dense, CSR nor CSC. Save the file again with a current anndata.");
    if (shape != std::vector{static_cast<double>(n_cells), static_cast<double>(n_features)}) {
        node.fail_damaged(fmt::format("its shape is ({}), but there are {} cells and {} genes",
                                      fmt::join(shape, ", "), n_cells, n_features));
    }
    return {node, encoding[0] == "csr_matrix" ? by_cell : by_feature, n_features, n_cells};
}

/// Says where else the file has counts, judging each layer by its first values.
std::string advice(const Hdf5Node& root, const std::string& refused, std::size_t n_cells) {
    constexpr std::size_t n_judged = std::size_t{1} << 24;
    std::vector<std::string> with_counts;
    std::vector<std::string> without;
    for (const Layer& layer : find_layers(root)) {
        if (layer.path == refused) continue;
        try {
            const std::size_t n_features = read_index(root.at(layer.var()), max_genes).size();
            open_matrix(root.at(layer.path), n_features, n_cells).check_start(n_judged);
            with_counts.push_back(layer.option);
        } catch (const InputError&) {
            without.push_back(layer.option);
        }
    }
    if (!with_counts.empty())
        return fmt::format("Choose the raw counts with --layer; these hold counts: {}.", listed(with_counts));
    return fmt::format(
        "No other layer holds counts{}. Save the file again with the raw counts in X or a layer.",
        without.empty() ? "" : fmt::format(" (there are {})", listed(without)));
}

Layer choose_layer(const Hdf5Node& root, const std::string& option, std::size_t n_cells) {
    const std::string name = option.empty() ? "X" : option;
    for (const Layer& layer : find_layers(root)) {
        if (layer.option == name || layer.path == name) return layer;
    }
    root.fail(fmt::format("it has no matrix called {}. {}", excerpt(name), advice(root, "", n_cells)));
}

/// scanpy keeps the ids and types of 10x features in `gene_ids` and `feature_types`, and Bioconductor
/// the types in `Type`.
Features read_features(const Hdf5Node& var) {
    Features features{var.file(), read_index(var, max_genes)};
    const std::size_t n_features = features.names.size();
    const auto columns = column_names(var);
    for (const auto& [name, texts] : {std::pair{"Type", &features.types},
                                      {"gene_ids", &features.ids},
                                      {"feature_types", &features.types}}) {
        texts->resize(n_features);
        if (std::ranges::count(columns, name) == 0) continue;
        const LabelList labels = read_labels(var, name, n_features);
        for (std::size_t i = 0; i < n_features; ++i) (*texts)[i] = labels.name(labels.codes[i]);
    }
    return features;
}

std::vector<double> read_axis(const Hdf5Node& entry, std::size_t axis, std::size_t n_cells, bool named) {
    const auto columns = column_names(entry);
    const auto shape = entry.is_group() ? std::vector{n_cells, columns.size()} : entry.shape();
    if (shape.size() != 2 || shape[0] != n_cells || shape[1] < 2)
        entry.fail("it does not have two coordinates for each cell. Name another entry with --obsm.");
    if (shape[1] > 2 && !named) {
        entry.fail(
            fmt::format("it has {} columns. If the first two are x and y, name it with --obsm; if the third "
                        "tells sections apart, also put that in obs and name it with --section-column.",
                        shape[1]));
    }
    if (entry.is_group()) return read_numbers(entry, columns[axis], n_cells);
    std::vector<double> values;
    entry.read({{0, axis}, {n_cells, 1}}, values);
    return values;
}

template <class Read>
void add_column(MetadataTable& table, const std::string& name, const Read& read) {
    MetadataColumn& column = table.columns.emplace_back(MetadataColumn{name});
    try {
        read(column);
    } catch (const InputError&) {
        column.fault = std::current_exception();
    }
}

/// The columns of obs, and the first two of each entry of obsm.
MetadataTable read_obs(const Hdf5Node& root, const CohortReadOptions& options, std::size_t n_cells) {
    const WantedColumns wanted = wanted_columns(options);
    const Hdf5Node obs = root.at("obs");
    MetadataTable table{root.file(), {}, n_cells};
    std::set<std::string> seen;
    for (const std::string& name : column_names(obs)) {
        if (!seen.insert(name).second) continue;
        add_column(table, name, [&](MetadataColumn& column) {
            const auto read = wanted.labels.contains(folded(name)) ? read_labels : read_blocks;
            column.labels = read(obs, name, n_cells);
            if (wanted.numbers.contains(folded(name))) column.numbers = read_numbers(obs, name, n_cells);
        });
    }
    const auto obsm = root.find("obsm");
    const auto entries = obsm ? obsm->members() : std::vector<std::string>{};
    if (!options.obsm.empty() && std::ranges::count(entries, options.obsm) == 0) {
        root.fail(fmt::format("obsm has no entry {}. Give --obsm one of those that it has: {}.",
                              excerpt(options.obsm), listed(entries)));
    }
    for (const std::string& entry : entries) {
        for (const std::size_t axis : {0U, 1U}) {
            add_column(table, obsm_column(entry, axis), [&](MetadataColumn& column) {
                const bool named = entry == options.obsm || !options.columns.x.empty();
                if (wanted.numbers.contains(folded(column.name)))
                    column.numbers = read_axis(root.at("obsm/" + entry), axis, n_cells, named);
                if (wanted.labels.contains(folded(column.name)))
                    root.fail("labels are not read from obsm. Put them in obs.");
            });
        }
    }
    return table;
}

}  // namespace

CountSource open_h5ad(const Hdf5Node& root, const CohortReadOptions& options) {
    CountSource source;
    source.about.format = CohortFormat::h5ad;
    source.cell_ids = read_index(root.at("obs"), max_cells);
    source.cell_id_file = root.file();
    const std::size_t n_cells = source.cell_ids.size();
    const Layer layer = choose_layer(root, options.layer, n_cells);
    source.about.matrix = layer.path;
    source.features = read_features(root.at(layer.var()));

    const Hdf5Matrix matrix = open_matrix(root.at(layer.path), source.features.names.size(), n_cells);
    const auto advised = [root, layer, n_cells](const auto& step) {
        try {
            step();
        } catch (const NotCounts& fault) {
            throw InputError(
                fmt::format("{} {} {}", fault.what(),
                            std::isnan(fault.value) ? outer_join : "Normalised values cannot be fitted.",
                            advice(root, layer.path, n_cells)));
        }
    };
    // Nobody should first have to name every column of a file that has no counts.
    advised([&] { matrix.check_start(1); });
    source.table = read_obs(root, options, n_cells);
    source.read = [matrix, advised](CountSink& sink) { advised([&] { matrix.read(sink); }); };
    return source;
}

}  // namespace spide
