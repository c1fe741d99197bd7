#include "spide/runner/queue.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace spide {
namespace {

constexpr std::uint32_t interruptions_until_alone = 2;

/// Of jobs in the order of order_bundle. Twins cost little more than the first of them.
double cost_of(const std::list<QueuedJob>& jobs) {
    double cost = 0;
    std::optional<std::uint32_t> twins;
    for (const QueuedJob& job : jobs) cost += std::exchange(twins, job.twins) == job.twins ? 0 : job.cost;
    return cost;
}

void order_bundle(std::list<QueuedJob>& jobs) {
    std::map<std::uint32_t, double> longest;
    for (const QueuedJob& job : jobs) longest[job.twins] = std::max(longest[job.twins], job.cost);
    const auto place = [&](const QueuedJob& job) {
        return std::tuple(-longest[job.twins], job.twins, -job.cost);
    };
    jobs.sort([&](const QueuedJob& a, const QueuedJob& b) { return place(a) < place(b); });
}

}  // namespace

void JobQueue::add_lot(Lot lot) {
    order_bundle(lot);
    const bool is_clear =
        std::ranges::all_of(lot, [](const QueuedJob& job) { return job.interruptions == 0; });
    // Among equals the suspects go first, which soon clears the rest of their task. A bundle with one does
    // not wait for its equals, whose jobs would all need their own processes and so share nothing.
    const Turn turn = lot.front().failed_before         ? Turn::failed_before
                      : !is_clear && lot.front().bundle ? Turn::interrupted_bundle
                                                        : Turn::usual;
    const Place place{turn, -lot.front().cost, is_clear};
    waiting_cost_ += cost_of(lot);
    shared_.emplace(place, std::move(lot));
}

void JobQueue::add(std::span<const QueuedJob> jobs) {
    std::vector<Lot> lots;
    std::map<std::uint64_t, std::size_t> lot_of_bundle;
    for (const auto& job : jobs) {
        if (job.interruptions > 0) ++suspects_[job.task];
        if (job.interruptions >= interruptions_until_alone) {
            alone_.push_back(job);
            continue;
        }
        const std::size_t lot = job.bundle && !job.failed_before
                                    ? lot_of_bundle.try_emplace(*job.bundle, lots.size()).first->second
                                    : lots.size();
        if (lot == lots.size()) lots.emplace_back();
        lots[lot].push_back(job);
    }
    for (Lot& lot : lots) add_lot(std::move(lot));
    // A job that takes the whole run down even from its own process must not keep the others waiting.
    std::ranges::stable_sort(alone_, {}, [](const QueuedJob& job) {
        return std::tuple(job.interruptions, job.failed_before, -job.cost);
    });
}

JobQueue::Lots::iterator JobQueue::choose_lot(std::size_t worker) {
    const auto cost_left = [](const Lots::value_type& each) { return cost_of(each.second); };
    const auto longest = std::ranges::max_element(begun_, {}, cost_left);
    if (shared_.empty()) return longest;
    if (longest != begun_.end()) {
        double all_left = waiting_cost_;
        for (const auto& each : begun_) all_left += cost_left(each);
        const double even_share = all_left / static_cast<double>(n_running_ + 1);
        const bool ends_last = cost_left(*longest) > std::max(even_share, cost_of(shared_.begin()->second));
        if (ends_last || first_turn() == Turn::failed_before) return longest;
    }
    return begun_.emplace(worker, take_first_lot()).first;
}

JobQueue::Lot JobQueue::take_first_lot() {
    waiting_cost_ -= cost_of(shared_.begin()->second);
    return std::move(shared_.extract(shared_.begin()).mapped());
}

void JobQueue::find_twins(std::size_t worker) {
    const auto from = begun_.contains(worker) ? begun_.find(worker) : choose_lot(worker);
    if (from == begun_.end()) return;
    Lot& lot = from->second;
    const auto end =
        std::ranges::find_if(lot, [&](const QueuedJob& job) { return job.twins != lot.front().twins; });
    Lot& twins = twins_[worker];
    twins.splice(twins.end(), lot, lot.begin(), end);
    if (lot.empty()) begun_.erase(from);
}

std::optional<QueuedJob> JobQueue::take_shared(std::size_t worker) {
    if (!shared_.empty() && first_turn() == Turn::put_back) return take_first_lot().front();
    if (!twins_.contains(worker)) find_twins(worker);
    const auto twins = twins_.find(worker);
    if (twins == twins_.end()) return std::nullopt;
    const QueuedJob job = twins->second.front();
    twins->second.pop_front();
    if (twins->second.empty()) twins_.erase(twins);
    return job;
}

std::optional<Assignment> JobQueue::take(std::size_t worker) {
    if (const auto job = take_shared(worker)) {
        ++n_running_;
        return Assignment{*job, suspects_[job->task] > 0 ? Isolation::own_process : Isolation::none};
    }
    if (n_running_ > 0 || !twins_.empty() || alone_.empty()) return std::nullopt;
    const Assignment next{alone_.front(), Isolation::alone};
    alone_.pop_front();
    ++n_running_;
    return next;
}

void JobQueue::finished(const Assignment& assignment) {
    --n_running_;
    if (assignment.job.interruptions > 0) --suspects_[assignment.job.task];
}

bool JobQueue::died(const Assignment& assignment) {
    --n_running_;
    if (assignment.isolation == Isolation::alone) return false;
    auto job = assignment.job;
    if (job.interruptions++ == 0) ++suspects_[job.task];
    alone_.push_front(job);
    return true;
}

void JobQueue::put_back(const Assignment& assignment) {
    --n_running_;
    if (assignment.isolation == Isolation::alone) return alone_.push_front(assignment.job);
    waiting_cost_ += assignment.job.cost;
    shared_.emplace_hint(shared_.begin(), Place{Turn::put_back, 0, false}, Lot{assignment.job});
}

void JobQueue::relieve(std::size_t worker) {
    Lot rest;
    for (auto* held : {&twins_, &begun_}) {
        if (auto node = held->extract(worker)) rest.splice(rest.end(), node.mapped());
    }
    if (!rest.empty()) add_lot(std::move(rest));
}

bool JobQueue::withdraw(JobId job) {
    const auto take_out = [&](auto& waiting, const auto& job_of) -> std::optional<double> {
        const auto found = std::ranges::find(waiting, job, [&](const auto& each) { return job_of(each).id; });
        if (found == waiting.end()) return std::nullopt;
        const QueuedJob withdrawn = job_of(*found);
        if (withdrawn.interruptions > 0) --suspects_[withdrawn.task];
        waiting.erase(found);
        return withdrawn.cost;
    };
    const auto cost = take_out(shared_, [](const auto& entry) { return entry.second.front(); });
    waiting_cost_ -= cost.value_or(0);
    return cost || take_out(alone_, std::identity{});
}

}  // namespace spide
