#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spide/error.hpp"
#include "study/parameters/parameter.hpp"

namespace spide::study {

/// A value in a JSON document, and its path. Every failure is an InputError that starts with that path.
class JsonNode {
public:
    /// Takes a byte-order mark and comments. Refuses repeated keys, and what is too deep or too large.
    [[nodiscard]] static JsonNode parse(std::string_view text);

    /// The key of a member of an object.
    [[nodiscard]] const std::string& key() const { return key_; }
    [[nodiscard]] bool is_object() const;
    [[nodiscard]] bool is_text() const;

    /// An object's members, in the order of the file.
    [[nodiscard]] std::vector<JsonNode> members() const;
    /// The same, with each key matched to one of `names` and spelled as it is there.
    [[nodiscard]] std::vector<JsonNode> members(std::span<const std::string_view> names,
                                                std::string_view what) const;
    /// The member of that name, in any letter case.
    [[nodiscard]] std::optional<JsonNode> find(std::string_view name) const;
    /// The items of a list that is not empty.
    [[nodiscard]] std::vector<JsonNode> items() const;

    [[nodiscard]] std::string text() const;
    [[nodiscard]] bool flag() const;
    /// The place of the text among `names`.
    [[nodiscard]] std::size_t choice(std::span<const std::string_view> names, std::string_view what) const;
    [[nodiscard]] std::uint64_t whole_number(std::uint64_t min, std::uint64_t max) const;
    /// In canonical form.
    [[nodiscard]] Value value_of(const Parameter& parameter) const;

    [[noreturn]] void fail(std::string_view problem) const;

    /// Returns read(), and puts the path before the message of an InputError.
    template <class Read>
    auto located(Read read) const {
        try {
            return read();
        } catch (const InputError& error) {
            fail(error.what());
        }
    }

private:
    using Json = nlohmann::ordered_json;

    JsonNode(std::shared_ptr<const Json> json, std::string path, std::string key);
    [[noreturn]] void expected(std::string_view what) const;

    std::shared_ptr<const Json> json_;
    std::string path_;
    std::string key_;
};

}  // namespace spide::study
