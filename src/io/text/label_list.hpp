#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace spide {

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
