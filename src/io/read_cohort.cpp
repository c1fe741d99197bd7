#include "spide/io/cohort_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/cells/join.hpp"
#include "io/cells/select_cells.hpp"
#include "io/counts/count_source.hpp"
#include "io/table/column_roles.hpp"
#include "numerics/memory_limit.hpp"
#include "spide/error.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

namespace fs = std::filesystem;

std::vector<InputFiles> files_of(std::span<const fs::path> paths) {
    std::vector<InputFiles> files(paths.size());
    std::ranges::transform(paths, files.begin(), find_input_files);
    return files;
}

std::vector<CountSource> open_inputs(std::span<const InputFiles> files, const CohortReadOptions& options) {
    using enum InputFiles::Layout;
    if (options.pixel_size > 0 && std::ranges::count(files, cosmx, &InputFiles::layout) == 0)
        throw InputError(
            "--pixel-size is for CosMx flat files, and no input is one. Leave it out, and give sigma in the "
            "coordinates' unit.");
    std::vector<CountSource> sources(files.size());
    const auto open = [&](std::size_t i) { sources[i] = open_counts(files[i], options, files.size() == 1); };
    // HDF5 is not thread-safe.
    if (std::ranges::none_of(
            files, [](const InputFiles& input) { return input.layout == xenium || input.layout == other; })) {
        parallel_for(files.size(), open);
    } else {
        for (std::size_t i = 0; i < files.size(); ++i) open(i);
    }
    for (std::size_t i = 0; std::string & name : name_inputs(files))
        sources[i++].about.name = std::move(name);
    return sources;
}

CountMatrix empty_counts(const fs::path& path, std::size_t n_genes, std::size_t n_cells) {
    if (const auto shortage = memory_shortage(n_genes * n_cells)) {
        throw InputError(fmt::format("{}: {} genes × {} cells need {}. Keep fewer genes, or use more memory.",
                                     path.string(), n_genes, n_cells, *shortage));
    }
    return {n_genes, n_cells};
}

/// One input's matrix, and the places of its genes and cells in the cohort.
struct PlacedSource {
    fs::path path;
    CountSource* source;
    Places genes;
    Places cells;
    bool allows_repeats = true;

    void read_into(auto& target) {
        CountSink sink(target, genes, cells);
        std::exchange(source->read, {})(sink);
        allows_repeats = sink.allows_repeats();
    }
};

void shelve_sources(std::span<PlacedSource> sources, const fs::path& file, Cohort& cohort) {
    cohort.counts = CountMatrix(cohort.genes.size(), 0);
    ShelfWriter writer(cohort, file);
    for (PlacedSource& source : sources) source.read_into(writer);
    const bool sums_all = std::ranges::all_of(sources, &PlacedSource::allows_repeats);
    cohort.shelf = std::move(writer).finish([&](std::size_t gene, std::size_t cell, std::uint64_t sum) {
        if (sums_all && sum <= max_count) return;
        for (const PlacedSource& source : sources) {
            const auto found = std::ranges::find(source.cells, cell);
            if (found == source.cells.end() || (source.allows_repeats && sum <= max_count)) continue;
            throw InputError(
                fmt::format("{}: the gene {:?} has two counts in cell {}. Keep one entry for it.",
                            source.path.string(), cohort.genes[gene], found - source.cells.begin() + 1));
        }
    });
}

}  // namespace

CohortInput read_cohort(std::span<const fs::path> paths, const CohortReadOptions& options,
                        const Shelving& shelving) {
    if (paths.empty()) throw InputError("there is no input. Name a file or a folder.");
    const std::vector<InputFiles> files = files_of(paths);
    UserTables tables = read_user_tables(options);
    std::vector<CountSource> sources = open_inputs(files, options);

    CohortInput input;
    std::vector<Features> panels;
    std::vector<std::size_t> sizes;
    std::vector<std::uint32_t> places;
    for (CountSource& source : sources) {
        input.inputs.push_back(source.about);
        panels.push_back(std::move(source.features));
        sizes.push_back(source.cell_ids.size());
        places.resize(places.size() + sizes.back(), no_place);
    }
    CommonGenes genes = select_genes(panels, options.gene_ids);
    input.cohort.genes = std::move(genes.names);
    input.dropped_features = std::move(genes.dropped);
    input.unshared_genes = std::move(genes.unshared);
    input.n_renamed_genes = genes.n_renamed;
    const auto kept =
        select_cells(join_tables(sources, files, std::move(tables), named_columns(options)), options, input);
    for (std::uint32_t i = 0; i < kept.size(); ++i) places[kept[i]] = i;

    std::vector<PlacedSource> placed;
    for (std::size_t i = 0, first = 0; i < sources.size(); first += sizes[i++])
        placed.push_back(
            {paths[i], &sources[i], genes.places[i], std::span{places}.subspan(first, sizes[i])});
    const std::size_t n_genes = input.cohort.genes.size();
    if (shelving.new_file && n_genes * kept.size() >= shelving.least_entries &&
        n_genes <= ShelfWriter::max_genes) {
        shelve_sources(placed, shelving.new_file(), input.cohort);
    } else {
        input.cohort.counts = empty_counts(paths.front(), n_genes, kept.size());
        for (PlacedSource& source : placed) source.read_into(input.cohort.counts);
    }
    return input;
}

CohortInput read_cohort(const fs::path& path, const CohortReadOptions& options) {
    return read_cohort(std::span{&path, 1}, options);
}

std::vector<fs::path> cohort_input_files(std::span<const fs::path> paths, const CohortReadOptions& options) {
    std::vector<fs::path> all = options.cells;
    all.push_back(options.samples);
    for (const InputFiles& files : files_of(paths))
        all.insert(all.end(), {files.counts, files.features, files.barcodes, files.cells, files.fovs});
    std::erase(all, fs::path{});
    return all;
}

std::vector<fs::path> cohort_input_files(const fs::path& path, const CohortReadOptions& options) {
    return cohort_input_files(std::span{&path, 1}, options);
}

}  // namespace spide
