#pragma once

#include <string_view>

#include "spide/report/study_page.hpp"

namespace spide::test {

/// A store with every job done. `members` are a scenario's; cohorts are tiny, and there are two replicates.
[[nodiscard]] StoreContents finished_store(std::string_view members);

/// The blocks of one kind, in the page's order.
template <class Kind>
[[nodiscard]] std::vector<Kind> blocks_of(const report::Page& page) {
    std::vector<Kind> found;
    for (const report::Section& section : page.sections) {
        for (const report::Block& block : section.blocks) {
            if (const auto* wanted = std::get_if<Kind>(&block)) found.push_back(*wanted);
        }
    }
    return found;
}

}  // namespace spide::test
