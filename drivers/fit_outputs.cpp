#include "fit_outputs.hpp"

#include <functional>
#include <utility>

#include "spide/io/fit_tables.hpp"
#include "spide/io/triplet_table.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* triplets_file = "triplets.csv";
constexpr const char* calls_file = "calls.csv";
constexpr const char* gene_sets_file = "gene_sets.csv";
constexpr const char* slopes_file = "patient_slopes.csv";
constexpr const char* programmes_file = "programmes.csv";
constexpr const char* programme_genes_file = "programme_genes.csv";
constexpr const char* dropout_file = "dropout.csv";
constexpr const char* calibration_file = "calibration.csv";
constexpr const char* report_file = "report.html";

}  // namespace

OutputPlan plan_fit_outputs(fs::path folder, std::vector<fs::path> inputs, bool force) {
    return {.folder = std::move(folder),
            .names = {calls_file, triplets_file, gene_sets_file, slopes_file, programmes_file,
                      programme_genes_file, dropout_file, calibration_file, report_file},
            .inputs = std::move(inputs),
            .force = force};
}

void write_fit(OutputSet& outputs, const report::FitReport& results) {
    const Cohort& cohort = results.input.cohort;
    const Analysis& analysis = results.analysis;
    outputs.write([&](const fs::path& aside) {
        // These two use all threads on their own.
        write_triplet_table(aside / triplets_file, cohort, analysis.tables(), analysis.fdr);
        const report::Page page = report::fit_page(results);
        std::vector<std::function<void()>> writers{
            [&] { write_call_table(aside / calls_file, cohort, analysis.tables(), analysis.fdr); },
            [&] { write_dropout(aside / dropout_file, cohort, analysis); },
            [&] { report::write_page(page, aside / report_file); }};
        if (!analysis.slopes.empty())
            writers.emplace_back([&] { write_patient_slopes(aside / slopes_file, cohort, analysis); });
        if (analysis.fit.programmes) {
            writers.emplace_back([&] {
                write_programmes(aside / programmes_file, cohort, analysis);
                write_programme_genes(aside / programme_genes_file, cohort, analysis);
            });
        }
        if (!cohort.gene_sets.empty())
            writers.emplace_back([&] { write_gene_sets(aside / gene_sets_file, cohort, analysis); });
        parallel_for(writers.size(), [&](std::size_t i) { writers[i](); });
    });
}

void write_check(OutputSet& outputs, const report::FitReport& results) {
    outputs.write([&](const fs::path& aside) {
        write_calibration(aside / calibration_file, results.input.cohort, results.analysis,
                          *results.calibration);
        report::write_page(report::fit_page(results), aside / report_file);
    });
}

}  // namespace spide::cli
