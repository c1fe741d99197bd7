#include "studies.hpp"

#include <fmt/format.h>

#include "spide/numerics/parallel.hpp"
#include "spide/study/study.hpp"

namespace spide::test {

StoreContents finished_store(std::string_view members) {
    constexpr std::string_view small = R"("replicates": 2, "data": {"S": 4, "n_per": 50, "field_size": 200,
        "n_genes": 64, "n_markers": 6, "n_housekeeping": 30, "n_planted": 4, "n_flat": 2, "beta": 4})";
    const Study study(fmt::format("{{{}, {}}}", small, members), "test");
    set_thread_count(1);
    StoreContents store;
    store.hold(study.held());
    for (const Job& job : study.jobs()) store.add(study.run(job));
    return store;
}

}  // namespace spide::test
