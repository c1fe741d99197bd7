#include "model/sums/gene_fits.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "model/sums/dense_pass.hpp"
#include "model/sums/slope_search.hpp"
#include "numerics/blocks.hpp"
#include "numerics/lane_floats.hpp"

namespace spide {
namespace {

/// sections × tiles of the genes to fit.
using TileEntries = std::vector<std::vector<std::vector<TileEntry>>>;

TileEntries entries_of(const IndexCounts& index, std::span<const FitStart> starts) {
    constexpr std::uint32_t not_fitted = std::numeric_limits<std::uint32_t>::max();
    std::vector<std::uint32_t> places(index.n_genes, not_fitted);
    for (std::uint32_t place = 0; const FitStart& start : starts) places[start.gene] = place++;
    TileEntries entries(index.sections.size());
    parallel_for(entries.size(), [&](std::size_t h) {
        const SectionRows& section = index.sections[h];
        entries[h].resize(tiles_for(starts.size()));
        std::vector<float> most(entries[h].size());
        for (std::size_t i = 0; i < starts.size(); ++i) {
            const float total = section.totals[starts[i].gene / tile_width][starts[i].gene % tile_width];
            most[i / tile_width] += std::min(total, static_cast<float>(section.end - section.begin));
        }
        for (std::size_t tile = 0; tile < most.size(); ++tile)
            entries[h][tile].reserve(static_cast<std::size_t>(most[tile]));

        const auto& [row_starts, genes, counts] = index.counts;
        std::vector<std::uint32_t> wanted(index.n_genes + 1);
        for (std::size_t row = section.begin; row < section.end; ++row) {
            // No branch could foresee which genes are fitted.
            const std::size_t first = row_starts[row];
            std::size_t n = 0;
            for (std::uint32_t i = 0; i < row_starts[row + 1] - first; ++i) {
                wanted[n] = i;
                n += places[genes[first + i]] != not_fitted;
            }
            for (const std::uint32_t i : std::span{wanted}.first(n)) {
                const std::uint32_t place = places[genes[first + i]];
                entries[h][place / tile_width].push_back(
                    {static_cast<std::uint32_t>((row - section.begin) * tile_width + place % tile_width),
                     static_cast<float>(counts[first + i])});
            }
        }
    });
    return entries;
}

void copy_lanes_of(LaneSet genes, std::span<const Floats> from, std::span<Floats> to) {
    if (genes.all()) {
        std::ranges::copy(from, to.begin());
        return;
    }
    for (std::size_t lane = 0; lane < tile_width; ++lane) {
        for (std::size_t i = 0; i < from.size() && genes[lane]; ++i) to[i][lane] = from[i][lane];
    }
}

/// The fits of up to 16 genes. None affects another.
class TileFits {
public:
    TileFits(const IndexTerms& terms, const FitRule& rule, const TileEntries& entries)
        : terms_(&terms),
          rule_(rule),
          entries_(&entries),
          eigenvectors_(terms.pooled.vectors.cast<float>()),
          turned_(terms.n_slopes),
          slopes_(terms.n_slopes),
          profile_(terms.sections.size() * (1 + terms.n_slopes)),
          score_(terms.n_slopes) {
        for (const PatientSpread& patient : terms.patients)
            spreads_.emplace_back(patient.spread.cast<float>());
    }

    /// Returns those that converged.
    LaneSet fit(std::size_t tile, std::span<const FitStart> starts) {
        constexpr int max_passes = 60;
        begin(tile, starts);
        LaneSet genes;
        for (std::size_t lane = 0; lane < starts.size(); ++lane) genes.set(lane);
        LaneSet open = genes;
        for (int pass = 0; pass < max_passes && open.any(); ++pass) open &= ~take_step(open, pass);
        return genes & ~open;
    }

    [[nodiscard]] const Floats& psi() const { return psi_; }

