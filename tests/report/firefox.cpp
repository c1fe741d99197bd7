// Debian's firefox-esr, driven through WebDriver BiDi on a WebSocket of the loopback interface.

#include <netinet/in.h>
#include <sys/socket.h>

#include <chrono>
#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

#include "browser.hpp"
#include "browser_process.hpp"

namespace spide::test {
namespace {

using Json = nlohmann::json;

/// The client's side of RFC 6455, for whole messages of text.
class WebSocket {
public:
    WebSocket(std::uint16_t port, const std::string& path)
        : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
        const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
        spawn::check(
            ::connect(socket_.descriptor(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
            "cannot connect to Firefox");
        socket_.write("GET " + path + " HTTP/1.1\r\nHost: 127.0.0.1:" + std::to_string(port) +
                      "\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                      "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n");
        const std::string answer = socket_.read_until("\r\n\r\n");
        if (!answer.starts_with("HTTP/1.1 101")) throw std::runtime_error("Firefox answered " + answer);
    }

    void send(const std::string& text) const {
        // The length takes the fewest bytes that hold it.
        const int n_length_bytes = text.size() < 126 ? 0 : text.size() < 65536 ? 2 : 8;
        const std::size_t code = n_length_bytes == 0 ? text.size() : n_length_bytes == 2 ? 126 : 127;
        std::string frame{'\x81', static_cast<char>(0x80 | code)};
        for (int i = n_length_bytes - 1; i >= 0; --i) frame += static_cast<char>(text.size() >> (8 * i));
        // A client must mask its text, with four bytes of its own choice.
        constexpr char mask = 1;
        frame.append(4, mask);
        for (const char byte : text) frame += static_cast<char>(byte ^ mask);
        socket_.write(frame);
    }

    std::string receive() {
        if (read_number(1) != 0x81)
            throw std::runtime_error("Firefox sent something other than a whole text");
        const std::size_t code = read_number(1);
        return socket_.read(code < 126 ? code : read_number(code == 126 ? 2 : 8));
    }

private:
    std::size_t read_number(std::size_t n_bytes) {
        std::size_t number = 0;
        for (const char byte : socket_.read(n_bytes)) number = number << 8 | static_cast<unsigned char>(byte);
        return number;
    }

    Channel socket_;
};

/// Firefox itself stays off the network. Back loads a page afresh, as Chromium does with a file.
constexpr const char* preferences = R"(
    user_pref("network.dns.disabled", true);
    user_pref("network.proxy.type", 0);
    user_pref("network.trr.mode", 5);
    user_pref("network.captive-portal-service.enabled", false);
    user_pref("network.connectivity-service.enabled", false);
    user_pref("browser.sessionhistory.max_total_viewers", 0);
)";

class Firefox final : public Browser {
public:
    /// False if there is no Firefox.
    bool start() {
        std::ofstream(profile_ / "user.js") << preferences;
        process_ = std::make_unique<BrowserProcess>(
            std::vector<std::string>{"firefox-esr", "--headless", "--no-remote", "--profile", profile_.path(),
                                     "--remote-debugging-port=0", "about:blank"});
        if (!process_->is_running()) return false;

        socket_ = std::make_unique<WebSocket>(wait_for_port(), "/session");
        call("session.new", {{"capabilities", Json::object()}});
        context_ = call("browsingContext.create", {{"type", "tab"}})["context"];
        call("browsingContext.setViewport",
             {{"context", context_}, {"viewport", {{"width", 1400}, {"height", 900}}}});
        call("session.subscribe",
             {{"events", {"log.entryAdded", "network.beforeRequestSent", "browsingContext.load"}},
              {"contexts", {context_}}});
        // The protocol does not pass on what the page's policy blocks.
        call("script.addPreloadScript", {{"functionDeclaration", R"(() => addEventListener(
            "securitypolicyviolation", (event) => console.error(event.violatedDirective, event.blockedURI)))"},
                                         {"contexts", {context_}}});
        return true;
    }

    void open(const std::filesystem::path& file) override {
        load("browsingContext.navigate", {{"context", context_}, {"url", "file://" + file.string()}});
    }

    void go_back() override {
        load("browsingContext.traverseHistory", {{"context", context_}, {"delta", -1}});
    }

    void narrow() override {
        call("browsingContext.setViewport",
             {{"context", context_}, {"viewport", {{"width", 375}, {"height", 700}}}});
    }

    void press_tab() override {
        const std::string tab = "\uE004";
        perform("key", {{{"type", "keyDown"}, {"value", tab}}, {{"type", "keyUp"}, {"value", tab}}});
    }

    std::string evaluate(const std::string& script) override {
        const Json target{{"context", context_}};
        const auto value_of = [&](const Json& reply) {
            if (reply["type"] != "success") throw std::runtime_error(script + ": " + reply.dump());
            return reply["result"];
        };
        const Json value = value_of(call("script.evaluate", {{"expression", script},
                                                             {"target", target},
                                                             {"awaitPromise", true},
                                                             {"resultOwnership", "root"}}));
        // The protocol has its own notation for values, so the page turns this one into text.
        return value_of(
            call("script.callFunction",
                 {{"functionDeclaration",
                   R"((value) => typeof value === "string" ? value : JSON.stringify(value) ?? "null")"},
                  {"arguments", Json::array({value})},
                  {"target", target},
                  {"awaitPromise", false}}))["value"];
    }

private:
    void click_at(double x, double y) override {
        perform("pointer", {{{"type", "pointerMove"}, {"x", static_cast<int>(x)}, {"y", static_cast<int>(y)}},
                            {{"type", "pointerDown"}, {"button", 0}},
                            {{"type", "pointerUp"}, {"button", 0}}});
    }

    /// Firefox picks a free port, and names it in a file once it listens.
    std::uint16_t wait_for_port() {
        while (process_->is_running()) {
            const Json server =
                Json::parse(std::ifstream(profile_ / "WebDriverBiDiServer.json"), nullptr, false);
            if (server.contains("ws_port")) return server["ws_port"];
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
        }
        throw std::runtime_error("Firefox ended before it listened");
    }

    void perform(const std::string& device, const Json& actions) {
        const Json source{{"type", device}, {"id", device}, {"actions", actions}};
        call("input.performActions", {{"context", context_}, {"actions", Json::array({source})}});
    }

    void load(const std::string& method, const Json& parameters) {
        is_loaded_ = false;
        call(method, parameters);
        while (!is_loaded_) receive();
    }

    Json call(const std::string& method, const Json& parameters) {
        socket_->send(Json{{"id", ++last_id_}, {"method", method}, {"params", parameters}}.dump());
        Json reply;
        while (!reply.contains("id")) reply = receive();
        if (reply.contains("error")) throw std::runtime_error(method + ": " + reply.dump());
        return reply["result"];
    }

    Json receive() {
        Json message = Json::parse(socket_->receive());
        const std::string event = message.value("method", "");
        if (event == "browsingContext.load") is_loaded_ = message["params"]["url"] != "about:blank";
        if (event == "log.entryAdded") complaints.push_back(message["params"].dump());
        if (event == "network.beforeRequestSent") note_request(message["params"]["request"]["url"]);
        return message;
    }

    std::unique_ptr<BrowserProcess> process_;
    std::unique_ptr<WebSocket> socket_;
    std::string context_;
    int last_id_ = 0;
    bool is_loaded_ = false;
};

}  // namespace

std::unique_ptr<Browser> start_firefox() {
    auto browser = std::make_unique<Firefox>();
    return browser->start() ? std::move(browser) : nullptr;
}

}  // namespace spide::test
