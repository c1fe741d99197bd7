#pragma once

#include <memory>
#include <vector>

#include "model/ebslopes/family.hpp"
#include "model/inputs/type_selection.hpp"

namespace spide {

/// All that `ebslopes` finds in one index type on its own: the results of each family of questions.
using IndexPart = std::vector<FamilyResults>;

/// Fits one index type after another. A part needs only its own type's counts.
class IndexFitter {
public:
    /// Both must outlive the fitter. Throws InputError where the options do not suit the cohort.
    IndexFitter(const Cohort& cohort, const FitOptions& options);

    /// Those that have a niche to be tested on.
    [[nodiscard]] std::vector<std::uint32_t> index_types() const;
    /// With nothing tested: of one index type, or else of all.
    [[nodiscard]] IndexPart blank_part(std::optional<std::uint32_t> type) const;
    [[nodiscard]] IndexPart fit_part(std::uint32_t type);
    /// Settles every GatedIndex, which leaves only plain numbers.
    void settle(IndexPart& part) const;

    [[nodiscard]] std::span<const LabellingList> labellings(std::size_t family) const {
        return labellings_[family];
    }
    [[nodiscard]] const std::vector<std::string>& warnings() const { return questions_.warnings; }

private:
    void answer(const GeneSums& genes, const Spillover& spillover, std::size_t family, GatedIndex place,
                FamilyResults& results) const;

    const Cohort* cohort_;
    const FitOptions* options_;
    Questions questions_;
    TypeSelection types_;
    std::vector<std::vector<LabellingList>> labellings_;  ///< For each family and question.
    TypeMeans means_;
    std::vector<std::shared_ptr<const LogDensities>> densities_;  ///< For each bandwidth, once needed.
};

/// Holds parts outside a fit, so that they can come from other processes or from an earlier run.
class PartKeeper {
public:
    virtual ~PartKeeper() = default;

    /// Hears of all index types before it is asked for any.
    virtual void prepare(std::span<const std::uint32_t> types) = 0;
    /// Fills in a blank part, if it has that type's.
    [[nodiscard]] virtual bool find(std::uint32_t type, IndexPart& part) = 0;
    /// Whether a part that has just been fitted is worth keeping.
    [[nodiscard]] virtual bool wants_parts() const = 0;
    /// The part is settled.
    virtual void keep(std::uint32_t type, const IndexPart& part) = 0;
};

}  // namespace spide
