#include "vendor_folders.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "hdf5_tree.hpp"
#include "spide/io/csv.hpp"

namespace spide::test {
namespace {

namespace fs = std::filesystem;

/// The cells of one sample, with a last gene that is a control.
Cohort slide_of(const Cohort& cohort, std::uint32_t sample, const char* control) {
    Cohort slide{{}, cohort.genes, {}, {}, cohort.types};
    slide.genes.emplace_back(control);
    slide.counts =
        CountMatrix(slide.genes.size(),
                    static_cast<std::size_t>(std::ranges::count(cohort.cells, sample, &Cell::sample)));
    for (std::size_t cell = 0; cell < cohort.cells.size(); ++cell) {
        if (cohort.cells[cell].sample != sample) continue;
        for (std::size_t gene = 0; gene < slide.genes.size(); ++gene)
            slide.counts.set(gene, slide.cells.size(),
                             gene < cohort.genes.size() ? cohort.counts.at(gene, cell) : 1);
        slide.cells.push_back(cohort.cells[cell]);
    }
    return slide;
}

void end_with_genes(CsvWriter& csv, const Cohort& slide) {
    for (const std::string& gene : slide.genes) csv.field(gene);
    csv.end_row();
}

void end_with_counts(CsvWriter& csv, const Cohort& slide, std::size_t cell) {
    for (std::size_t gene = 0; gene < slide.genes.size(); ++gene) csv.field(slide.counts.at(gene, cell));
    csv.end_row();
}

/// Each returns the ids as a table of types would have them.
std::vector<std::string> write_xenium(const fs::path& folder, const Cohort& slide) {
    Hdf5Tree tree = tenx_tree(slide);
    tree["matrix/features/feature_type"].values.value().texts.back() = "Negative Control Probe";
    write_tree(folder / "cell_feature_matrix.h5", tree);
    std::vector<std::string> ids = tree["matrix/barcodes"].values.value().texts;
    CsvWriter cells(folder / "cells.csv.gz");
    cells.row("cell_id", "x_centroid", "y_centroid", "transcript_counts");
    for (std::size_t i = ids.size(); i-- > 0;) cells.row(ids[i], slide.cells[i].x, slide.cells[i].y, 0);
    cells.close();
    return ids;
}

std::vector<std::string> write_cosmx(const fs::path& folder, const Cohort& slide) {
    const auto [left, right] = std::ranges::minmax(slide.cells, {}, &Cell::x);
    std::vector<std::pair<int, int>> keys;
    std::array<int, 2> n_cells{};
    std::vector<std::string> ids;
    CsvWriter counts(folder / "GSM1_run_exprMat_file.csv.gz");
    counts.fields("fov", "cell_ID");
    end_with_genes(counts, slide);
    counts.fields(1, 0);
    end_with_counts(counts, slide, 0);
    for (std::size_t i = 0; i < slide.cells.size(); ++i) {
        const bool is_right = 2 * slide.cells[i].x > left.x + right.x;
        const auto [fov, number] = keys.emplace_back(is_right ? 2 : 1, ++n_cells[is_right ? 1 : 0]);
        ids.push_back(fmt::format("c_1_{}_{}", fov, number));
        counts.fields(fov, number);
        end_with_counts(counts, slide, i);
    }
    counts.close();
    CsvWriter cells(folder / "GSM1_run_metadata_file.csv.gz");
    cells.row("cell_ID", "Area", "Area.um2", "CenterX_global_px", "CenterY_global_px", "fov");
    for (std::size_t i = ids.size(); i-- > 0;)
        cells.row(keys[i].second, 640, 10, 8 * slide.cells[i].x, 8 * slide.cells[i].y, keys[i].first);
    cells.close();
    return ids;
}

std::vector<std::string> write_merscope(const fs::path& folder, const Cohort& slide) {
    std::vector<std::string> ids;
    CsvWriter counts(folder / "cell_by_gene.csv");
    counts.field("cell");
    end_with_genes(counts, slide);
    for (std::size_t i = 0; i < slide.cells.size(); ++i) {
        counts.field(ids.emplace_back(fmt::format("2317032900000{:06}", i)));
        end_with_counts(counts, slide, i);
    }
    counts.close();
    CsvWriter cells(folder / "cell_metadata.csv");
    cells.row("EntityID", "fov", "center_x", "center_y");
    for (std::size_t i = ids.size(); i-- > 0;) cells.row(ids[i], "", slide.cells[i].x, slide.cells[i].y);
    cells.close();
    return ids;
}

}  // namespace

VendorCohort write_vendor_cohort(const fs::path& root, const Cohort& cohort, CohortFormat vendor) {
    const auto [write, control] = vendor == CohortFormat::xenium
                                      ? std::pair{&write_xenium, "NegControlProbe_00074"}
                                  : vendor == CohortFormat::cosmx ? std::pair{&write_cosmx, "NegPrb3"}
                                                                  : std::pair{&write_merscope, "Blank-12"};
    VendorCohort written{{}, {.cells = {root / "types.csv"}, .samples = root / "clinical.csv"}};
    fs::create_directories(root);
    CsvWriter types(written.options.cells[0]);
    CsvWriter clinical(written.options.samples);
    types.row("section", "cell_id", "cell_type");
    clinical.row("section", "patient", "condition");
    for (std::uint32_t sample = 0; sample < cohort.samples.size(); ++sample) {
        const std::string name = fmt::format("slide{}", sample);
        fs::create_directories(written.folders.emplace_back(root / name));
        const Cohort slide = slide_of(cohort, sample, control);
        const auto ids = write(written.folders.back(), slide);
        for (std::size_t i = 0; i < ids.size(); ++i)
            types.row(name, ids[i], cohort.types[slide.cells[i].type]);
        clinical.row(name, cohort.samples[sample].name,
                     cohort.samples[sample].responder ? cohort.tested_condition : cohort.reference_condition);
    }
    types.close();
    clinical.close();
    return written;
}

}  // namespace spide::test
