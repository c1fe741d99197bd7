#include "model/ebslopes/gate.hpp"

#include <algorithm>
#include <optional>

#include "model/ebslopes/constants.hpp"
#include "numerics/blocks.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

/// The labellings that share one reading of an index type's scores.
constexpr std::size_t batch_size = 8;

/// Gives every pair's evidence under labellings.
class EvidenceTable {
public:
    explicit EvidenceTable(std::span<const IndexScores> indexes)
        : indexes_(indexes), workspaces_(thread_count()) {
        for (const IndexScores& index : indexes) starts_.push_back(starts_.back() + index.niches.size());
    }

    /// One row for each labelling.
    [[nodiscard]] std::vector<std::vector<double>> rows(std::span<const Eigen::VectorXd> labellings) {
        std::vector rows(labellings.size(), std::vector<double>(starts_.back()));
        const std::size_t n_batches = blocks_for(labellings.size(), batch_size);
        parallel_for(indexes_.size() * n_batches, [&](std::size_t task, std::size_t thread) {
            const std::size_t first = task % n_batches * batch_size;
            const std::size_t size = std::min(batch_size, labellings.size() - first);
            fill(task / n_batches, labellings.subspan(first, size), std::span{rows}.subspan(first, size),
                 workspaces_[thread]);
        });
        return rows;
    }

private:
    struct Workspace {
        std::vector<ContrastScores> raw;
        std::optional<Adjustment> adjustment;
    };

    void fill(std::size_t number, std::span<const Eigen::VectorXd> labellings,
              std::span<std::vector<double>> rows, Workspace& workspace) const {
        const IndexScores& index = indexes_[number];
        auto& [raw, adjustment] = workspace;
        if (!adjustment) {
            raw.assign(batch_size, blank_scores(index.scores));
            adjustment.emplace(index.scores.n_genes, index.scores.n_slopes);
        }
        std::vector<Eigen::VectorXd> contrasts;
        for (const Eigen::VectorXd& labels : labellings)
            contrasts.push_back(index.scores.design.contrast(labels));
        score_contrasts(index.scores, contrasts, raw);
        for (std::size_t i = 0; i < contrasts.size(); ++i) {
            // All patients with this type may have drawn one condition.
            if (contrasts[i].isZero(0)) continue;
            adjustment->fit(index, contrasts[i], raw[i]);
            for (std::size_t pair = starts_[number]; const std::uint32_t niche : index.niches)
                rows[i][pair++] = adjustment->evidence(niche);
        }
    }

    std::span<const IndexScores> indexes_;
    std::vector<std::size_t> starts_{0};  ///< Of each index type's pairs.
    std::vector<Workspace> workspaces_;
};

}  // namespace

StepDown::StepDown(std::vector<double> observed)
    : observed_(std::move(observed)), order_(ascending_order(observed_)), tallies_(observed_.size()) {}

void StepDown::add(std::span<const double> permuted) {
    // Labellings that are the same for an index type's patients must tie, whatever the rounding.
    constexpr double tie = 1 - 1e-5;
    if (is_decided()) return;
    double largest = 0;
    for (const std::size_t i : order_) {
        largest = std::max(largest, permuted[i]);
        Tally& tally = tallies_[i];
        if (tally.n_losses == ebslopes_constants.n_losses) continue;
        ++tally.n_trials;
        if (largest >= tie * observed_[i]) ++tally.n_losses;
    }
}

bool StepDown::is_decided() const {
    return tallies_[order_.back()].n_losses == ebslopes_constants.n_losses;
}

std::vector<double> StepDown::p_values() const {
    std::vector<double> p(order_.size());
    double largest = 0;
    for (std::size_t rank = order_.size(); rank-- > 0;) {
        const std::size_t i = order_[rank];
        const auto [n_losses, n_trials] = tallies_[i];
        // A test that ran to its end counts the real labelling too.
        const std::size_t real = n_losses < ebslopes_constants.n_losses ? 1 : 0;
        p[i] = largest =
            std::max(largest, static_cast<double>(n_losses + real) / static_cast<double>(n_trials + real));
    }
    return p;
}

std::vector<double> gate_pairs(std::span<const IndexScores> indexes, const Eigen::VectorXd& real,
                               std::span<const Eigen::VectorXd> others, const ProgressListener& on_progress) {
    EvidenceTable table(indexes);
    StepDown test(table.rows({&real, 1})[0]);
    // Labellings are added in order, so the size of a round changes only how many are wasted.
    const std::size_t round = batch_size * blocks_for(4 * thread_count(), indexes.size());
    for (std::size_t first = 0; first < others.size() && !test.is_decided(); first += round) {
        if (on_progress)
            on_progress("Permuting", static_cast<double>(first) / static_cast<double>(others.size()));
        for (const auto& row : table.rows(others.subspan(first, std::min(round, others.size() - first))))
            test.add(row);
    }
    return test.p_values();
}

}  // namespace spide
