#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace spide {

/// Without the spaces, tabs and no-break spaces at either end.
[[nodiscard]] std::string_view trimmed(std::string_view text);
[[nodiscard]] std::string lower_case(std::string_view text);
/// What counts in a column's name: neither letter case, nor spaces, nor `_.-`.
[[nodiscard]] std::string folded(std::string_view name);
/// Whether the text is empty, NA, N/A, #N/A, <NA>, NaN or NULL, in any letter case.
[[nodiscard]] bool is_missing(std::string_view text);

/// Trimmed, and with whole numbers spelled plainly: pandas writes 6 as 6.0 in a column that has a gap, and R
/// writes 100000 as 1e+05. Leading zeros stay. An accent is joined to its letter, which macOS may keep apart.
[[nodiscard]] std::string plain_label(std::string_view text);

/// The same for labels that differ only in letter case, in the form of a character (wide, raised, invisible)
/// or by a full stop or a line break at the end. Two such are more likely one that was mistyped.
[[nodiscard]] std::string likeness(std::string_view label);

/// "a", "b", "c" for a message, cut short if there are many.
[[nodiscard]] std::string listed(const std::vector<std::string>& names);

/// A column of text, with each different value stored once.
struct LabelList {
    static constexpr std::uint32_t missing = std::numeric_limits<std::uint32_t>::max();

    std::vector<std::string> levels;   ///< Plain labels, all different. Some may be unused.
    std::vector<std::uint32_t> codes;  ///< For each row: into `levels`, or `missing`.

    /// Empty for `missing`.
    [[nodiscard]] std::string_view name(std::uint32_t code) const {
        return code == missing ? std::string_view{} : levels[code];
    }
};

class LabelsBuilder {
public:
    /// Adds a level if the text is new. "Null" and "null" are levels, since genotypes are called so.
    [[nodiscard]] std::uint32_t code_of(std::string_view text);
    void add_code(std::uint32_t code) {
        n_changes_ += !labels_.codes.empty() && labels_.codes.back() != code;
        labels_.codes.push_back(code);
    }
    void add(std::string_view text) { add_code(code_of(text)); }
    /// The rows that differ from the one before.
    [[nodiscard]] std::size_t n_changes() const { return n_changes_; }
    [[nodiscard]] LabelList finish() && { return std::move(labels_); }

private:
    LabelList labels_;
    std::unordered_map<std::string, std::uint32_t> codes_;
    std::size_t n_changes_ = 0;
    /// Most columns repeat their last value.
    std::string last_text_;
    std::uint32_t last_code_ = LabelList::missing;
};

}  // namespace spide
