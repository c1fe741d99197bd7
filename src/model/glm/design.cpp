#include "model/glm/design.hpp"

#include <algorithm>

#include "model/pass/moments.hpp"

namespace spide {
namespace {

Link link(std::size_t from, std::size_t to) {
    return {static_cast<std::uint32_t>(from), static_cast<std::uint32_t>(to)};
}

std::size_t term_of(const DesignColumn& column) {
    return column.niche ? 1 + *column.niche : 0;
}

}  // namespace

Design::Design(std::vector<DesignColumn> columns, const Populations& populations,
               std::span<const Sample> samples, Elimination elimination)
    : columns_(std::move(columns)) {
    std::vector<std::vector<std::size_t>> blocks(samples.size());
    std::vector<std::size_t> fixed;
    for (std::size_t j = 0; j < columns_.size(); ++j) {
        (columns_[j].sample ? blocks[*columns_[j].sample] : fixed).push_back(j);
    }
    n_random_ = columns_.size() - fixed.size();

    std::vector<Link> pairs;
    for (std::size_t h = 0; h < populations.all().size(); ++h) {
        const Population& population = populations.all()[h];
        std::vector<std::size_t> present = blocks[population.sample];
        present.insert(present.end(), fixed.begin(), fixed.end());
        std::erase_if(present, [&](std::size_t j) {
            return columns_[j].type.value_or(population.type) != population.type ||
                   (columns_[j].response && !samples[population.sample].responder);
        });
        first_links_.push_back(columns_to_terms_.size());
        for (std::size_t a = 0; a < present.size(); ++a) {
            const std::size_t term = term_of(columns_[present[a]]);
            columns_to_terms_.push_back(link(present[a], h * populations.n_terms() + term));
            terms_to_columns_.push_back(link(h * populations.n_terms() + term, present[a]));
            for (std::size_t b = a; b < present.size(); ++b) {
                const std::size_t other = term_of(columns_[present[b]]);
                const std::size_t product = packed(term, other);
                products_to_entries_.push_back(link(h * populations.n_products() + product, 0));
                pairs.push_back(link(present[a], present[b]));
            }
        }
    }
    shape_ = {columns_.size(), pairs, elimination};
    for (std::size_t i = 0; i < pairs.size(); ++i)
        products_to_entries_[i].to = static_cast<std::uint32_t>(shape_.entry(pairs[i].from, pairs[i].to));
    std::ranges::stable_sort(columns_to_terms_, {}, &Link::to);
}

std::vector<Doubles> Design::gradient(std::span<const Doubles> scores, std::span<const double> penalties,
                                      std::span<const Doubles> coefficients) const {
    std::vector<Doubles> gradient(n_columns());
    for (std::size_t j = 0; j < penalties.size(); ++j) {
        gradient[j] =
            make_lanes<double>([&](std::size_t lane) { return -penalties[j] * coefficients[j][lane]; });
    }
    add_linked(terms_to_columns_, scores, gradient);
    return gradient;
}

LaneSystems Design::information(std::span<const Doubles> products, std::span<const double> penalties) const {
    LaneSystems matrix(shape_);
    for (std::size_t j = 0; j < penalties.size(); ++j)
        matrix.entries()[shape_.diagonal(j)].fill(penalties[j]);
    add_linked(products_to_entries_, products, matrix.entries());
    return matrix;
}

std::vector<Doubles> shared_products(const Populations& populations, std::span<const double> weights) {
    ProductSums products(populations);
    ChunkValues lanes;
    for (const Chunk& chunk : populations.chunks()) {
        for (std::size_t i = 0; i < chunk.size; ++i)
            lanes[i].fill(static_cast<float>(weights[chunk.begin + i]));
        products.add(chunk, lanes);
    }
    return std::move(products).finish();
}

}  // namespace spide
