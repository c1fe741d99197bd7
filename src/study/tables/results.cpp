#include "study/tables/results.hpp"

#include "study/precision/points.hpp"

namespace spide::study {

Results::Results(const Plan& plan, const Records& records) : plan_(plan), by_job_(plan.jobs.size()) {
    auto record = records.begin();
    for (const Job* job : plan.jobs_by_id) {
        while (record != records.end() && record->first < job->id) ++record;
        if (record == records.end() || record->first != job->id) continue;
        by_job_[plan.job_index(job->task, job->replicate)] = &record->second;
    }
    for (const Point point : plan.points)
        stops_.insert(stops_.end(), point.size(), stop_of(plan, point, records));
}

std::vector<RowValues> Results::rows(const TableLayout& layout, Source source) const {
    std::size_t last = stop(*source.study_case).replicates;
    while (last > 0 && !record(source.study_case->task, last)) --last;
    return last == 0 ? std::vector<RowValues>{} : rows_up_to(last, layout, source);
}

std::vector<RowValues> Results::rows_up_to(std::size_t n_replicates, const TableLayout& layout,
                                           Source source) const {
    const Case& each = *source.study_case;
    std::vector<Replicate> replicates;
    for (std::size_t number = 1; number <= n_replicates; ++number) {
        replicates.push_back({record(each.task, number),
                              each.reference_task ? record(*each.reference_task, number) : nullptr});
    }
    std::vector<RowValues> rows = read_rows(plan_, layout, source, replicates);
    if (!layout.keys.empty() && layout.keys.back() == reached_max_key) {
        for (RowValues& row : rows)
            row.keys.back() = stop(each).reason == Stop::Reason::reached_max ? "TRUE" : "FALSE";
    }
    return rows;
}

}  // namespace spide::study