    /// Into the first tile of `sums`, which holds 0.
    void sum_patients(PatientSums& sums) {
        const IndexCounts& index = *terms_->counts;
        // The shared slopes take their degrees of freedom from the squared residuals.
        const auto n_left = static_cast<float>(index.n_rows() - index.sections.size());
        const float inflation = n_left / std::max(n_left - static_cast<float>(terms_->n_slopes), 1.0F);
        for (std::size_t i = 0; i < index.patients.size(); ++i) {
            const PatientSum own = sums.of(0, i);
            for (auto [h, end] = index.sections_of(i); h < end; ++h) {
                pass_over(h, Sandwich::yes);
                own.information += information_of(h);
                own.weight += sums_.weight;
                add_multiple(1, sums_.scores, own.score.data());
                for (std::size_t k = 0; k < terms_->n_directions(); ++k) {
                    const Floats& centre = sums_.weighted[k];
                    own.squares[k] += (sums_.second_moments[k] +
                                       centre * (centre * sums_.squares - sums_.first_moments[k] * 2)) *
                                      inflation;
                }
                own.squares.back() += sums_.squares * inflation;
            }
            multiply(shared(spreads_[i]), slopes_.data(), turned_.data());
            for (std::size_t k = 0; k < slopes_.size(); ++k) own.score[k] += own.information * turned_[k];
        }
    }

private:
    /// What one pass says of each gene.
    struct Pass {
        Floats information{};
        Floats weight{};
        Floats excess{};           ///< Σ e² less its Poisson part.
        Floats squared_weights{};  ///< Σ w², of which that is about ψ times.
        Floats intercept_gain{};
    };

    void begin(std::size_t tile, std::span<const FitStart> starts) {
        const IndexCounts& index = *terms_->counts;
        tile_ = tile;
        n_genes_ = starts.size();
        psi_ = Floats::all(1);
        base_slopes_.assign(slopes_.size(), {});
        base_.assign(profile_.size(), {});
        for (std::size_t lane = 0; lane < n_genes_; ++lane) {
            const auto& [gene, information, score] = starts[lane];
            searches_[lane].start(terms_->pooled.values, static_cast<double>(index.n_rows()),
                                  rule_.slope_penalty, information, score);
            psi_[lane] = index.psi[gene / tile_width][gene % tile_width];
            for (std::size_t h = 0; const SectionRows& section : index.sections) {
                part_of(base_, h++)[0][lane] =
                    section.totals[gene / tile_width][gene % tile_width] / static_cast<float>(section.size);
            }
        }
        read_slopes();
    }

    /// A section's rate, and then the centre of its z under the weights.
    [[nodiscard]] std::span<Floats> part_of(std::vector<Floats>& profile, std::size_t section) const {
        return std::span{profile}.subspan(section * (1 + slopes_.size()), 1 + slopes_.size());
    }

    void read_slopes() {
        std::ranges::fill(turned_, Floats{});
        for (std::size_t lane = 0; lane < n_genes_; ++lane) {
            for (std::size_t k = 0; const double slope : searches_[lane].slopes())
                turned_[k++][lane] = static_cast<float>(slope);
        }
        multiply(shared(eigenvectors_), turned_.data(), slopes_.data());
    }

    /// Leaves the section's sums, with `weighted` turned into centres and the scores taken about those.
    /// Returns the rate that it used.
    Floats pass_over(std::size_t section, Sandwich sandwich) {
        const auto base = part_of(base_, section);
        Floats shift{};
        for (std::size_t k = 0; k < slopes_.size(); ++k)
            shift += base[1 + k] * (base_slopes_[k] - slopes_[k]);
        const Floats rate = make_lanes<float>([&](std::size_t lane) {
            return base[0][lane] * std::exp(double{std::clamp(shift[lane], -20.0F, 20.0F)});
        });
        sum_section(*terms_,
                    {terms_->counts->sections[section], (*entries_)[section][tile_], rate, slopes_, psi_},
                    sandwich, sums_);
        for (Floats& centre : sums_.weighted) centre = ratio_or_zero(centre, sums_.weight);
        for (std::size_t k = 0; k < slopes_.size(); ++k)
            sums_.scores[k] -= sums_.weighted[k] * (sums_.counts - sums_.weight);
        return rate;
    }

    /// The section's part of its patient's a, after a pass over it.
    [[nodiscard]] Floats information_of(std::size_t section) const {
        return sums_.weight *
               static_cast<float>(terms_->sections[section].share / terms_->counts->sections[section].size);
    }

    /// Leaves the score along the eigenvectors in turned_, and each section's better rate in profile_.
    Pass pass_over_all() {
        const IndexCounts& index = *terms_->counts;
        Pass pass;
        std::ranges::fill(score_, Floats{});
        for (std::size_t i = 0; i < index.patients.size(); ++i) {
            for (auto [h, end] = index.sections_of(i); h < end; ++h) {
                const auto profile = part_of(profile_, h);
                const Floats rate = pass_over(h, Sandwich::no);
                profile[0] = rate * ratio_or_zero(sums_.counts, at_least(sums_.weight, 1e-10F));
                std::ranges::copy(sums_.weighted, profile.begin() + 1);
                add_multiple(1, sums_.scores, score_.data());
                const Floats residual = sums_.counts - sums_.weight;
                pass.information += information_of(h) * terms_->patient_shares[i];
                pass.weight += sums_.weight;
                // A fitted intercept takes about one cell's variance from the squares.
                const auto n_cells = static_cast<float>(index.sections[h].end - index.sections[h].begin);
                pass.excess += sums_.squares * (n_cells / (n_cells - 1)) - sums_.poisson_squares;
                pass.squared_weights += sums_.squared_weights;
                pass.intercept_gain += ratio_or_zero(residual * residual, sums_.weight + sums_.counts);
            }
        }
        multiply(shared(eigenvectors_).transposed(), score_.data(), turned_.data());
        return pass;
    }

