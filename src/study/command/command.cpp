#include "study/command/command.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>

#include "spide/io/excerpt.hpp"
#include "study/cohort/domain.hpp"
#include "study/cohort/settings.hpp"
#include "study/command/files.hpp"
#include "study/command/placeholders.hpp"
#include "study/image/domain.hpp"
#include "study/parameters/placement.hpp"

namespace spide::study {
namespace {

constexpr std::string_view example = R"(["Rscript", "method.R", "{input}", "{output}"])";

std::vector<std::string> read_texts(const JsonNode& node) {
    const std::vector<JsonNode> items = node.items();
    if (items.size() > max_set_size) node.fail(fmt::format("give at most {} items.", max_set_size));
    std::vector<std::string> texts;
    for (const JsonNode& item : items) {
        texts.push_back(item.text());
        if (texts.back().find('\0') != std::string::npos) item.fail("this holds a NUL. Remove it.");
    }
    return texts;
}

void read_words(const JsonNode& node, Command& command) {
    if (node.is_text()) {
        node.fail(
            fmt::format("no shell splits a command into words, so give a list of them, as in {}.", example));
    }
    command.words = read_texts(node);
    for (const std::string_view word : command.words) {
        constexpr std::array<std::string_view, 7> of_shells{">", ">>", "<", "|", "&&", "2>", "2>&1"};
        if (std::ranges::count(of_shells, word) == 0) continue;
        node.fail(
            fmt::format("no shell is involved, so {} would be an argument like any other. Put "
                        "redirections and pipes in a script.",
                        excerpt(word)));
    }
}

Settings read_own_options(const JsonNode& node, const Domain& domain, CommandRole role) {
    Settings options;
    for (const JsonNode& member : node.members()) {
        const std::string& name = member.key();
        if (!is_placeholder_name(name))
            member.fail("an option's name is a letter, then letters, digits, _ or dots.");
        if (is_reserved_name(name, domain, role == CommandRole::generator))
            member.fail("spide already uses this name. Give the option another.");
        options.emplace(name, member.value_of({name, "", ValueType::word, 0.0}));
    }
    return options;
}

/// Stores hold the result, so the text that is hashed must never change.
std::string digest_of(const Command& command) {
    std::string text(input_formats.at(static_cast<std::size_t>(command.input)));
    for (const std::string& word : command.words) text += fmt::format("\nword {} {}", word.size(), word);
    for (const auto& [name, hash] : command.hashes)
        text += fmt::format("\nfile {} {} {}", name.size(), name, hash);
    return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

}  // namespace

const Parameter& timeout_parameter() {
    static const Parameter parameter{"timeout",
                                     "Seconds after which a command is killed and its job fails",
                                     ValueType::number,
                                     3600.0,
                                     {0.01, 1e7}};
    return parameter;
}

std::vector<Parameter> Command::parameters() const {
    std::vector<Parameter> all;
    for (const auto& [name, value] : options) all.push_back({name, "", ValueType::word, value});
    return all;
}

Settings Command::options_under(const Settings& settings) const {
    return overlaid(options, non_default(settings, parameters()));
}

bool Command::uses(std::string_view placeholder) const {
    return std::ranges::any_of(
        words, [&](const std::string& word) { return word.find(placeholder) != std::string::npos; });
}

const Domain& Command::domain() const {
    return takes_images() ? image_domain() : cohort_domain();
}

const DomainMethod& command_method(const Command& command) {
    static const DomainMethod of_images{.name = "roi-command",
                                        .ignored_options = names_of(image_domain().options)};
    if (command.takes_images()) return of_images;
    static const DomainMethod method = [] {
        Names ignored = names_of(arm_parameters());
        std::erase(ignored, "sigma");
        // Raise the version when the same job gives a command other input, or reads its output otherwise.
        return DomainMethod{.name = "command", .version = 2, .ignored_options = std::move(ignored)};
    }();
    return method;
}

Command read_command(const JsonNode& owner, CommandRole role, const std::string& folder) {
    Command command{.words = {}, .timeout = std::get<double>(timeout_parameter().default_value)};
    if (const auto node = owner.find("input"))
        command.input = static_cast<InputFormat>(node->choice(input_formats, "input"));
    if (const auto node = owner.find("options"))
        command.options = read_own_options(*node, command.domain(), role);
    if (const auto node = owner.find("command")) {
        read_words(*node, command);
        // A store may hold a command from before unknown placeholders were refused.
        if (!folder.empty()) node->located([&] { check_placeholders(command, role); });
    }
    if (const auto node = owner.find("timeout"))
        command.timeout = std::get<double>(node->value_of(timeout_parameter()));
    if (const auto node = owner.find("files")) command.files = read_texts(*node);
    if (const auto node = owner.find("repeatable")) command.repeatable = node->flag();

    if (!folder.empty()) {
        command.hashes = owner.located([&] { return hash_files(command, folder); });
    } else if (const auto node = owner.find("hashes")) {
        for (const JsonNode& file : node->members()) command.hashes.emplace(file.key(), file.text());
    }
    command.digest = digest_of(command);
    return command;
}

void refuse_ignored(const Command& command, const Settings& options) {
    for (const auto& option : options) {
        if (command.options.contains(option.first)) continue;
        if (option.first != "sigma") {
            throw InputError(
                fmt::format("a command ignores {}. Leave it out, or give the command an option of its own.",
                            option.first));
        }
        if (!command.uses_sigma()) {
            throw InputError(
                fmt::format("sigma reaches a command only through {} or {}. Add one, or leave it out.",
                            placeholder::sigma, placeholder::densities));
        }
    }
}

}  // namespace spide::study
