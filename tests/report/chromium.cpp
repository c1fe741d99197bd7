// Chromium, driven through the DevTools protocol on a pair of pipes.

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <nlohmann/json.hpp>

#include "browser.hpp"
#include "browser_process.hpp"

namespace spide::test {
namespace {

using Json = nlohmann::json;

class Chromium final : public Browser {
public:
    /// False if there is no Chromium.
    bool start() {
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
                                       "--user-data-dir=" + profile_.path().string()};
        // Chromium will not start its sandbox as root.
        if (::geteuid() == 0) words.emplace_back("--no-sandbox");
        {
            // Its own ends close here, so that a read fails if it dies.
            const Channel reads = std::move(commands_.read_end);
            const Channel writes = std::move(replies_.write_end);
            process_ =
                std::make_unique<BrowserProcess>(words, std::vector{reads.descriptor(), writes.descriptor()});
        }
        if (!process_->is_running()) return false;

        const Json target = call("Target.createTarget", {{"url", "about:blank"}})["targetId"];
        session_ = call("Target.attachToTarget", {{"targetId", target}, {"flatten", true}})["sessionId"];
        for (const std::string domain : {"Page", "Runtime", "Log", "Network"}) call(domain + ".enable");
        return true;
    }

    void open(const std::filesystem::path& file) override {
        const std::string url = "file://" + file.string();
        load("Page.navigate", {{"url", url}});
        std::erase(requests, url);
    }

    void go_back() override {
        const Json history = call("Page.getNavigationHistory");
        const Json entry = history["entries"].at(history["currentIndex"].get<std::size_t>() - 1);
        load("Page.navigateToHistoryEntry", {{"entryId", entry["id"]}});
    }

    void narrow() override {
        call("Emulation.setDeviceMetricsOverride",
             {{"width", 375}, {"height", 700}, {"deviceScaleFactor", 1}, {"mobile", true}});
    }

    void press_tab() override {
        for (const char* type : {"keyDown", "keyUp"})
            call("Input.dispatchKeyEvent", {{"type", type}, {"key", "Tab"}, {"windowsVirtualKeyCode", 9}});
    }

    std::string evaluate(const std::string& script) override {
        const Json result = call("Runtime.evaluate",
                                 {{"expression", script}, {"awaitPromise", true}, {"returnByValue", true}});
        if (result.contains("exceptionDetails")) throw std::runtime_error(script + ": " + result.dump());
        const Json value = result["result"].value("value", Json());
        return value.is_string() ? value.get<std::string>() : value.dump();
    }

private:
    struct Pipe {
        Channel read_end;
        Channel write_end;
    };

    static Pipe make_pipe() {
        std::array<int, 2> ends{};
        spawn::check(::pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
        return {Channel(ends[0]), Channel(ends[1])};
    }

    void click_at(double x, double y) override {
        for (const char* type : {"mousePressed", "mouseReleased"}) {
            call("Input.dispatchMouseEvent",
                 {{"type", type}, {"x", x}, {"y", y}, {"button", "left"}, {"clickCount", 1}});
        }
    }

    void load(const std::string& method, const Json& parameters) {
        call(method, parameters);
        while (receive().value("method", "") != "Page.loadEventFired") continue;
    }

    /// Messages are JSON, each ended by a zero byte.
    Json call(const std::string& method, const Json& parameters = Json::object()) {
        Json request{{"id", ++last_id_}, {"method", method}, {"params", parameters}};
        if (!session_.empty()) request["sessionId"] = session_;
        commands_.write_end.write(request.dump() + '\0');
        Json reply;
        while (!reply.contains("id")) reply = receive();
        if (reply.contains("error")) throw std::runtime_error(method + ": " + reply.dump());
        return reply["result"];
    }

    Json receive() {
        Json message = Json::parse(replies_.read_end.read_until({'\0'}));
        const std::string event = message.value("method", "");
        if (event == "Runtime.exceptionThrown" || event == "Runtime.consoleAPICalled" ||
            event == "Log.entryAdded") {
            complaints.push_back(message["params"].dump());
        }
        if (event == "Network.requestWillBeSent") note_request(message["params"]["request"]["url"]);
        return message;
    }

    std::unique_ptr<BrowserProcess> process_;
    Pipe commands_ = make_pipe();
    Pipe replies_ = make_pipe();
    std::string session_;
    int last_id_ = 0;
};

}  // namespace

std::unique_ptr<Browser> start_chromium() {
    auto browser = std::make_unique<Chromium>();
    return browser->start() ? std::move(browser) : nullptr;
}

}  // namespace spide::test