    /// Returns the genes that need no further one.
    LaneSet take_step(LaneSet open, int n_before) {
        // ψ only sets the weights, and one that kept moving would keep the slopes moving.
        constexpr int n_dispersion_steps = 8;
        constexpr double least_change = 0.1;
        const Pass pass = pass_over_all();
        LaneSet accepted;
        LaneSet done;
        for (std::size_t lane = 0; lane < n_genes_; ++lane) {
            if (!open[lane]) continue;
            gene_score_.resize(std::ssize(turned_));
            for (std::size_t k = 0; k < turned_.size(); ++k) gene_score_.data()[k] = turned_[k][lane];
            accepted[lane] = searches_[lane].step_from(pass.information[lane], gene_score_);
            if (!accepted[lane]) continue;
            double change = 0;
            if (n_before < n_dispersion_steps) {
                const float psi =
                    std::clamp(pass.excess[lane] / pass.squared_weights[lane], least_psi, most_psi);
                change = std::abs(psi - psi_[lane]) * pass.squared_weights[lane] / pass.weight[lane];
                psi_[lane] = psi;
            }
            done[lane] =
                searches_[lane].gain() < rule_.last_gain && change < least_change &&
                pass.intercept_gain[lane] < rule_.last_gain * static_cast<double>(terms_->sections.size());
        }
        copy_lanes_of(accepted, profile_, base_);
        copy_lanes_of(accepted, slopes_, base_slopes_);
        read_slopes();
        return done;
    }

    const IndexTerms* terms_;
    FitRule rule_;
    const TileEntries* entries_;
    Eigen::MatrixXf eigenvectors_;
    std::vector<Eigen::MatrixXf> spreads_;

    std::size_t tile_ = 0;
    std::size_t n_genes_ = 0;
    std::array<SlopeSearch, tile_width> searches_;
    Floats psi_{};
    std::vector<Floats> turned_;
    std::vector<Floats> slopes_;
    /// The last slopes that were no step too far, and the sections' rates and centres there. The rates at
    /// other slopes follow from those.
    std::vector<Floats> base_slopes_;
    std::vector<Floats> base_;
    std::vector<Floats> profile_;
    std::vector<Floats> score_;
    Eigen::VectorXd gene_score_;
    SectionSums sums_;
};

}  // namespace

void fit_genes(const IndexTerms& terms, const FitRule& rule, std::vector<FitStart> starts, PatientSums& sums,
               std::span<Floats> psi) {
    if (starts.empty()) return;
    // A tile takes as many passes as its slowest gene, and strong slopes take the most.
    std::vector<double> strengths(terms.counts->n_genes);
    for (const auto& [gene, information, score] : starts)
        strengths[gene] =
            (score.array().square() / (information * terms.pooled.values + rule.slope_penalty)).sum();
    std::ranges::stable_sort(starts, std::greater{},
                             [&](const FitStart& start) { return strengths[start.gene]; });

    const TileEntries entries = entries_of(*terms.counts, starts);
    std::vector<std::optional<TileFits>> workspaces(thread_count());
    parallel_for(tiles_for(starts.size()), [&](std::size_t tile, std::size_t thread) {
        if (!workspaces[thread]) workspaces[thread].emplace(terms, rule, entries);
        TileFits& fits = *workspaces[thread];
        const auto own = std::span{starts}.subspan(tile * tile_width, genes_in_tile(tile, starts.size()));
        const LaneSet converged = fits.fit(tile, own);
        PatientSums fitted(tile_width, terms.patients.size(), terms.n_slopes);
        fits.sum_patients(fitted);
        for (std::size_t lane = 0; lane < own.size(); ++lane) {
            const std::size_t gene = own[lane].gene;
            if (converged[lane]) {
                sums.copy_gene(fitted, lane, gene);
                psi[gene / tile_width][gene % tile_width] = fits.psi()[lane];
            } else {
                sums.clear_gene(gene);
            }
        }
    });
}

}  // namespace spide
