// A rank's side of a shared fit.

#include <fmt/format.h>

#include "numerics/stopwatch.hpp"
#include "sharing/codes.hpp"
#include "sharing/pieces.hpp"
#include "spide/data/count_shelf.hpp"
#include "spide/error.hpp"
#include "spide/sharing/fit_folder.hpp"

namespace spide {
namespace {

class FitWorker {
public:
    FitWorker(Cohort cohort, const ProcedureMaker& procedure_for, const AnalysisOptions& analysis,
              std::size_t n_permutations)
        : cohort_(std::move(cohort)),
          procedure_(procedure_for(cohort_)),
          options_(fit_options_of(procedure_, analysis)),
          nulls_(cohort_, procedure_, n_permutations) {
        if (procedure_.method.works_by_type) return;
        cohort_.counts = unshelved_counts(cohort_);
        cohort_.shelf.reset();
    }

    [[nodiscard]] std::string result_of(sharing::Piece piece) const {
        if (piece.null) return sharing::outcome_to_bytes(nulls_.fit({*piece.null, piece.number}));
        IndexFitter fitter(cohort_, options_);
        IndexPart part = fitter.fit_part(piece.number);
        fitter.settle(part);
        return sharing::part_to_bytes(part);
    }

private:
    Cohort cohort_;
    Procedure procedure_;
    FitOptions options_;
    NullSets nulls_;
};

}  // namespace

JobFunction fit_job_function(const std::filesystem::path& cohort_folder,
                             const std::filesystem::path& results_folder, const ProcedureMaker& procedure_for,
                             const AnalysisOptions& analysis, std::size_t n_permutations) {
    if (!std::filesystem::exists(cohort_folder)) {
        throw InputError(fmt::format("it cannot see {}. Give --out a folder that all hosts share.",
                                     cohort_folder.string()));
    }
    const auto worker = std::make_shared<FitWorker>(sharing::load_cohort(cohort_folder), procedure_for,
                                                    analysis, n_permutations);
    return [worker, results_folder](JobId id) {
        const Stopwatch stopwatch;
        const sharing::Piece piece = sharing::Piece::of(id);
        sharing::save_piece(results_folder, piece, worker->result_of(piece));
        Record record;
        record.seconds = stopwatch.seconds();
        return record;
    };
}

}  // namespace spide
