#include "spide/study/shared_work.hpp"

#include <array>
#include <utility>

namespace spide {
namespace {

constexpr std::array shared_work_metrics{std::pair{"bundle_seconds", &SharedWork::bundle_seconds},
                                         std::pair{"twin_seconds", &SharedWork::twin_seconds},
                                         std::pair{"reused_seconds", &SharedWork::reused_seconds}};

}  // namespace

SharedWork shared_work_of(const Record& record) {
    SharedWork work;
    for (const auto& [name, part] : shared_work_metrics) {
        if (const auto found = record.metrics.find(name); found != record.metrics.end())
            work.*part = found->second;
    }
    return work;
}

void set_shared_work(Record& record, const SharedWork& work) {
    for (const auto& [name, part] : shared_work_metrics) record.metrics[name] = work.*part;
}

}  // namespace spide
