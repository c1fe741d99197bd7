#include "child.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <thread>

namespace spide::test {
namespace {

std::vector<pid_t> children_of(pid_t pid) {
    std::vector<pid_t> found;
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
        std::string stat;
        if (!std::getline(std::ifstream(entry.path() / "stat"), stat) || stat.find(')') == std::string::npos)
            continue;
        char state = 0;
        pid_t parent = 0;
        std::istringstream(stat.substr(stat.rfind(')') + 1)) >> state >> parent;
        if (parent == pid) found.push_back(std::stoi(stat));
    }
    std::ranges::sort(found);
    return found;
}

}  // namespace

Words operator+(Words first, const Words& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Child::Child(const std::filesystem::path& folder, const Words& command) {
    // A killed mpirun leaves its temporary files behind, so they go where they will be removed.
    const auto temporary = output_.path().string();
    auto words = Words{"env",
                       "-C",
                       folder,
                       "-u",
                       "OMP_NUM_THREADS",
                       "OMP_WAIT_POLICY=passive",
                       "TMPDIR=" + temporary,
                       "OMPI_MCA_btl_vader_backing_directory=" + temporary} +
                 command;
    std::vector<char*> arguments;
    for (auto& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    const auto out = output_.write("out", "");
    const auto err = output_.write("err", "");
    pid_ = ::fork();
    if (pid_ < 0) throw std::runtime_error("cannot fork");
    if (pid_ > 0) return;
    ::dup2(::open("/dev/null", O_RDONLY), STDIN_FILENO);
    ::dup2(::open(out.c_str(), O_WRONLY), STDOUT_FILENO);
    ::dup2(::open(err.c_str(), O_WRONLY), STDERR_FILENO);
    ::execvp(arguments[0], arguments.data());
    ::_exit(127);
}

Child::~Child() {
    if (!is_running()) return;
    ::kill(pid_, SIGKILL);
    has_ended(0);
}

std::vector<pid_t> Child::children() const {
    return children_of(pid_);
}

std::vector<pid_t> Child::ranks() const {
    const auto found = children();
    std::string name;
    if (found.size() == 1) std::ifstream("/proc/" + std::to_string(found.front()) + "/comm") >> name;
    // MPICH starts the ranks of a host through a proxy.
    return name == "hydra_pmi_proxy" ? children_of(found.front()) : found;
}

std::string Child::err() const {
    return read_file(output_ / "err");
}

bool Child::is_running() {
    return !has_ended(WNOHANG);
}

bool Child::wait_until(const std::function<bool()>& condition) {
    while (!condition()) {
        if (!is_running()) return false;
        std::this_thread::sleep_for(std::chrono::microseconds{200});
    }
    return true;
}

Ended Child::wait() {
    has_ended(0);
    return {code_.value_or(-1), read_file(output_ / "out"), err()};
}

bool Child::has_ended(int wait_options) {
    int status = 0;
    if (!code_ && ::waitpid(pid_, &status, wait_options) == pid_) {
        code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return code_.has_value();
}

}  // namespace spide::test
