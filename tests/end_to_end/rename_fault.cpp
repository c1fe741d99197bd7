// For LD_PRELOAD: upsets a program at one exact step of its writing. At the call of rename(2) whose number,
// from 1, is FAULT_STEP, the process gets the signal FAULT_SIGNAL; or, if that is 0, the call fails.

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace {

int number_in(const char* variable) {
    const char* text = std::getenv(variable);
    return text == nullptr ? 0 : std::atoi(text);
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
extern "C" int rename(const char* from, const char* to) noexcept {
    static std::atomic<int> n_calls{0};
    if (++n_calls == number_in("FAULT_STEP")) {
        const int signal = number_in("FAULT_SIGNAL");
        if (signal == 0) {
            errno = EIO;
            return -1;
        }
        std::raise(signal);
    }
    return ::renameat(AT_FDCWD, from, AT_FDCWD, to);
}
