// What a new process does between vfork and exec. It shares its memory with the parent's running threads, so
// it makes only system calls, and neither allocates nor locks. Its descriptors and signal actions are its
// own. A step that fails returns false and leaves errno.

#include "spawn/become.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstddef>
#include <cstring>

namespace spide::spawn {
namespace {

/// A copy that setting the standard streams cannot overwrite, or −1.
int copy_above_streams(int descriptor) {
    return ::fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

bool set_streams(std::array<int, 3> sources) {
    for (int& source : sources) {
        if (source != no_stream && (source = copy_above_streams(source)) < 0) return false;
    }
    const int opened = ::open("/dev/null", O_RDWR | O_CLOEXEC);
    const int null = opened < 0 ? opened : copy_above_streams(opened);
    if (null < 0) return false;
    for (int target = 0; const int source : sources) {
        if (::dup2(source == no_stream ? null : source, target++) < 0) return false;
    }
    return true;
}

/// MPI and HDF5 open descriptors that an exec would keep. No thread can add to the child's, so its list is
/// complete. The list is read without opendir, which allocates.
bool close_others_on_exec() {
    const int folder = ::open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return false;
    std::array<char, 4096> records;
    while (true) {
        const auto n_bytes = ::syscall(SYS_getdents64, folder, records.data(), records.size());
        if (n_bytes <= 0) return n_bytes == 0;
        decltype(dirent64::d_reclen) length = 0;
        for (const char* record = records.data(); record < records.data() + n_bytes; record += length) {
            std::memcpy(&length, record + offsetof(dirent64, d_reclen), sizeof length);
            int descriptor = -1;  // As it stays for "." and "..".
            std::from_chars(record + offsetof(dirent64, d_name), record + length, descriptor);
            if (descriptor > STDERR_FILENO && ::fcntl(descriptor, F_SETFD, FD_CLOEXEC) < 0) return false;
        }
    }
}

void reset_signals(const std::vector<int>& blocked) {
    struct sigaction action {};
    action.sa_handler = SIG_DFL;
    // This fails only for those whose action nobody can have changed.
    for (int signal = 1; signal < NSIG; ++signal) ::sigaction(signal, &action, nullptr);
    sigset_t mask;
    sigemptyset(&mask);
    for (const int signal : blocked) sigaddset(&mask, signal);
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
}

}  // namespace

void become(Transition& transition) noexcept {
    const Launch& launch = transition.launch;
    int witness = -1;
    if ((!launch.witness || (witness = copy_above_streams(*launch.witness)) >= 0) &&
        (!launch.own_session || ::setsid() >= 0) && set_streams(launch.streams) && close_others_on_exec() &&
        (launch.directory.empty() || ::chdir(launch.directory.c_str()) == 0)) {
        // The child has taken one thread's mask, and should have the whole team's.
        bind_to(transition.cpus);
        // This copy keeps the socket open until the exec, so its peer cannot see it close before the news.
        if (witness >= 0) announce(witness, ::getpid());
        reset_signals(launch.blocked_signals);
        ::execve(launch.program.c_str(), transition.arguments.data(), transition.environment.data());
    }
    transition.error = errno;
    if (witness >= 0) announce(witness, 0);
    ::_exit(127);
}

}  // namespace spide::spawn
