#include "sharing/codes.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <fstream>
#include <system_error>

#include "spide/data/count_shelf.hpp"
#include "store/file.hpp"
#include "work/bytes.hpp"

namespace spide::sharing {
namespace {

namespace fs = std::filesystem;

// Each `code_` function serves both ways: `code` is a ByteWriter with constant values, or a ByteReader.

template <class Code, class Items, class Fields>
void code_each(Code& code, Items& items, const Fields& fields) {
    std::uint64_t size = items.size();
    code(size);
    if constexpr (std::is_same_v<Code, ByteReader>) items.resize(size);
    for (auto& item : items) fields(item);
}

void code_estimate(auto& code, auto& own) {
    code(own.estimate, own.se, own.df_between, own.df_satterthwaite, own.status);
}

void code_programme(auto& code, auto& programme) {
    code(programme.index);
    code_each(code, programme.members, [&](auto& member) { code(member.gene, member.loading); });
    code_each(code, programme.tests,
              [&](auto& test) { code(test.niche, test.estimate, test.se, test.p, test.q); });
}

/// What a blank table lacks.
void code_table(auto& code, auto& table) {
    auto& fit = table.fit;
    code_each(code, fit.bandwidths[0].triplets, [&](auto& triplet) { code_estimate(code, triplet); });
    code(fit.q, fit.patient_slopes.places, fit.patient_slopes.shares);
    for (auto& column : fit.own_columns) code(column.values);
    code_each(code, fit.patient_slopes.values, [&](auto& own) { code(own.slope, own.se); });
    if (fit.programmes)
        code_each(code, *fit.programmes, [&](auto& programme) { code_programme(code, programme); });
    code_each(code, fit.gene_sets, [&](auto& test) {
        code_estimate(code, test.estimate);
        code(test.n_genes, test.p, test.q, test.sigma);
    });
    code_each(code, table.candidates,
              [&](auto& own) { code(own.row, own.lead_row, own.local_fdr, own.finding); });
    for (auto& contrast : table.contrasts) {
        Eigen::Index size = contrast.size();
        code(size);
        if constexpr (!std::is_const_v<std::remove_reference_t<decltype(contrast)>>) contrast.resize(size);
        for (auto& value : contrast) code(value);
    }
}

void code_part(auto& code, auto& part) {
    for (auto& family : part) {
        for (auto& tables : family.tables) {
            for (auto& table : tables) code_table(code, table);
        }
        code_each(code, family.indexes,
                  [&](auto& index) { code(index.question, index.bandwidth, index.pairs, index.evidence); });
        code(family.lacks_genes);
    }
}

void code_outcome(auto& code, auto& outcome) {
    code(outcome.main.indexes, outcome.main.squares, outcome.pooled.indexes, outcome.pooled.squares);
}

void code_column(ByteWriter& write, const SampleColumn& column) {
    write(column.name, column.levels, column.values.index());
    std::visit([&](const auto& values) { write(values); }, column.values);
}

void code_column(ByteReader& read, SampleColumn& column) {
    read(column.name, column.levels);
    if (read.next<std::size_t>() == 1) column.values.emplace<1>();
    std::visit([&](auto& values) { read(values); }, column.values);
}

void code_cohort(auto& code, auto& cohort) {
    code(cohort.genes, cohort.types, cohort.reference_condition, cohort.tested_condition);
    code_each(code, cohort.cells,
              [&](auto& cell) { code(cell.x, cell.y, cell.sample, cell.type, cell.section); });
    code_each(code, cohort.samples,
              [&](auto& sample) { code(sample.name, sample.responder, sample.stratum); });
    code_each(code, cohort.sample_columns, [&](auto& column) { code_column(code, column); });
    code_each(code, cohort.gene_sets, [&](auto& set) { code(set.name, set.genes); });
}

/// All but its file's name.
void code_shelf(auto& code, auto& shelf) {
    code_each(code, shelf.blocks, [&](auto& block) { code(block.offset, block.n_words, block.type); });
    code(shelf.n_entries, shelf.places, shelf.is_muted);
    const auto code_row = [&](auto& row) { code(row); };
    code_each(code, shelf.summary.totals, code_row);
    code_each(code, shelf.summary.detections, code_row);
    code_each(code, shelf.summary.is_seen, code_row);
    code_each(code, shelf.summary.depths, code_row);
}

void save_bytes(const fs::path& path, std::string_view bytes) {
    File file(path, O_WRONLY | O_CREAT | O_TRUNC);
    file.write(bytes);
    file.close();
}

/// Densities are most of a cohort, so they go between file and memory without a copy.
fs::path densities_file(const fs::path& folder, std::size_t number) {
    return folder / fmt::format("densities-{}", number);
}

}  // namespace

std::string part_to_bytes(const IndexPart& part) {
    ByteWriter write;
    code_part(write, part);
    return write.take();
}

void part_from_bytes(std::string_view bytes, IndexPart& part) {
    ByteReader read(bytes);
    code_part(read, part);
}

std::string outcome_to_bytes(const NullOutcome& outcome) {
    ByteWriter write;
    code_outcome(write, outcome);
    return write.take();
}

NullOutcome outcome_from_bytes(std::string_view bytes) {
    ByteReader read(bytes);
    NullOutcome outcome;
    code_outcome(read, outcome);
    return outcome;
}

std::string labels_to_bytes(const Cohort& cohort) {
    ByteWriter write;
    code_cohort(write, cohort);
    return write.take();
}

void save_cohort(const Cohort& cohort, const fs::path& folder) {
    const auto shelf = cohort.shelf ? cohort.shelf : shelve_counts(cohort, folder / "shared-counts");
    ByteWriter write;
    code_cohort(write, cohort);
    code_shelf(write, *shelf);
    std::vector<double> sigmas;
    for (const auto& known : cohort.known_densities) {
        const std::span values{known->values};
        save_bytes(densities_file(folder, sigmas.size()),
                   {reinterpret_cast<const char*>(values.data()), values.size_bytes()});
        sigmas.push_back(known->sigma);
    }
    write(fs::absolute(shelf->file).string(), sigmas);
    save_bytes(folder / "cohort", write.take());
}

Cohort load_cohort(const fs::path& folder) {
    Cohort cohort;
    CountShelf shelf;
    std::vector<double> sigmas;
    {
        const std::string bytes = File(folder / "cohort", O_RDONLY).read_to_end();
        ByteReader read(bytes);
        code_cohort(read, cohort);
        code_shelf(read, shelf);
        shelf.file = read.next<std::string>();
        read(sigmas);
    }
    cohort.counts = CountMatrix(cohort.genes.size(), 0);
    cohort.shelf = std::make_shared<const CountShelf>(std::move(shelf));
    for (const double sigma : sigmas) {
        LogDensities densities{sigma, std::vector<float>(cohort.cells.size() * cohort.types.size())};
        const fs::path path = densities_file(folder, cohort.known_densities.size());
        if (!std::ifstream(path, std::ios::binary)
                 .read(reinterpret_cast<char*>(densities.values.data()),
                       static_cast<std::streamsize>(std::span{densities.values}.size_bytes())))
            throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
        cohort.known_densities.push_back(std::make_shared<const LogDensities>(std::move(densities)));
    }
    return cohort;
}

}  // namespace spide::sharing
