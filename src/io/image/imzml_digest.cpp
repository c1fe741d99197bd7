#include "io/image/imzml_digest.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <array>
#include <boost/algorithm/hex.hpp>
#include <stdexcept>

namespace spide {
namespace {

void check(bool succeeded) {
    if (!succeeded) throw std::runtime_error("OpenSSL cannot compute the checksum of the .ibd file.");
}

}  // namespace

Digest::Digest(const char* algorithm) : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
    check(context_ && EVP_DigestInit_ex(context_.get(), EVP_get_digestbyname(algorithm), nullptr) == 1);
    // That gave this thread a queue of errors, which OpenSSL frees when a thread ends. OpenMP's never do.
    OPENSSL_thread_stop();
}

void Digest::add(std::string_view bytes) {
    check(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1);
}

std::string Digest::finish() {
    std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
    unsigned n_bytes = 0;
    check(EVP_DigestFinal_ex(context_.get(), bytes.data(), &n_bytes) == 1);
    return {bytes.begin(), bytes.begin() + n_bytes};
}

std::string to_hexadecimal(std::string_view bytes) {
    return boost::algorithm::hex_lower(std::string(bytes));
}

}  // namespace spide
