#include "store/lease.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <optional>
#include <random>
#include <sstream>

#include "spawn/host_name.hpp"
#include "spide/error.hpp"
#include "store/file.hpp"

namespace spide {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

struct Holder {
    std::string host;
    std::string pid_space;
    pid_t pid = 0;
    std::string started;  ///< Tells the process from a later one with the same pid.
    std::string token;
    std::int64_t heartbeat = 0;  ///< Milliseconds since 1970.
};

enum class Life { alive, dead, unknown };

/// Names the running kernel and pid namespace. Containers may share a host name, but not both of these.
std::string own_pid_space() {
    std::error_code error;
    const auto boot = read_if_exists("/proc/sys/kernel/random/boot_id").value_or("");
    return boot.substr(0, boot.find('\n')) + "/" + fs::read_symlink("/proc/self/ns/pid", error).string();
}

/// Field `number` of /proc/PID/stat, as proc(5) counts them from 3 on; empty if it cannot be read.
std::string process_field(pid_t pid, int number) {
    std::string stat;
    try {
        stat = File(fmt::format("/proc/{}/stat", pid), O_RDONLY).read_to_end();
    } catch (const std::system_error&) {
        return {};
    }
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    std::string field;
    for (int i = 3; i <= number; ++i) fields >> field;
    return field;
}

constexpr int state_field = 3;
constexpr int start_time_field = 22;

std::string own_identity() {
    std::random_device random;
    return fmt::format("host {}\npid_space {}\npid {}\nstarted {}\ntoken {:08x}{:08x}\n", spawn::host_name(),
                       own_pid_space(), ::getpid(), process_field(::getpid(), start_time_field), random(),
                       random());
}

std::int64_t now_ms() {
    return std::chrono::system_clock::now().time_since_epoch() / 1ms;
}

/// Of fixed width, so that a heartbeat overwrites the last one and needs no room on a full disk.
std::string heartbeat_line() {
    return fmt::format("heartbeat {:016}\n", now_ms());
}

std::optional<Holder> parse_holder(const std::string& text) {
    std::istringstream words(text);
    std::string key;
    Holder holder;
    words >> key >> holder.host >> key >> holder.pid_space >> key >> holder.pid >> key >> holder.started >>
        key >> holder.token >> key >> holder.heartbeat;
    if (!words || holder.pid <= 0) return std::nullopt;
    return holder;
}

Life life_of(const Holder& holder) {
    if (holder.pid_space != own_pid_space()) return Life::unknown;
    if (::kill(holder.pid, 0) != 0 && errno == ESRCH) return Life::dead;
    const auto started = process_field(holder.pid, start_time_field);
    if (started.empty()) return Life::unknown;
    return started != holder.started || process_field(holder.pid, state_field) == "Z" ? Life::dead
                                                                                      : Life::alive;
}

/// Watches the lease file until it is gone, and removes it if its holder proves dead.
void outwait_holder(const fs::path& path, const LeaseTiming& timing) {
    const auto start = Clock::now();
    auto last_change = start;
    for (auto text = read_if_exists(path); text;) {
        const auto now = Clock::now();
        const auto holder = parse_holder(*text);
        const auto life = holder ? life_of(*holder) : Life::unknown;
        if (life != Life::dead && (life == Life::alive ? now : last_change) - start > timing.patience) {
            const auto who = holder.value_or(Holder{});
            throw InputError(
                fmt::format("{} is in use by another run (process {} on {}). Wait for it, stop it, or name "
                            "another store.",
                            fs::path(path).replace_extension().string(), who.pid, who.host));
        }
        // The holder's clock may be wrong, so an old heartbeat only shortens the watch.
        const bool long_gone = !holder || now_ms() - holder->heartbeat > 5min / 1ms;
        const bool silent = now - last_change > (long_gone ? timing.patience : timing.silence);
        const bool dead = life == Life::dead || (life == Life::unknown && silent);
        if (!dead) std::this_thread::sleep_for(timing.heartbeat / 10);
        auto latest = read_if_exists(path);
        if (latest != text) {
            last_change = Clock::now();
            text = std::move(latest);
        } else if (dead) {
            fs::remove(path);
            return;
        }
    }
}

}  // namespace

Lease::Lease(fs::path path, const LeaseTiming& timing) : path_(std::move(path)), identity_(own_identity()) {
    while (!try_create()) outwait_holder(path_, timing);
    heart_ = std::jthread([this, period = timing.heartbeat](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any timer;
        while (!timer.wait_for(lock, stop, period, [&] { return stop.stop_requested(); })) beat();
    });
}

Lease::~Lease() {
    heart_ = {};
    try {
        if (held()) fs::remove(path_);
    } catch (const std::system_error&) {
        // The next writer will find this process dead.
    }
}

void Lease::check() const {
    if (!held()) {
        throw std::runtime_error(
            fmt::format("{} was removed, or another run has taken it over, so this run may write no more",
                        path_.string()));
    }
}

bool Lease::try_create() const {
    std::optional<File> file;
    try {
        file.emplace(path_, O_WRONLY | O_CREAT | O_EXCL);
        file->write(identity_ + heartbeat_line());
        file->close();
        return true;
    } catch (const std::system_error& error) {
        if (file) ::unlink(path_.c_str());
        if (error.code() == std::errc::file_exists && !fs::is_symlink(path_)) return false;
        throw;
    }
}

bool Lease::held() const {
    return read_if_exists(path_).value_or("").starts_with(identity_);
}

void Lease::beat() const {
    try {
        // Opened anew each time, because NFS shows a write to other hosts only on closing.
        File file(path_, O_RDWR);
        if (!file.read_to_end().starts_with(identity_)) return;
        file.rewind();
        file.write(identity_ + heartbeat_line());
    } catch (const std::system_error&) {
        // If missed beats cost the lease, check() says so before the next write.
    }
}

}  // namespace spide
