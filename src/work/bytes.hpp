#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "spide/work/record.hpp"

namespace spide {

static_assert(std::endian::native == std::endian::little, "stores are little-endian");

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, JobId>;

/// The encoding of a store's entries and of messages between processes: numbers as they lie in memory,
/// and each string, vector or map after its 64-bit length. Stores on disk depend on it.
class ByteWriter {
public:
    template <class... Values>
    ByteWriter& operator()(const Values&... values) {
        (put(values), ...);
        return *this;
    }
    [[nodiscard]] std::string take() { return std::move(bytes_); }

private:
    template <Scalar T>
    void put(T value) {
        bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
    template <Scalar T>
    void put(std::span<const T> values) {
        put(std::uint64_t{values.size()});
        bytes_.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    }
    template <Scalar T>
    void put(const std::vector<T>& values) {
        put(std::span(values));
    }
    void put(const std::string& text) { put(std::span(text)); }
    void put(const std::vector<std::string>& texts) {
        put(std::uint64_t{texts.size()});
        for (const std::string& text : texts) put(text);
    }
    template <class T>
    void put(const std::map<std::string, T>& values) {
        put(std::uint64_t{values.size()});
        for (const auto& [name, value] : values) (*this)(name, value);
    }
    void put(const Record& record);

    std::string bytes_;
};

/// The reverse of ByteWriter. Throws std::out_of_range where the bytes end too soon.
class ByteReader {
public:
    explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

    template <class... Values>
    void operator()(Values&... values) {
        (get(values), ...);
    }
    template <class T>
    [[nodiscard]] T next() {
        T value{};
        get(value);
        return value;
    }
    /// Such a record ends after its arrays.
    [[nodiscard]] Record next_record_of_format_1();

private:
    std::string_view take(std::uint64_t count, std::size_t width);

    template <Scalar T>
    void get(T& value) {
        std::memcpy(&value, take(1, sizeof value).data(), sizeof value);
    }
    template <Scalar T>
    void get(std::vector<T>& values) {
        const auto bytes = take(next<std::uint64_t>(), sizeof(T));
        values.resize(bytes.size() / sizeof(T));
        bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
    }
    void get(std::string& text) { text = take(next<std::uint64_t>(), 1); }
    void get(std::vector<std::string>& texts) {
        for (auto n = next<std::uint64_t>(); n > 0; --n) get(texts.emplace_back());
    }
    template <class T>
    void get(std::map<std::string, T>& values) {
        for (auto n = next<std::uint64_t>(); n > 0; --n) {
            auto name = next<std::string>();
            values.emplace_hint(values.end(), std::move(name), next<T>());
        }
    }
    void get(Record& record);

    std::string_view rest_;
};

/// For a struct whose static `fields(self, visit)` calls `visit` with its members.
template <class Struct>
[[nodiscard]] std::string encode(const Struct& value) {
    ByteWriter writer;
    Struct::fields(value, writer);
    return writer.take();
}

template <class Struct>
[[nodiscard]] Struct decode(std::string_view bytes) {
    ByteReader reader(bytes);
    Struct value;
    Struct::fields(value, reader);
    return value;
}

}  // namespace spide
