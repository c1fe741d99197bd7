#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "study/command/command.hpp"

/// A placeholder is a name in braces within a word of a command. {{name}} stands for the text {name}.
namespace spide::study {

[[nodiscard]] bool is_placeholder_name(std::string_view text);

/// Throws InputError if the command lacks a placeholder that it needs, or has one that nothing would replace.
/// A shell's ${name} is left to the shell.
void check_placeholders(const Command& command, CommandRole role);

/// Each text to look for, and what takes its place.
using Replacements = std::vector<std::pair<std::string, std::string>>;

/// In one pass, so that what is put in is never replaced in turn.
[[nodiscard]] std::string replaced(std::string_view text, const Replacements& replacements);

/// The command's words, with `values` and its options in `settings` put in.
[[nodiscard]] std::vector<std::string> arguments_of(const Command& command, Replacements values,
                                                    const Settings& settings);

}  // namespace spide::study
