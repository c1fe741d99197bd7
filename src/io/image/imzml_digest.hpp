#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace spide {

/// The bytes of the UUID with which an .ibd begins.
inline constexpr std::size_t uuid_bytes = 16;

/// A running checksum of an .ibd.
class Digest {
public:
    /// "MD5", "SHA1" or "SHA256".
    explicit Digest(const char* algorithm);

    void add(std::string_view bytes);
    /// The checksum's bytes. Nothing may be added afterwards.
    [[nodiscard]] std::string finish();

private:
    std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

/// In lower case.
[[nodiscard]] std::string to_hexadecimal(std::string_view bytes);

}  // namespace spide
