#include "runner/crew.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "runner/process.hpp"
#include "spide/error.hpp"

namespace spide {
namespace {

using namespace message;
using namespace std::chrono_literals;

constexpr double silent_seconds = 5;
/// For the roll call and the launcher.
constexpr double ending_seconds = 0.5;
/// A longer gap between two looks for messages is the master's own.
constexpr double longest_tick = 0.5;

}  // namespace

Crew::Crew(World& world, WorkerThread& local)
    : world_(world), local_(local), members_(world.size()), last_look_(process::uptime()) {
    members_[0] = {State::free, process::place()};
}

std::string Crew::name(std::size_t worker) const {
    const std::string& host = members_[worker].place.host;
    return fmt::format("Rank {}{}{}", worker, host.empty() ? "" : " on ", host);
}

double Crew::seconds_left() const {
    return deadline_ - ending_seconds - process::uptime();
}

ThreadPlan Crew::muster(const ThreadRequest& request) {
    await(State::unheard);
    std::vector<RankPlace> places;
    for (const Member& member : members_) {
        if (member.state != State::unheard) places.push_back(member.place);
    }
    ThreadPlan plan = plan_threads(places, request);
    auto planned = plan.ranks.begin();
    // One that is heard only later has one thread.
    for (std::size_t worker = 0; worker < size(); ++worker) {
        if (members_[worker].state == State::free) tell(worker, letter(Threads{*planned++}), State::free);
    }
    return plan;
}

void Crew::brief(std::string briefing, std::string simd) {
    if (workload_ > 0 && briefing == setup_.briefing && idle_.size() == size()) return;
    setup_ = {std::move(briefing), std::move(simd)};
    if (size() > 1) sealed_setup_ = sealed(letter(setup_));
    // Rank 0's target was set at its start, and its other thread may be using it.
    setup_.simd.clear();
    ++workload_;
    idle_.clear();
    for (std::size_t worker = 0; worker < size(); ++worker) {
        if (members_[worker].state == State::free) set_free(worker);
    }
    await(State::setting_up);
}

void Crew::assign(std::size_t worker, const Order& order) {
    idle_.erase(worker);
    tell(worker, letter(order), State::working);
}

std::vector<Crew::Report> Crew::collect() {
    constexpr auto patience = 100ms;
    // A finished rank idles until the master's next look, so these pauses are shorter than a worker's.
    const Backoff backoff(3ms);
    std::vector<Report> reports;
    for (std::chrono::microseconds pause{0};; pause = size() == 1 ? patience : backoff.pause()) {
        const auto answer = local_.answer(pause);
        const auto deliveries = world_.poll();
        const double now = process::uptime();
        clock_ += std::min(now - std::exchange(last_look_, now), longest_tick);
        if (answer) hear(0, *answer, reports);
        for (const auto& [sender, bytes] : deliveries) hear(sender, decode<Letter>(bytes), reports);
        if (answer || !deliveries.empty() || backoff.waited() >= patience) return reports;
    }
}

bool Crew::is_silent(std::size_t worker) const {
    const Member& member = members_[worker];
    return worker > 0 && member.state != State::free && member.state != State::present &&
           clock_ - member.last_heard > silent_seconds;
}

bool Crew::has_busy_worker() const {
    return std::ranges::any_of(members_, [](const Member& member) {
        return member.state == State::setting_up || member.state == State::working;
    });
}

std::optional<std::size_t> Crew::call_roll() {
    members_[0].state = State::present;
    for (std::size_t rank = 1; rank < size(); ++rank) tell(rank, {Kind::roll_call}, State::called);
    deadline_ = std::max(deadline_, process::uptime() + ending_seconds) + ending_seconds;
    await(State::called);
    const auto absent = std::ranges::find(members_, State::called, &Member::state);
    if (absent != members_.end()) return static_cast<std::size_t>(absent - members_.begin());
    return std::nullopt;
}

void Crew::dismiss() {
    for (std::size_t rank = 1; rank < size(); ++rank) tell(rank, {Kind::dismissal}, State::present);
}

void Crew::tell(std::size_t worker, Letter letter, State next) {
    expect_answer(worker, next);
    worker == 0 ? local_.give(std::move(letter)) : world_.post(worker, sealed(letter));
}

void Crew::expect_answer(std::size_t worker, State next) {
    Member& member = members_[worker];
    // A free worker had no reason to speak.
    if (std::exchange(member.state, next) == State::free) member.last_heard = clock_;
}

void Crew::hear(std::size_t worker, const Letter& letter, std::vector<Report>& reports) {
    Member& member = members_[worker];
    member.last_heard = clock_;
    if (letter.stop_requested) process::request_stop();
    if (letter.kind == Kind::present) member.state = State::present;
    if (letter.kind == Kind::heartbeat || member.state >= State::called) return;

    if (letter.kind == Kind::hello) {
        member.place = decode<Hello>(letter.body).place;
    } else if (letter.kind == Kind::ready) {
        const auto [simd, error] = decode<Ready>(letter.body);
        if (!error.empty())
            throw InputError(fmt::format("rank {} on {}: {}", worker, member.place.host, error));
        simd_targets_.insert(simd);
    } else if (member.workload == workload_) {
        reports.push_back({worker, decode<Outcome>(letter.body)});
    }
    set_free(worker);
}

void Crew::set_free(std::size_t worker) {
    Member& member = members_[worker];
    member.state = State::free;
    if (std::exchange(member.workload, workload_) != workload_) {
        expect_answer(worker, State::setting_up);
        worker == 0 ? local_.give(letter(setup_)) : world_.post(worker, sealed_setup_);
    } else if (workload_ > 0) {
        idle_.insert(worker);
    }
}

void Crew::await(State state) {
    // A rank may also hang with its heart still beating.
    constexpr double longest_wait = 30;
    const double give_up = clock_ + longest_wait;
    const auto is_awaited = [&] {
        for (std::size_t worker = 0; worker < size(); ++worker) {
            if (members_[worker].state == state && !is_silent(worker)) return true;
        }
        return false;
    };
    while (is_awaited() && seconds_left() > 0 && clock_ < give_up) std::ignore = collect();
}

}  // namespace spide
