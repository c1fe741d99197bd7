#pragma once

#include <filesystem>

#include "spide/analysis/calibration.hpp"

/// The CSV files of `spide fit` other than triplets.csv. docs/fit.md describes their columns.
namespace spide {

/// A row for each leading triplet and each sample. The analysis must have slopes.
void write_patient_slopes(const std::filesystem::path& path, const Cohort& cohort, const Analysis& analysis);

/// A row for each programme and each tested niche. Programmes are numbered from 1, through all tables.
void write_programmes(const std::filesystem::path& path, const Cohort& cohort, const Analysis& analysis);

/// A row for each gene of each programme, from the largest loading down.
void write_programme_genes(const std::filesystem::path& path, const Cohort& cohort, const Analysis& analysis);

/// A row for each gene set and pair of types, in each table that tests them.
void write_gene_sets(const std::filesystem::path& path, const Cohort& cohort, const Analysis& analysis);

/// A row for each index type and each sample.
void write_dropout(const std::filesystem::path& path, const Cohort& cohort, const Analysis& analysis);

/// A row for each criterion under each null, and for each share that explains one.
void write_calibration(const std::filesystem::path& path, const Cohort& cohort, const Analysis& analysis,
                       const Calibration& calibration);

}  // namespace spide
