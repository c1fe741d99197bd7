#include "spide/analysis/dropout.hpp"

#include <cmath>

namespace spide {

std::string_view name_of(Participation participation) {
    switch (participation) {
        case Participation::usable:
            return "usable";
        case Participation::too_few_cells:
            return "too_few_cells";
        case Participation::no_counts:
            return "no_counts";
        case Participation::no_slopes:
            break;
    }
    return "no_slopes";
}

bool Dropout::follows_condition() const {
    return p < 0.05 || std::abs(tested.share() - reference.share()) == 1;
}

Dropout find_dropout(std::span<const Sample> samples, std::uint32_t type,
                     std::span<const Contribution> contributions, std::size_t fewest_cells) {
    Dropout dropout;
    dropout.type = type;
    for (std::size_t sample = 0; sample < samples.size(); ++sample) {
        const Contribution& given = contributions[sample];
        const Participation participation = given.n_cells < fewest_cells  ? Participation::too_few_cells
                                            : !given.has_counts           ? Participation::no_counts
                                            : given.share_of_slopes < 0.5 ? Participation::no_slopes
                                                                          : Participation::usable;
        dropout.n_cells.push_back(given.n_cells);
        dropout.participation.push_back(participation);
        Proportion& usable = samples[sample].responder ? dropout.tested : dropout.reference;
        usable.count += participation == Participation::usable ? 1 : 0;
        ++usable.total;
    }
    dropout.p = fisher_exact_p(dropout.reference, dropout.tested);
    return dropout;
}

}  // namespace spide
