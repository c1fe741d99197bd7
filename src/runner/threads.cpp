#include "spide/runner/threads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace spide {
namespace {

using Mask = std::vector<std::uint32_t> RankPlace::*;

/// How many CPUs each rank of one host has to itself, if each CPU goes to one of the ranks that may use it.
std::vector<std::size_t> share_cpus(const std::vector<RankPlace>& host, Mask mask) {
    std::map<std::uint32_t, std::vector<std::size_t>> users;
    for (std::size_t rank = 0; rank < host.size(); ++rank) {
        for (const auto cpu : host[rank].*mask) users[cpu].push_back(rank);
    }
    std::vector<std::size_t> shares(host.size());
    for (const auto& [cpu, ranks] : users) {
        ++shares[std::ranges::min(ranks, {}, [&](std::size_t rank) { return shares[rank]; })];
    }
    // Slurm without a task plugin grants fewer CPUs than the masks show.
    const std::size_t allocated = host.front().allocated_cpus;
    for (auto total = users.size(); allocated > 0 && total > allocated; --total)
        --*std::ranges::max_element(shares);
    return shares;
}

std::size_t offered_cpus(const std::vector<RankPlace>& host) {
    if (host.front().allocated_cpus > 0) return host.front().allocated_cpus;
    std::set<std::uint32_t> cpus;
    for (const auto& place : host) cpus.insert(place.launcher_cpus.begin(), place.launcher_cpus.end());
    return cpus.size();
}

const char* idle_remedy(const ThreadRequest& request, bool capped) {
    if (request.exactly) return "Start more ranks, or raise --threads.";
    if (capped) return "Start more ranks, or unset OMP_NUM_THREADS.";
    return "Start more ranks, or free them with mpirun --bind-to none or srun --cpus-per-task.";
}

}  // namespace

ThreadPlan plan_threads(std::span<const RankPlace> places, const ThreadRequest& request) {
    std::map<std::string, std::vector<std::size_t>> ranks_of_host;
    for (std::size_t rank = 0; rank < places.size(); ++rank) ranks_of_host[places[rank].host].push_back(rank);

    // Only the ranks on mpirun's own host may see what it was asked for.
    const bool bound_by_default = std::ranges::all_of(places, &RankPlace::bound_by_default);
    ThreadPlan plan{std::vector<RankThreads>(places.size()), {}};
    std::size_t n_offered = 0;
    std::size_t n_busy = 0;
    std::size_t n_threads = 0;
    bool capped = false;
    for (const auto& [name, ranks] : ranks_of_host) {
        std::vector<RankPlace> host;
        for (const auto rank : ranks) host.push_back(places[rank]);
        auto shares = share_cpus(host, &RankPlace::cpus);
        const bool unbind =
            request.exactly && bound_by_default && *request.exactly > std::ranges::min(shares);
        if (unbind) shares = share_cpus(host, &RankPlace::launcher_cpus);
        n_offered += offered_cpus(host);
        for (std::size_t i = 0; i < ranks.size(); ++i) {
            const auto allowed = std::min(shares[i], request.at_most.value_or(shares[i]));
            const auto threads = request.exactly.value_or(std::max<std::size_t>(allowed, 1));
            plan.ranks[ranks[i]] = {threads, unbind};
            capped |= allowed < shares[i];
            n_threads += threads;
            n_busy += std::min(threads, shares[i]);
        }
    }
    if (n_threads > n_busy) {
        plan.notices.push_back(
            fmt::format("{} threads share {} core{}. Fewer ranks or threads would be as fast.", n_threads,
                        n_busy, n_busy == 1 ? "" : "s"));
    }
    if (n_busy < n_offered) {
        plan.notices.push_back(
            fmt::format("{} of {} cores will be idle. {}", n_offered - n_busy, n_offered,
                        idle_remedy(n_threads > n_busy ? ThreadRequest{} : request, capped)));
    }
    return plan;
}

}  // namespace spide
