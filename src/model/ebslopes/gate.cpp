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
    EvidenceTable(std::span<const GatedIndex> indexes, std::span<const LabellingList> labellings)
        : indexes_(indexes), labellings_(labellings), workspaces_(thread_count()) {
        for (const GatedIndex& index : indexes) starts_.push_back(starts_.back() + index.pairs.size());
    }

    /// One row for each of `n` labellings, from the one numbered `start`.
    [[nodiscard]] std::vector<std::vector<double>> rows(std::size_t start, std::size_t n) {
        std::vector rows(n, std::vector<double>(starts_.back()));
        const std::size_t n_batches = blocks_for(n, batch_size);
        parallel_for(indexes_.size() * n_batches, [&](std::size_t task, std::size_t thread) {
            const std::size_t first = task % n_batches * batch_size;
            const std::size_t size = std::min(batch_size, n - first);
            fill(task / n_batches, start + first, std::span{rows}.subspan(first, size), workspaces_[thread]);
        });
        return rows;
    }

private:
    struct Workspace {
        std::vector<ContrastScores> raw;
        std::optional<Adjustment> adjustment;
    };

    void fill(std::size_t number, std::size_t start, std::span<std::vector<double>> rows,
              Workspace& workspace) const {
        const GatedIndex& gated = indexes_[number];
        if (!gated.blind) {
            const std::size_t n = gated.pairs.size();
            for (std::vector<double>& row : rows)
                std::copy_n(&gated.evidence[start++ * n], n, &row[starts_[number]]);
            return;
        }
        const IndexScores& index = *gated.blind;
        const auto labellings = std::span{labellings_[gated.question]}.subspan(start, rows.size());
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

    std::span<const GatedIndex> indexes_;
    std::span<const LabellingList> labellings_;
    std::vector<std::size_t> starts_{0};  ///< Of each index type's pairs.
    std::vector<Workspace> workspaces_;
};

}  // namespace

std::size_t GatedIndex::bytes() const {
    return blind ? 2 * blind->scores.scores.size() * blind->scores.n_genes * sizeof(float) : 0;
}

void GatedIndex::settle(std::span<const LabellingList> labellings) {
    if (!blind) return;
    for (const auto& row : EvidenceTable({this, 1}, labellings).rows(0, labellings[question].size()))
        evidence.insert(evidence.end(), row.begin(), row.end());
    blind.reset();
}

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

GateResult gate_pairs(std::span<const GatedIndex> indexes, std::span<const LabellingList> labellings,
                      std::size_t n_labellings, const ProgressListener& on_progress) {
    EvidenceTable table(indexes, labellings);
    std::vector<double> evidence = table.rows(0, 1)[0];
    StepDown test(evidence);
    // Labellings are added in order, so the size of a round changes only how many are wasted.
    const std::size_t round = batch_size * blocks_for(4 * thread_count(), indexes.size());
    for (std::size_t first = 1; first < n_labellings && !test.is_decided(); first += round) {
        if (on_progress)
            on_progress("Permuting", static_cast<double>(first - 1) / static_cast<double>(n_labellings - 1));
        for (const auto& row : table.rows(first, std::min(round, n_labellings - first))) test.add(row);
    }
    return {std::move(evidence), test.p_values()};
}

}  // namespace spide
