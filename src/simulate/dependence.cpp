#include "simulate/dependence.hpp"

#include <map>

#include "simulate/effects.hpp"
#include "simulate/regressors.hpp"

namespace spide {
namespace {

/// A module's loadings are uniform within 1 ± this,
constexpr double loading_spread = 0.5;
/// and this share of its genes go against the rest.
constexpr double contrary_share = 0.2;

Stream loadings_stream(Seed seed, PatternKind kind, std::size_t number) {
    return {seed, Purpose::gene_patterns, static_cast<std::size_t>(kind), number};
}

std::size_t on_density(std::size_t niche) {
    return RegressorColumns::first_density + niche;
}

class PatternBuilder {
public:
    PatternBuilder(const CohortParameters& parameters, Seed seed, std::span<const SimulatedSample> samples,
                   GenePatterns& patterns)
        : p_(parameters),
          seed_(seed),
          samples_(samples),
          n_types_(type_count(p_)),
          columns_(p_),
          patterns_(patterns) {}

    void add_type_levels() {
        for (std::size_t type = 0; type < n_types_; ++type) {
            begin_normal(PatternKind::type_level, type, 1, p_.type_sd);
            patterns_.use(type, RegressorColumns::level);
        }
    }

    void add_common_slopes() {
        for (std::size_t pair = 0; pair < n_types_ * n_types_; ++pair) {
            begin_normal(PatternKind::common_slope, pair, p_.common_slope_share, p_.common_slope_sd);
            patterns_.use(pair / n_types_, on_density(pair % n_types_));
        }
    }

    void add_modules() {
        for (std::size_t module = 0; module < p_.module_sizes.size(); ++module) {
            patterns_.begin(module_loadings(p_, seed_, module));
            for (std::size_t sample = 0; sample < samples_.size(); ++sample) {
                SampleNormals normals(seed_, Purpose::module_slopes, module, samples_[sample].traits.normals);
                for (std::size_t pair = 0; pair < n_types_ * n_types_; ++pair)
                    patterns_.use(sample, pair / n_types_, on_density(pair % n_types_),
                                  p_.module_sd * normals.next());
            }
        }
    }

    void add_factors() {
        for (std::size_t factor = 0; factor < p_.n_factors; ++factor) {
            begin_normal(PatternKind::factor, factor, p_.factor_share, p_.factor_sd);
            for (std::size_t type = 0; type < n_types_; ++type)
                patterns_.use(type, columns_.first_factor + factor);
        }
    }

    void add_subtypes() {
        for (std::size_t type = 0; type < n_types_; ++type) {
            begin_normal(PatternKind::subtype, type, p_.subtype_share, p_.subtype_sd);
            patterns_.use(type, columns_.subtype);
        }
    }

    void add_outlier() {
        begin(PatternKind::outlier, 0, p_.outlier_share, [&](Stream&) { return p_.outlier_slope; });
        use_as_slope(Stream(seed_, Purpose::outlier).below(samples_.size()), planted_pair, 1);
    }

    void add_covariate() {
        begin(PatternKind::covariate, 0, p_.covariate_share, [&](Stream&) { return p_.covariate_slope; });
        for (std::size_t sample = 0; sample < samples_.size(); ++sample)
            use_as_slope(sample, planted_pair, samples_[sample].traits.covariates.front());
    }

    void add_effects(std::span<const TrueEffect> effects) {
        std::map<TypePair, std::vector<double>> of_pairs;
        for (const TrueEffect& each : effects)
            of_pairs.try_emplace(each.pair, p_.n_genes).first->second[each.gene] = each.effect;
        for (const auto& [pair, loadings] : of_pairs) {
            patterns_.begin(loadings);
            for (std::size_t sample = 0; sample < samples_.size(); ++sample)
                use_as_slope(sample, pair, samples_[sample].traits.score);
        }
    }

private:
    /// A pattern in which each gene has the chance `share` of a loading.
    template <class Draw>
    void begin(PatternKind kind, std::size_t number, double share, const Draw& draw) {
        Stream stream = loadings_stream(seed_, kind, number);
        std::vector<double> loadings(p_.n_genes);
        for (double& loading : loadings) loading = stream.uniform() < share ? draw(stream) : 0;
        patterns_.begin(loadings);
    }

    void begin_normal(PatternKind kind, std::size_t number, double share, double sd) {
        begin(kind, number, share, [sd](Stream& stream) { return sd * stream.normal(); });
    }

    void use_as_slope(std::size_t sample, TypePair pair, double weight) {
        patterns_.use(sample, pair.index, on_density(pair.niche), weight);
    }

    const CohortParameters& p_;
    Seed seed_;
    std::span<const SimulatedSample> samples_;
    std::size_t n_types_;
    RegressorColumns columns_;
    GenePatterns& patterns_;
};

}  // namespace

std::vector<double> module_loadings(const CohortParameters& parameters, Seed seed, std::size_t module) {
    Stream stream = loadings_stream(seed, PatternKind::module, module);
    std::vector<double> loadings(parameters.n_genes);
    const auto size = static_cast<std::size_t>(parameters.module_sizes[module]);
    for (const std::size_t gene : stream.choose(loadings.size(), size))
        loadings[gene] = signed_size(loading_spread, contrary_share, stream);
    return loadings;
}

GenePatterns draw_patterns(const CohortParameters& parameters, Seed seed,
                           std::span<const SimulatedSample> samples, std::span<const TrueEffect> effects) {
    const auto& p = parameters;
    GenePatterns patterns(samples.size(), type_count(p));
    PatternBuilder builder(p, seed, samples, patterns);
    if (p.type_sd > 0) builder.add_type_levels();
    if (p.common_slope_sd > 0) builder.add_common_slopes();
    if (p.module_sd > 0) builder.add_modules();
    if (p.factor_sd > 0) builder.add_factors();
    if (p.subtype_sd > 0) builder.add_subtypes();
    if (p.outlier_slope != 0) builder.add_outlier();
    if (p.covariate_slope != 0) builder.add_covariate();
    builder.add_effects(effects);
    return patterns;
}

}  // namespace spide
