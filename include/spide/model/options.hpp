#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace spide {

enum class DesignKind {
    celltype_response,  ///< Each cell type has its own flat response to the condition.
    niche_only,         ///< All types share one flat response; the older published design.
};

/// How `slopes` allows for the depth of cells.
enum class Depth {
    library,  ///< The log of a cell's total count is a covariate.
    none,
};

/// Which triplets `slopes` may call for a difference between the conditions: those whose mean slope is
/// called, those whose slopes differ between patients, either, or all.
enum class Screen { either, pooled, heterogeneity, all };

/// What `ebslopes` tests. Each has an error rate of its own.
struct ChosenTests {
    bool condition = true;   ///< Does a gene's slope depend on the condition?
    bool pooled = false;     ///< Does it have a slope at all?
    bool gene_sets = false;  ///< The same questions of Cohort::gene_sets.
};

/// The condition: the cohort's own, or one of the simulator's columns of the samples.
enum class ConditionChoice { given, stage, score };

/// Hears, on the thread that started a fit, which share of one of its steps is done. A step starts at 0.
using ProgressListener = std::function<void(std::string_view step, double share)>;

/// Which triplets a fit keeps the patients' slopes of: at least the leading ones by q and then by p.
struct WantedSlopes {
    std::size_t n_leading = 0;
    double fdr = 0.05;  ///< The level at which q will be set, where it depends on that.
};

class PartKeeper;
class FitMemo;

/// What changes a fit. The defaults are those of the spiDE study.
struct FitOptions {
    std::vector<double> sigma{50};  ///< Bandwidths of the niche densities; each is fitted alone.
    DesignKind design = DesignKind::celltype_response;
    double re_prop = 0.2;            ///< Share of each (sample, type) that the variance components use.
    std::size_t re_maxit = 2;        ///< Most passes of the variance components' loop.
    std::size_t psi_cells = 500;     ///< Size of the subsample that dispersions come from.
    std::size_t min_cells = 30;      ///< Fewest cells of a (sample, type) that `twostage` regresses.
    std::vector<std::string> index;  ///< Types to test as index; empty means all.
    std::vector<std::string> niche;  ///< Types to use as niche; empty means all.
    Depth depth = Depth::library;
    Screen screen = Screen::either;
    ChosenTests tests = {};
    ConditionChoice condition = ConditionChoice::given;
    std::vector<std::string> covariates = {};  ///< Names of Cohort::sample_columns.

    // The rest changes no estimate and no call.

    WantedSlopes patient_slopes = {};
    /// The memory in which `ebslopes` may keep scores until it knows how many labellings they need. An index
    /// type whose scores do not fit goes through all labellings at once.
    std::size_t gate_bytes = std::size_t{1} << 30U;
    PartKeeper* parts = nullptr;        ///< Where a Method that has parts looks for them, and leaves them.
    ProgressListener on_progress = {};  ///< May be empty.
    FitMemo* memo = nullptr;            ///< Of earlier fits of this cohort and seed.
};

enum class DfMethod { between, satterthwaite };

enum class Combiner {
    cauchy,            ///< Of two-sided p-values.
    cauchy_one_sided,  ///< For up and down apart; the published `niche-only` rows used it.
    brown,             ///< For up and down apart.
};

/// What changes only the testing of a fit, so that one fit serves every choice.
struct TestOptions {
    DfMethod df_method = DfMethod::satterthwaite;
    Combiner combine = Combiner::cauchy;
};

}  // namespace spide
