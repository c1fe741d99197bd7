#include "browser_process.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

namespace spide::test {

Channel::Channel(int descriptor) : descriptor_(descriptor) {
    spawn::check(descriptor, "cannot open a channel");
}

void Channel::write(const std::string& bytes) const {
    if (::write(descriptor(), bytes.data(), bytes.size()) != std::ssize(bytes))
        throw std::system_error(errno, std::generic_category(), "cannot write to the browser");
}

std::string Channel::read(std::size_t size) {
    while (unread_.size() < size) read_more();
    std::string bytes = unread_.substr(0, size);
    unread_.erase(0, size);
    return bytes;
}

std::string Channel::read_until(const std::string& end) {
    while (unread_.find(end) == std::string::npos) read_more();
    std::string bytes = read(unread_.find(end));
    unread_.erase(0, end.size());
    return bytes;
}

void Channel::read_more() {
    std::array<char, 1 << 16> buffer{};
    const auto n_read = ::read(descriptor(), buffer.data(), buffer.size());
    if (n_read <= 0) throw std::runtime_error("the browser ended");
    unread_.append(buffer.data(), static_cast<std::size_t>(n_read));
}

BrowserProcess::BrowserProcess(std::vector<std::string> words, const std::vector<int>& inherited) {
    std::vector<char*> argv(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int target = 3;
    for (const int descriptor : inherited) posix_spawn_file_actions_adddup2(&actions, descriptor, target++);
    const int error = posix_spawnp(&pid_, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) pid_ = 0;
    if (error != 0 && error != ENOENT)
        throw std::system_error(error, std::generic_category(), "cannot start " + words[0]);
}

BrowserProcess::~BrowserProcess() {
    if (!is_running()) return;
    ::kill(pid_, SIGTERM);
    ::waitpid(pid_, nullptr, 0);
}

bool BrowserProcess::is_running() {
    if (pid_ > 0 && ::waitpid(pid_, nullptr, WNOHANG) != 0) pid_ = 0;
    return pid_ > 0;
}

}  // namespace spide::test
