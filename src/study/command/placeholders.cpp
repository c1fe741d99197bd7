#include "study/command/placeholders.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

namespace spide::study {
namespace {

struct Braced {
    std::string text;      ///< With its braces.
    bool escaped = false;  ///< Within a second pair.
    bool of_shell = false;
};

std::vector<Braced> braced_names(const Command& command) {
    std::vector<Braced> found;
    for (const std::string_view word : command.words) {
        for (auto open = word.find('{'); open != std::string_view::npos; open = word.find('{', open + 1)) {
            const auto close = word.find('}', open);
            if (close == std::string_view::npos ||
                !is_placeholder_name(word.substr(open + 1, close - open - 1)))
                continue;
            const auto before = word.substr(0, open);
            found.push_back({std::string(word.substr(open, close + 1 - open)),
                             before.ends_with('{') && word.substr(close).starts_with("}}"),
                             before.ends_with('$')});
        }
    }
    return found;
}

}  // namespace

bool is_placeholder_name(std::string_view text) {
    const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
    return !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) != 0 &&
           std::ranges::all_of(text, is_allowed);
}

void check_placeholders(const Command& command, CommandRole role) {
    using namespace placeholder;
    const bool is_method = role == CommandRole::method;
    std::vector<std::string> required{std::string(output)};
    if (is_method) required.emplace(required.begin(), input);
    for (const auto& option : command.options) required.push_back("{" + option.first + "}");
    std::vector<std::string> known = required;
    const Names of_method = command.takes_images() ? Names{seed} : Names{densities, sigma, seed};
    for (const std::string_view name : is_method ? of_method : Names{seed, replicate})
        known.emplace_back(name);

    for (const Braced& name : braced_names(command)) {
        if (name.escaped || name.of_shell || std::ranges::count(known, name.text) > 0) continue;
        throw InputError(fmt::format(
            R"(unknown placeholder {0}. Use one of {1}; or define it under "options"; or write {{{0}}} for the text itself.)",
            name.text, fmt::join(known, ", ")));
    }
    for (const std::string& name : required) {
        if (!command.uses(name))
            throw InputError(fmt::format("the command has no {}. Add it where that value belongs.", name));
    }
    if (!is_method && !command.uses(seed) && !command.uses(replicate)) {
        throw InputError(fmt::format(
            "the command has neither {} nor {}, so it cannot give each replicate data of its own. Add one.",
            seed, replicate));
    }
}

std::string replaced(std::string_view text, const Replacements& replacements) {
    std::string result;
    while (!text.empty()) {
        const auto match = std::ranges::find_if(
            replacements, [&](const auto& each) { return text.starts_with(each.first); });
        if (match == replacements.end()) {
            result += text.front();
            text.remove_prefix(1);
        } else {
            result += match->second;
            text.remove_prefix(match->first.size());
        }
    }
    return result;
}

std::vector<std::string> arguments_of(const Command& command, Replacements values, const Settings& settings) {
    for (const auto& [name, value] : command.options_under(settings))
        values.emplace_back("{" + name + "}", to_text(value));
    for (const Braced& name : braced_names(command)) {
        if (name.escaped) values.emplace_back("{" + name.text + "}", name.text);
    }
    std::vector<std::string> arguments = command.words;
    for (std::string& argument : arguments) argument = replaced(argument, values);
    return arguments;
}

}  // namespace spide::study
