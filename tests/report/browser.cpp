#include "browser.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <nlohmann/json.hpp>
#include <system_error>

namespace spide::test {

using Json = nlohmann::json;

/// Messages are JSON, each ended by a zero byte.
struct Browser::Protocol {
    Browser& browser;
    int to_browser = -1;
    int from_browser = -1;
    std::string session{};
    std::string unread{};
    int last_id = 0;
    bool loaded = false;

    Json call(const std::string& method, const Json& parameters = Json::object()) {
        Json request{{"id", ++last_id}, {"method", method}, {"params", parameters}};
        if (!session.empty()) request["sessionId"] = session;
        const std::string text = request.dump() + '\0';
        if (::write(to_browser, text.data(), text.size()) != std::ssize(text)) {
            throw std::system_error(errno, std::generic_category(), "cannot write to Chromium");
        }
        Json reply;
        while (!reply.contains("id")) reply = receive();
        if (reply.contains("error")) throw std::runtime_error(method + ": " + reply.dump());
        return reply["result"];
    }

    Json receive() {
        while (unread.find('\0') == std::string::npos) {
            std::array<char, 1 << 16> buffer{};
            const auto n_read = ::read(from_browser, buffer.data(), buffer.size());
            if (n_read <= 0) throw std::runtime_error("Chromium ended");
            unread.append(buffer.data(), static_cast<std::size_t>(n_read));
        }
        Json message = Json::parse(unread.c_str());
        unread.erase(0, unread.find('\0') + 1);

        const std::string event = message.value("method", "");
        if (event == "Page.loadEventFired") loaded = true;
        if (event == "Runtime.exceptionThrown" || event == "Runtime.consoleAPICalled" ||
            event == "Log.entryAdded") {
            browser.complaints.push_back(message["params"].dump());
        }
        if (event == "Network.requestWillBeSent") {
            const std::string url = message["params"]["request"]["url"];
            if (!url.starts_with("data:") && !url.starts_with("blob:")) browser.requests.push_back(url);
        }
        return message;
    }
};

std::unique_ptr<Browser> Browser::start() {
    std::unique_ptr<Browser> browser(new Browser);
    std::vector<std::string> words{"chromium",
                                   "--headless",
                                   "--disable-gpu",
                                   "--disable-quic",
                                   "--no-first-run",
                                   "--log-level=3",
                                   "--disable-background-networking",
                                   "--disable-component-update",
                                   "--disable-sync",
                                   "--remote-debugging-pipe",
                                   "--window-size=1400,900",
                                   "--user-data-dir=" + browser->profile_.path().string()};
    // Chromium will not start its sandbox as root.
    if (::geteuid() == 0) words.emplace_back("--no-sandbox");
    std::vector<char*> argv(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();

    std::array<int, 2> commands{};
    std::array<int, 2> replies{};
    if (::pipe2(commands.data(), O_CLOEXEC) != 0 || ::pipe2(replies.data(), O_CLOEXEC) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot make pipes");
    }
    browser->protocol_ = std::make_unique<Protocol>(Protocol{*browser, commands[1], replies[0]});
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, commands[0], 3);
    posix_spawn_file_actions_adddup2(&actions, replies[1], 4);
    const int error = posix_spawnp(&browser->pid_, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    ::close(commands[0]);
    ::close(replies[1]);
    if (error == ENOENT) return nullptr;
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start Chromium");

    Protocol& protocol = *browser->protocol_;
    const Json target = protocol.call("Target.createTarget", {{"url", "about:blank"}})["targetId"];
    protocol.session =
        protocol.call("Target.attachToTarget", {{"targetId", target}, {"flatten", true}})["sessionId"];
    for (const std::string domain : {"Page", "Runtime", "Log", "Network"}) protocol.call(domain + ".enable");
    return browser;
}

Browser::~Browser() {
    if (!protocol_) return;
    // Chromium ends when its pipe does.
    ::close(protocol_->to_browser);
    ::close(protocol_->from_browser);
    if (pid_ > 0) ::waitpid(pid_, nullptr, 0);
}

void Browser::open(const std::filesystem::path& file) {
    protocol_->call("Page.navigate", {{"url", "file://" + file.string()}});
    protocol_->loaded = false;
    while (!protocol_->loaded) protocol_->receive();
}

void Browser::go_back() {
    const Json history = protocol_->call("Page.getNavigationHistory");
    const Json entry = history["entries"].at(history["currentIndex"].get<std::size_t>() - 1);
    protocol_->call("Page.navigateToHistoryEntry", {{"entryId", entry["id"]}});
    protocol_->loaded = false;
    while (!protocol_->loaded) protocol_->receive();
}

void Browser::click(const std::string& script) {
    const Json box = Json::parse(evaluate("(" + script + ").getBoundingClientRect().toJSON()"));
    const auto middle = [&](const char* from, const char* to) {
        return (box[from].get<double>() + box[to].get<double>()) / 2;
    };
    for (const char* type : {"mousePressed", "mouseReleased"}) {
        protocol_->call("Input.dispatchMouseEvent", {{"type", type},
                                                     {"x", middle("left", "right")},
                                                     {"y", middle("top", "bottom")},
                                                     {"button", "left"},
                                                     {"clickCount", 1}});
    }
}

void Browser::press_tab() {
    for (const char* type : {"keyDown", "keyUp"})
        protocol_->call("Input.dispatchKeyEvent",
                        {{"type", type}, {"key", "Tab"}, {"windowsVirtualKeyCode", 9}});
}

std::string Browser::evaluate(const std::string& script) {
    const Json result = protocol_->call(
        "Runtime.evaluate", {{"expression", script}, {"awaitPromise", true}, {"returnByValue", true}});
    if (result.contains("exceptionDetails")) throw std::runtime_error(script + ": " + result.dump());
    const Json value = result["result"].value("value", Json());
    return value.is_string() ? value.get<std::string>() : value.dump();
}

}  // namespace spide::test
