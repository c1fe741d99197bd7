#pragma once

#include "study/tables/family_kind.hpp"

/// The keys and metrics of cohort tables; docs/tables.md defines them.
namespace spide::study::cohort_table {

/// A row for each choice, unless the scenario makes one or the method has none.
[[nodiscard]] Key each_df_method();
/// Only the choice that the arm would test with.
[[nodiscard]] Key own_df_method();
/// Cauchy and Brown, unless the scenario chooses.
[[nodiscard]] Key each_combiner();
/// "all" and each gene category; metrics of planted genes then cover that category.
[[nodiscard]] Key each_category();

/// One of the record's own metrics.
[[nodiscard]] Metric recorded(std::string_view name);

[[nodiscard]] Metric type1();
[[nodiscard]] Metric n_tested();
[[nodiscard]] Metric n_untested();
[[nodiscard]] Metric n_failed();
[[nodiscard]] Metric power_raw();
[[nodiscard]] Metric niche_spec(std::string_view name = "niche_spec");
[[nodiscard]] Metric tpr(std::string_view name = "tpr");
[[nodiscard]] Metric n_disc();
[[nodiscard]] Metric fdp();
[[nodiscard]] Metric fdp_all();
[[nodiscard]] Metric neither();
[[nodiscard]] Metric right_lead();
[[nodiscard]] std::vector<Metric> estimation_metrics();
[[nodiscard]] Metric any_call();
[[nodiscard]] Metric spurious();
[[nodiscard]] Metric elapsed();
[[nodiscard]] Metric cor();

/// The columns `expected` and `observed`: −log10 quantiles of the pooled null p-values.
[[nodiscard]] std::vector<std::vector<double>> null_quantiles(const Row& row,
                                                              std::span<const Record* const> records);

}  // namespace spide::study::cohort_table
