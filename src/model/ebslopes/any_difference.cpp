#include "model/ebslopes/any_difference.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "numerics/blocks.hpp"
#include "numerics/symmetric.hpp"
#include "spide/stats/distributions.hpp"

namespace spide {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

/// Levels share the reference, so their t correlate as their contrasts do.
class JointTest {
public:
    JointTest(std::span<const ResultTable> levels, std::uint32_t type) : levels_(levels), type_(type) {}

    /// `tested` are places among the levels, with a t for each.
    [[nodiscard]] double p(const std::vector<std::size_t>& tested, const std::vector<double>& t, double df) {
        const auto n = std::ssize(tested);
        auto [found, is_new] = precisions_.try_emplace(tested);
        if (is_new) {
            const auto contrast = [&](Index i) {
                return levels_[tested[static_cast<std::size_t>(i)]].contrasts[type_];
            };
            MatrixXd correlations(n, n);
            for (Index i = 0; i < n * n; ++i) correlations(i) = contrast(i / n).dot(contrast(i % n));
            found->second = solve_symmetric(correlations, MatrixXd::Identity(n, n));
        }
        const auto all = Eigen::VectorXd::Map(t.data(), n);
        const double f = all.dot(found->second.lazyProduct(all)) / static_cast<double>(n);
        return f > 0 ? std::exp(LogF(static_cast<double>(n), df).log_upper_tail(std::log(f))) : 1;
    }

private:
    std::span<const ResultTable> levels_;
    std::uint32_t type_;
    std::map<std::vector<std::size_t>, MatrixXd> precisions_;
};

/// The least is the strongest.
using RowRank = std::pair<double, double>;
constexpr RowRank untested_rank{HUGE_VAL, 0};

/// Returns the rank of the level that the row takes.
RowRank join_row(std::span<const ResultTable> levels, std::size_t row, JointTest& test, Fit& any) {
    std::vector<std::size_t> tested;
    std::vector<double> t;
    double df = HUGE_VAL;
    RowRank best = untested_rank;
    for (std::size_t level = 0; level < levels.size(); ++level) {
        const Fit& fit = levels[level].fit;
        const TripletEstimate& own = fit.bandwidths[0].triplets[row];
        if (own.status != TripletStatus::ok || !std::isfinite(own.estimate / own.se)) continue;
        tested.push_back(level);
        t.push_back(own.estimate / own.se);
        df = std::min(df, own.df_between);
        if (const RowRank rank{fit.q[row], -std::abs(t.back())}; rank < best) {
            best = rank;
            copy_row(fit, row, any);
        }
    }
    if (!tested.empty()) any.p[row] = test.p(tested, t, df);
    values_of(any, EbColumn::low)[row] = values_of(any, EbColumn::high)[row] = NAN;
    return best;
}

}  // namespace

Fit any_difference(std::span<const ResultTable> levels) {
    Fit any = levels[0].fit;
    any.comparison = {Comparison::Kind::any, "any"};
    any.own_columns[static_cast<std::size_t>(EbColumn::contrast)].text = any.comparison.contrast;
    any.programmes.emplace();
    any.gene_sets.clear();
    any.p.assign(any.q.size(), NAN);
    std::vector<double>& leads = values_of(any, EbColumn::lead);
    for (const PairRun run : runs_of(any.pairs)) {
        for_blocks(any.n_genes, genes_per_block, [&](std::size_t begin, std::size_t end) {
            JointTest test(levels, any.pairs[run.begin].index);
            for (std::size_t first = begin * any.pairs.size(); first < end * any.pairs.size();
                 first += any.pairs.size()) {
                // Levels may name different leads. The strongest of those stays, or failing any, the
                // strongest row.
                std::tuple best{true, untested_rank, first + run.begin};
                for (std::size_t row = first + run.begin; row < first + run.end; ++row) {
                    const RowRank rank = join_row(levels, row, test, any);
                    if (rank == untested_rank) continue;
                    best = std::min(best, std::tuple{leads[row] == 0, rank, row});
                    leads[row] = 0;
                }
                if (std::get<1>(best) != untested_rank) leads[std::get<2>(best)] = 1;
            }
        });
    }
    return any;
}

}  // namespace spide
