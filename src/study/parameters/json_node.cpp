#include "study/parameters/json_node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "spide/io/excerpt.hpp"
#include "study/parameters/placement.hpp"

namespace spide::study {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t max_depth = 16;
// The parser's time grows with the square of each of these two.
constexpr std::size_t max_members = 1'000;
constexpr std::size_t max_objects = 10'000;

constexpr std::size_t longest_plain_key = 100;
constexpr std::size_t longest_parser_message = 300;

std::string member_path(const std::string& parent, std::string_view key) {
    const bool plain = !key.empty() && key.size() <= longest_plain_key &&
                       std::ranges::none_of(key, [](unsigned char c) { return std::iscntrl(c) != 0; });
    return plain ? fmt::format("{}.{}", parent, key) : fmt::format("{}[{}]", parent, excerpt(key));
}

/// Follows the parser, to refuse what it would let pass.
class Guard {
public:
    bool operator()(int /*depth*/, Json::parse_event_t event, const Json& parsed) {
        using Event = Json::parse_event_t;
        if (event == Event::object_start || event == Event::array_start) {
            if (open_.size() == max_depth) fail(fmt::format("nested more than {} deep.", max_depth));
            if (event == Event::object_start && ++n_objects_ > max_objects) {
                fail(fmt::format("the file has more than {} objects. Split it.", max_objects));
            }
            open_.emplace_back();
        } else if (event == Event::key) {
            Level& level = open_.back();
            level.key = parsed.get<std::string>();
            if (!level.keys.insert(level.key).second) fail("this key appears twice. Keep one.");
            if (level.keys.size() > max_members) fail(fmt::format("more than {} keys.", max_members));
        } else {
            if (event != Event::value) open_.pop_back();
            if (!open_.empty()) ++open_.back().n_values;
        }
        return true;
    }

private:
    struct Level {
        std::set<std::string> keys;
        std::string key;
        std::size_t n_values = 0;
    };

    [[noreturn]] void fail(std::string_view problem) const {
        std::string path = "$";
        for (const Level& level : open_) {
            path = level.keys.empty() ? fmt::format("{}[{}]", path, level.n_values)
                                      : member_path(path, level.key);
        }
        throw InputError(fmt::format("{}: {}", path, problem));
    }

    std::vector<Level> open_;
    std::size_t n_objects_ = 0;
};

std::optional<Value> plain_value(const Json& json) {
    if (json.is_number()) return json.get<double>();
    if (json.is_string()) return json.get<std::string>();
    if (!json.is_array()) return std::nullopt;
    if (std::ranges::all_of(json, &Json::is_string)) return json.get<std::vector<std::string>>();
    if (std::ranges::all_of(json, &Json::is_number)) return json.get<std::vector<double>>();
    return std::nullopt;
}

}  // namespace

JsonNode::JsonNode(std::shared_ptr<const Json> json, std::string path, std::string key)
    : json_(std::move(json)), path_(std::move(path)), key_(std::move(key)) {}

JsonNode JsonNode::parse(std::string_view text) {
    // The parser would take a NUL for the end of the file.
    if (text.find('\0') != std::string_view::npos) {
        throw InputError("this is not UTF-8 text. Save the scenario as JSON in UTF-8.");
    }
    try {
        return {std::make_shared<const Json>(Json::parse(text, Guard{}, true, true)), "$", ""};
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        throw InputError(fmt::format("not valid JSON in UTF-8: {}",
                                     message.substr(message.find("] ") + 2, longest_parser_message)));
    }
}

bool JsonNode::is_object() const {
    return json_->is_object();
}

bool JsonNode::is_text() const {
    return json_->is_string();
}

std::vector<JsonNode> JsonNode::members() const {
    if (!is_object()) expected("an object in { }");
    std::vector<JsonNode> nodes;
    for (const auto& [key, value] : json_->get_ref<const Json::object_t&>()) {
        nodes.push_back({{json_, &value}, member_path(path_, key), key});
    }
    return nodes;
}

std::vector<JsonNode> JsonNode::members(std::span<const std::string_view> names,
                                        std::string_view what) const {
    std::vector<JsonNode> nodes = members();
    std::set<std::string> seen;
    for (JsonNode& node : nodes) {
        node.key_ =
            names[node.located([&] { return match_key(node.key_, names, what, Typed::in_scenario); })];
        if (!seen.insert(node.key_).second) node.fail(node.key_ + " appears twice. Keep one.");
    }
    return nodes;
}

std::optional<JsonNode> JsonNode::find(std::string_view name) const {
    for (JsonNode& node : members()) {
        if (find_name(node.key_, {&name, 1})) return std::move(node);
    }
    return std::nullopt;
}

std::vector<JsonNode> JsonNode::items() const {
    if (!json_->is_array() || json_->empty()) expected("a list in [ ] of at least one item");
    std::vector<JsonNode> nodes;
    for (const Json& item : *json_) {
        nodes.push_back({{json_, &item}, fmt::format("{}[{}]", path_, nodes.size()), ""});
    }
    return nodes;
}

std::string JsonNode::text() const {
    if (!is_text()) expected("text in double quotes");
    return json_->get<std::string>();
}

bool JsonNode::flag() const {
    if (!json_->is_boolean()) expected("true or false");
    return json_->get<bool>();
}

std::size_t JsonNode::choice(std::span<const std::string_view> names, std::string_view what) const {
    const std::string given = text();
    return located([&] { return match_name(given, names, what); });
}

std::uint64_t JsonNode::whole_number(std::uint64_t min, std::uint64_t max) const {
    constexpr double largest_exact = 0x1p53;
    const double number = json_->is_number() ? json_->get<double>() : -1;
    if (json_->is_number_unsigned() ||
        (number >= 0 && number <= largest_exact && number == std::floor(number))) {
        const auto whole = json_->get<std::uint64_t>();
        if (whole >= min && whole <= max) return whole;
    }
    expected(fmt::format("a whole number from {} to {}", min, max));
}

Value JsonNode::value_of(const Parameter& parameter) const {
    const std::optional<Value> value = plain_value(*json_);
    if (!value) expected(expectation(parameter));
    return located([&] { return canonical(parameter, *value); });
}

void JsonNode::fail(std::string_view problem) const {
    throw InputError(fmt::format("{}: {}", path_, problem));
}

void JsonNode::expected(std::string_view what) const {
    constexpr std::size_t longest = 60;
    const std::string found = json_->dump(-1, ' ', true);
    fail(fmt::format("expected {}, but found {}{}.", what, found.substr(0, longest),
                     found.size() > longest ? ".." : ""));
}

}  // namespace spide::study
