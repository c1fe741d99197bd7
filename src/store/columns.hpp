#pragma once

#include <vector>

#include "spide/io/hdf5.hpp"
#include "spide/store/contents.hpp"

// The datasets that let R and Python read a store. All are derived from its entries.

namespace spide {

void write_columns(Hdf5Writer& file, const StoreContents& contents);

/// Throws Hdf5Error if they are damaged.
[[nodiscard]] std::vector<Table> read_tables(const Hdf5Reader& file);

/// Calls `visit(path, member)` for each dataset of /runs.
template <class Visit>
void for_each_run_column(const Visit& visit) {
    visit("/runs/id", &StudyRun::id);
    visit("/runs/version", &StudyRun::version);
    visit("/runs/commit", &StudyRun::commit);
    visit("/runs/command", &StudyRun::command);
    visit("/runs/simd", &StudyRun::simd);
    visit("/runs/start", &StudyRun::start);
    visit("/runs/ranks", &StudyRun::ranks);
    visit("/runs/threads", &StudyRun::threads);
    visit("/runs/jobs_done", &StudyRun::jobs_done);
    visit("/runs/seconds", &StudyRun::seconds);
}

}  // namespace spide
