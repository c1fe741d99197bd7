// Cell Ranger 3 and later, Space Ranger and Xenium keep their matrix in the group `matrix`. Cell Ranger 1 and
// 2 have a group for each genome.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/counts/count_source.hpp"
#include "io/counts/hdf5_matrix.hpp"

namespace spide {
namespace {

Hdf5Node choose_matrix(const Hdf5Node& root, const std::string& genome) {
    const std::vector<std::string> members = root.members();
    std::vector<std::string> groups;
    std::ranges::copy_if(members, std::back_inserter(groups),
                         [&](const std::string& name) { return root.find(name + "/indptr").has_value(); });
    if (groups.empty()) {
        root.fail(fmt::format("it is neither AnnData nor a 10x matrix: it holds {}. Convert it to an .h5ad.",
                              listed(members)));
    }
    if (genome.empty() ? groups.size() > 1 : std::ranges::count(groups, genome) == 0)
        root.fail(fmt::format("its matrices are {}. Name one with --layer.", listed(groups)));
    return root.at(genome.empty() ? groups.front() : genome);
}

Features read_feature_group(const Hdf5Node& group) {
    const bool current = group.find("features").has_value();
    Features features{group.file(), group.at(current ? "features/name" : "gene_names").texts(max_genes),
                      group.at(current ? "features/id" : "genes").texts(max_genes)};
    const std::size_t n_features = features.names.size();
    const auto types = group.find("features/feature_type");
    features.types = types ? types->texts(max_genes) : std::vector<std::string>(n_features);
    if (features.ids.size() != n_features || features.types.size() != n_features)
        group.fail_damaged("the names, ids and types of its features differ in number");
    return features;
}

}  // namespace

CountSource open_tenx(const Hdf5Node& root, const std::string& genome) {
    const Hdf5Node group = choose_matrix(root, genome);
    CountSource source;
    source.about.format = CohortFormat::tenx_h5;
    source.about.matrix = group.name();
    source.features = read_feature_group(group);
    source.cell_ids = group.at("barcodes").texts(max_cells);
    source.cell_id_file = root.file();

    const std::size_t n_features = source.features.names.size();
    const std::size_t n_cells = source.cell_ids.size();
    const auto shape = group.at("shape").numbers<double>(2);
    if (shape != std::vector{static_cast<double>(n_features), static_cast<double>(n_cells)}) {
        group.fail_damaged(fmt::format("its shape is ({}), but there are {} features and {} barcodes",
                                       fmt::join(shape, ", "), n_features, n_cells));
    }
    source.read = [matrix =
                       Hdf5Matrix(group, Hdf5Matrix::Layout::by_cell, n_features, n_cells)](CountSink& sink) {
        try {
            matrix.read(sink);
        } catch (const NotCounts& fault) {
            throw InputError(fmt::format("{} Export the raw counts, not normalised values.", fault.what()));
        }
    };
    return source;
}

}  // namespace spide
