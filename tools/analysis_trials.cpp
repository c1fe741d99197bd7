// The parts of tools/benchmark_analysis, and the trials of `spide compare` that docs/trials.md reports.
//
//   analysis_trials model FOLDER            times the mixed model, and writes its input there
//   analysis_trials write FOLDER N LAYOUT   writes N full-size images, continuous or processed, and sheets
//   analysis_trials read FILE...            reads each as `spide segment` does
//   analysis_trials recall FOLDER N         N full-size studies, against the simulated study's own analysis
//   analysis_trials null FOLDER N           N small studies with nothing planted, under the default settings

#include <fmt/format.h>

#include <ctime>
#include <numeric>

#include "spide/io/csv.hpp"
#include "spide/io/imzml.hpp"
#include "spide/simulate/roi_means.hpp"
#include "spide/study/study.hpp"
#include "study/image/rois.hpp"
#include "support/imaging_study.hpp"

namespace spide {
namespace {

namespace fs = std::filesystem;

void time_model(const fs::path& folder) {
    const auto labels = roi_means_labels({});
    const linear::FeatureTable means = simulate_roi_means({.var_subject = 70, .var_residual = 70}, Seed{1});
    constexpr int n_repeats = 50;
    const std::clock_t start = std::clock();
    for (int i = 0; i < n_repeats; ++i)
        std::ignore = linear::fit_features(linear::make_design(labels), means);
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    fmt::print("{}\n", seconds / n_repeats / static_cast<double>(means.n_features()));

    const linear::Fits fits = linear::fit_features(linear::make_design(labels), means);
    CsvWriter csv(folder / "means.csv");
    csv.row("feature", "subject", "condition", "tissue", "y", "p");
    for (std::size_t j = 0; j < means.n_features(); ++j) {
        for (std::size_t i = 0; i < labels.size(); ++i) {
            csv.row(j, labels[i].subject, labels[i].condition, labels[i].tissue, means.of(j)[i],
                    fits.contrasts[0][j].p);
        }
    }
    csv.close();
}

void write_files(const fs::path& folder, std::size_t n_files, bool processed) {
    const ImageParameters parameters;
    Stream shifts(Seed{1}, Purpose::positions);
    CsvWriter sheet(folder / "design.csv");
    sheet.row("file", "subject", "condition", "tissue");
    for (std::size_t file = 0; file < n_files; ++file) {
        const double factor = 1 + shifts.uniform(-5e-6, 5e-6);
        std::vector<double> mz(parameters.n_features);
        for (std::size_t j = 0; j < mz.size(); ++j) mz[j] = test::ion_mz(j) * factor;
        const std::size_t sample = file % n_image_samples;
        const std::string name = fmt::format("m{}.imzML", file + 1);
        write_imzml(folder / name, ImageSimulator(parameters, Seed{file / n_image_samples}).draw(sample),
                    {mz, processed});
        sheet.row(name, file / 2, is_treated(sample) ? "treated" : "control",
                  file % 2 == 0 ? "lateral" : "medial");
    }
    sheet.close();
}

/// The features whose call differs from that of the study's test, on the means that were planted.
std::size_t n_other_calls(const compare::Results& results, const ImageSimulator& simulator,
                          std::span<const std::size_t> samples) {
    std::vector<std::vector<double>> means(n_image_samples);
    study::KeptSamples groups;
    for (const std::size_t sample : samples) groups[is_treated(sample) ? 1 : 0].push_back(sample);
    for (std::size_t sample = 0; sample < means.size(); ++sample)
        means[sample] = simulator.targets(sample).roi_mean;
    const std::vector<double> q = study::test_condition(means, groups).q;
    std::size_t n = 0;
    for (std::size_t j = 0; j < q.size(); ++j)
        n += results.is_called(results.fits.contrasts[0].at(j)) != (q[j] < 0.05) ? 1 : 0;
    return n;
}

void try_recall(const fs::path& folder, std::size_t n_studies) {
    const Study study(
        fmt::format(R"({{"replicates": {}, "families": {{"msi": {{"arms": ["marker"]}}}}}})", n_studies), "");
    const ImageParameters parameters;
    compare::Options by_markers = test::plain_means(compare::RoiSource::markers);
    by_markers.markers = {fmt::to_string(test::ion_mz(0))};
    by_markers.lowered = {fmt::to_string(test::ion_mz(n_raised_features(parameters)))};
    std::vector<std::size_t> all(n_image_samples);
    std::iota(all.begin(), all.end(), 0);

    fmt::print("features,calls,other_calls,arm_tp,markers_tp_same_8,markers_tp_all_16\n");
    for (const Job& job : study.jobs()) {
        const Seed seed = study.data_set(job).seed;
        const ImageSimulator simulator(parameters, seed);
        test::write_imaging_study(folder, parameters, seed);
        const Record arm = study.run(job);
        std::vector<std::size_t> kept;
        for (const float sample : arm.arrays.at("kept")) kept.push_back(static_cast<std::size_t>(sample) - 1);
        const auto found = [&](std::span<const std::size_t> samples) {
            return test::true_calls(test::compare_images(test::sheet_of_samples(folder, samples), by_markers),
                                    simulator.truth());
        };
        const compare::Results by_masks = test::compare_images(test::sheet_of_samples(folder, all),
                                                               test::plain_means(compare::RoiSource::mask));
        fmt::print("{},{},{},{},{},{}\n", by_masks.measured.listed.size(), by_masks.n_called(0),
                   n_other_calls(by_masks, simulator, all), arm.arrays.at("confusion").at(4), found(kept),
                   found(all));
    }
}

void try_null(const fs::path& folder, std::size_t n_studies) {
    std::map<std::string, std::size_t> n_with_call;
    for (std::uint64_t seed = 1; seed <= n_studies; ++seed) {
        test::write_imaging_study(folder, {.n_features = 120, .width = 20, .height = 20, .effect = 0},
                                  Seed{seed});
        const compare::Results results =
            test::compare_images(test::sheet_of_tissues(folder), {.roi = compare::RoiSource::mask});
        for (std::size_t c = 0; c < results.fits.contrasts.size(); ++c)
            n_with_call[results.sheet.design.contrasts[c].name] += results.n_called(c) > 0 ? 1 : 0;
    }
    for (const auto& [name, n] : n_with_call) fmt::print("{}: a call in {} of {}\n", name, n, n_studies);
}

bool run_trial(const std::vector<std::string>& words) {
    if (words.size() < 2) return false;
    if (words[0] == "read") {
        for (const std::string& file : std::span(words).subspan(1)) std::ignore = read_imzml(file);
    } else if (words[0] == "model") {
        time_model(words[1]);
    } else if (words[0] == "write" && words.size() == 4) {
        write_files(words[1], std::stoul(words[2]), words[3] == "processed");
    } else if ((words[0] == "recall" || words[0] == "null") && words.size() == 3) {
        (words[0] == "recall" ? try_recall : try_null)(words[1], std::stoul(words[2]));
    } else {
        return false;
    }
    return true;
}

}  // namespace
}  // namespace spide

int main(int argc, char** argv) try {
    if (spide::run_trial({argv + 1, argv + argc})) return 0;
    std::fputs("The head of tools/analysis_trials.cpp lists the arguments.\n", stderr);
    return 2;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
