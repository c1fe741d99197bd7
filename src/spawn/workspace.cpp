// A workspace's folder, and the janitor that clears up after a kill.

#include "spawn/workspace.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "spawn/host_name.hpp"

namespace spide::spawn {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view janitor_name = "spide-janitor";
constexpr std::string_view random_part = "XXXXXX";

fs::path temporary_root() {
    const char* root = std::getenv("TMPDIR");
    return fs::absolute(root != nullptr && *root != '\0' ? root : "/tmp");
}

/// Hosts may share TMPDIR and yet not see each other's locks, so each minds only its own folders.
std::string folder_prefix() {
    return fmt::format("spide-job-{}-", host_name());
}

Descriptor open_folder(const fs::path& path) {
    return Descriptor(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

/// A process that has just been killed may still finish creating a file, so it tries a few times.
void remove_folder(const fs::path& path) {
    std::error_code error;
    for (int attempt = 0; attempt < 50; ++attempt) {
        fs::remove_all(path, error);
        if (error != std::errc::directory_not_empty) return;
        std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
}

void remove_abandoned(const fs::path& root, const std::string& prefix) {
    std::error_code error;
    for (fs::directory_iterator entry(root, error), end; !error && entry != end; entry.increment(error)) {
        const std::string name = entry->path().filename();
        if (!name.starts_with(prefix) || name.size() != prefix.size() + random_part.size()) continue;
        const Descriptor folder = open_folder(entry->path());
        struct stat status {};
        if (::fstat(folder.get(), &status) == 0 && status.st_uid == ::geteuid() &&
            ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0) {
            remove_folder(entry->path());
        }
    }
}

/// glibc calls this before main and with its arguments, so that every program that can make a
/// workspace can also be its janitor.
[[gnu::constructor]] void serve_as_janitor(int argc, char** argv) {
    if (argc != 2 || argv[0] != janitor_name) return;
    pid_t group = 0;
    for (pid_t told = 0; TEMP_FAILURE_RETRY(::recv(STDIN_FILENO, &told, sizeof told, 0)) > 0;) group = told;
    if (group > 0) ::kill(-group, SIGKILL);
    remove_folder(argv[1]);
    std::_Exit(0);
}

}  // namespace

Workspace::Folder::Folder() {
    const fs::path root = temporary_root();
    const std::string prefix = folder_prefix();
    const std::string failure =
        fmt::format("cannot make a scratch folder in {}, which TMPDIR may replace", root.string());
    remove_abandoned(root, prefix);
    // Until it is locked, another process may take the new folder for abandoned.
    do {
        std::string name = root / (prefix + std::string(random_part));
        check(::mkdtemp(name.data()) == nullptr ? -1 : 0, failure);
        path = name;
        lock = open_folder(path);
        // Where the file system has no locks, nobody else can take one either.
        TEMP_FAILURE_RETRY(::flock(lock.get(), LOCK_EX));
    } while (!fs::exists(path));
}

Workspace::Folder::~Folder() {
    remove_folder(path);
}

Workspace::Workspace() {
    std::array<int, 2> ends{};
    check(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "cannot make a socket");
    socket_ = Descriptor(ends[0]);
    const Descriptor janitors_end(ends[1]);
    janitor_ = start({.program = this_program,
                      .arguments = {std::string(janitor_name), path()},
                      .streams = {janitors_end.get(), no_stream, no_stream},
                      .blocked_signals = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2},
                      .own_session = true});
}

Workspace::~Workspace() {
    socket_ = Descriptor();
    TEMP_FAILURE_RETRY(::waitpid(janitor_, nullptr, 0));
}

}  // namespace spide::spawn
