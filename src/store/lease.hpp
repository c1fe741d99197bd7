#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <thread>

namespace spide {

struct LeaseTiming {
    std::chrono::milliseconds heartbeat{500};
    /// How long a live holder is given to go: ranks outlive a killed mpirun by about a second.
    std::chrono::milliseconds patience{2000};
    /// A holder that cannot be looked up, as on another host, is dead after so long without a heartbeat.
    std::chrono::milliseconds silence{15000};
};

/// The right to write a store, held as a small file that names the host and process and carries a
/// heartbeat. It needs no file locks, which Lustre and NFS may lack, and no agreement between clocks.
class Lease {
public:
    /// Takes over from a dead holder. Throws InputError if the holder lives.
    explicit Lease(std::filesystem::path path, const LeaseTiming& timing = {});
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    /// Throws std::runtime_error if another writer has taken this one for dead. Call it before each write.
    void check() const;

private:
    [[nodiscard]] bool try_create() const;
    [[nodiscard]] bool held() const;
    void beat() const;

    std::filesystem::path path_;
    std::string identity_;  ///< The file's text, up to the heartbeat.
    std::jthread heart_;
};

}  // namespace spide
