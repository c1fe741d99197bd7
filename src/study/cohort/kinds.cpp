#include "study/cohort/kinds.hpp"

#include "study/cohort/domain.hpp"
#include "study/cohort/metrics.hpp"

namespace spide::study {
namespace {

using namespace cohort_table;

using Keys = std::vector<Key>;

Keys operator+(Keys keys, const Keys& more) {
    keys.insert(keys.end(), more.begin(), more.end());
    return keys;
}

Keys point_keys() {
    return {{"design"}, {"layout"}, {"S"}, {"n_per"}, {"beta"}, {"method"}};
}

std::vector<Metric> operator+(std::vector<Metric> metrics, const std::vector<Metric>& more) {
    metrics.insert(metrics.end(), more.begin(), more.end());
    return metrics;
}

/// What an FDP leaves out. They stand beside it wherever effects are planted.
std::vector<Metric> beside_fdp() {
    return {neither(), right_lead()};
}

/// What a generator plants is not known beforehand.
const char* null_or_alt(const Row& row) {
    const auto is_zero = [&](std::string_view size) { return !row.find(size) || row.number(size) == 0; };
    return row.task->generator() ? "generated" : is_zero("beta") && is_zero("effect") ? "null" : "alt";
}

/// What all kinds have in common. `tested` are the keys of the test options that the kind shows.
FamilyKind kind(std::string_view name, const Keys& tested, std::vector<TableSpec> tables,
                TableSpec headline) {
    tables.push_back({"estimation", point_keys() + Keys{own_df_method()}, estimation_metrics()});
    tables.push_back({"gene_outcomes",
                      point_keys(),
                      {recorded("n_genes"), n_untested(), n_failed(), recorded("n_not_converged")}});
    return {
        .name = name,
        .domain = &cohort_domain(),
        .default_arms = {"intercept"},
        .tables = std::move(tables),
        .replicates = {"replicates", point_keys() + tested + Keys{fdr_key()},
                       std::vector{type1(), n_tested(), power_raw(), niche_spec(), tpr(), fdp(), n_disc(),
                                   fdp_all(), any_call(), spurious(), recorded("tau2"), recorded("n_genes"),
                                   n_untested(), n_failed(), recorded("n_not_converged")} +
                           beside_fdp() + estimation_metrics()},
        .headline = std::move(headline)};
}

TableSpec paired_differences() {
    return {"paired_differences",
            point_keys() + Keys{own_df_method(), fdr_key()},
            {type1(), power_raw(), tpr(), fdp(), fdp_all()},
            TableShape::paired};
}

FamilyKind null_kind() {
    const Keys keys{{"design"}, {"layout"}, {"S"}, {"method"}, each_df_method()};
    FamilyKind null =
        kind("null", {each_df_method()},
             {{"null_type1", keys, {type1(), n_tested()}},
              {"null_qq", keys, {{"expected"}, {"observed"}}, TableShape::pooled, {}, null_quantiles},
              {"null_fdr", keys + Keys{fdr_key()}, {any_call(), fdp(), n_disc()}},
              paired_differences()},
             {"", {{"method"}, own_df_method()}, {any_call(), type1()}});
    null.data = {{"beta", 0.0}, {"effect", 0.0}};
    return null;
}

FamilyKind power_kind() {
    const Keys keys = Keys{{"sweep"}} + point_keys() + Keys{each_df_method()};
    const Key control{"control", [](const Row& row) -> std::vector<Value> {
                          return {row.find("layout") && row.text("layout") == "random" ? "TRUE" : "FALSE"};
                      }};
    return kind(
        "power", {each_df_method()},
        {{"power_points", keys, {power_raw()}},
         {"power_fdr", keys + Keys{fdr_key()},
          std::vector{tpr(), fdp(), n_disc(), fdp_all(), any_call()} + beside_fdp()},
         {"power_by_category", keys + Keys{each_category(), fdr_key()}, {tpr(), power_raw(), niche_spec()}},
         {"spatial",
          {{"design"}, {"layout"}, control, {"method"}, each_df_method()},
          {power_raw(), tpr("recall_05"), niche_spec("niche_specificity")},
          TableShape::summary,
          "layout"},
         {"timing",
          {{"design"}, {"n_per"}, {"method"}},
          {recorded("fit_seconds"), recorded("test_seconds"), recorded("n_cells"), recorded("n_genes")},
          TableShape::summary,
          "n_per"},
         paired_differences()},
        {"", {{"method"}, own_df_method()}, std::vector{fdp_all(), tpr()} + beside_fdp()});
}

FamilyKind combiner_kind() {
    const Key arm{"arm", [](const Row& row) -> std::vector<Value> { return {null_or_alt(row)}; }};
    const Keys tested{each_df_method(), each_combiner()};
    return kind("combiner", tested,
                {{"combiner", Keys{arm, {"design"}, {"method"}} + tested + Keys{fdr_key()},
                  std::vector{fdp(), n_disc(), tpr(), fdp_all(), any_call()} + beside_fdp()}},
                {"",
                 {arm, {"method"}, own_df_method(), each_combiner()},
                 std::vector{fdp_all(), tpr()} + beside_fdp()});
}

FamilyKind pql_kind() {
    const Key subsampled{"re.prop", [](const Row& row) -> std::vector<Value> {
                             if (row.number("re.prop") == 1) return {};
                             return {row.number("re.prop")};
                         }};
    FamilyKind pql =
        kind("pql", {own_df_method()},
             {{"pql_timing", {{"S"}, {"n_per"}, {"method"}, {"re.prop"}}, {elapsed(), recorded("tau2")}},
              {"pql_accuracy", {{"method"}, subsampled}, {cor()}}},
             {"", {{"method"}, {"re.prop"}}, {recorded("tau2"), cor()}});
    pql.reference = {{"re.prop", 1.0}};
    return pql;
}

FamilyKind ctresp_kind() {
    const Keys keys{{"design"}, {"layout"}, {"S"}, {"n_per"}, {"beta_ct"}, {"method"}, fdr_key()};
    FamilyKind ctresp = kind("ctresp", {own_df_method(), {"combine"}}, {{"ctresp", keys, {spurious()}}},
                             {"", {{"method"}}, {spurious()}});
    ctresp.data = {{"beta", 0.0}, {"effect", 0.0}};
    ctresp.options = {{"combine", "brown"}, {"df.method", "between"}};
    return ctresp;
}

FamilyKind stress_kind() {
    const Key scenario{"scenario", [](const Row& row) -> std::vector<Value> {
                           return {row.text(row.text("sweep") == "grid" ? "family" : "sweep")};
                       }};
    return kind("stress", {own_df_method()},
                {{"stress",
                  {scenario, {"beta"}, {"method"}, fdr_key()},
                  std::vector{type1(), tpr(), fdp(), any_call(), fdp_all()} + beside_fdp()},
                 paired_differences()},
                {"",
                 {scenario, {"beta"}, {"effect"}, {"method"}},
                 std::vector{fdp_all(), type1(), tpr()} + beside_fdp()});
}

}  // namespace

std::vector<FamilyKind> cohort_kinds() {
    return {null_kind(), power_kind(), combiner_kind(), pql_kind(), ctresp_kind(), stress_kind()};
}

}  // namespace spide::study
