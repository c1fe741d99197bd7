#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

/// The linear mixed model of Rogers et al. (2026) for one value in each sample: a mean for each condition and
/// tissue, covariates, and a random intercept for each subject.
namespace spide::linear {

struct SampleLabels {
    std::string subject;
    std::string condition;
    std::string tissue;
};

/// One of the two vectors has a value for each sample, and the other is empty.
struct Covariate {
    std::string name;
    std::vector<double> numbers{};
    std::vector<std::string> words{};
};

/// A condition and a tissue that some sample has, as places in the design's lists.
struct Cell {
    std::size_t condition = 0;
    std::size_t tissue = 0;

    friend bool operator==(Cell, Cell) = default;
};

struct Contrast {
    /// "b-a|c" is b less a within c, and "b-a*d-c" a difference of differences.
    std::string name;
    std::vector<double> weights;  ///< The weight of each cell's mean in the contrast.
    /// The cell that is subtracted; none for a difference of differences.
    std::optional<std::size_t> reference{};
    bool within_subjects = false;  ///< Whether some subject is in both of its two cells.
};

/// The sections of one subject in one cell. They are averaged, since they are no replicates.
struct Unit {
    std::size_t subject = 0;
    std::size_t cell = 0;
    std::vector<std::size_t> samples{};
    std::vector<double> covariates{};  ///< Less their means over the units; words become indicators.
};

/// Subjects, conditions and tissues are in order of first appearance, and contrasts are later less earlier.
struct Design {
    static constexpr std::size_t max_samples = 2000;
    static constexpr std::size_t max_contrasts = 500;

    std::size_t n_samples = 0;
    std::vector<std::string> subjects{};
    std::vector<std::string> conditions{};
    std::vector<std::string> tissues{};
    std::vector<Cell> cells{};
    std::vector<Unit> units{};
    /// Pairs of conditions within each tissue, pairs of tissues within each condition, then differences of
    /// those differences.
    std::vector<Contrast> contrasts{};

    /// Whether a subject has several units. If none has, the model is least squares.
    [[nodiscard]] bool is_mixed() const { return units.size() > subjects.size(); }
    /// Such as "treated, medial", without a factor that has one level.
    [[nodiscard]] std::string name_of(Cell cell) const;
};

/// Throws InputError, with the cause, for a design that cannot be fitted.
[[nodiscard]] Design make_design(std::span<const SampleLabels> samples,
                                 std::span<const Covariate> covariates = {});

/// Sentences on what can be fitted but may be a slip: cells of fewer than three subjects, and subjects under
/// two conditions.
[[nodiscard]] std::vector<std::string> design_warnings(const Design& design);

}  // namespace spide::linear
