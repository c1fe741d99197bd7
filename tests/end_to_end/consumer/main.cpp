#include <iostream>

#include "spide/model/methods.hpp"
#include "spide/simulate/cohort.hpp"

int main() {
    const auto data = spide::simulate_cohort({.n_samples = 6, .n_per = 100}, spide::Seed{1});
    const auto fit = spide::find_method("twostage")->fit(data.cohort, {}, spide::Seed{1});
    std::cout << "Fitted " << fit.pairs.size() << " pairs of cell types\n";
}
