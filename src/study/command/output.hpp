#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "spide/data/cohort.hpp"
#include "spide/model/testing.hpp"

namespace spide::study {

/// What a command made of a cohort.
struct CommandOutput {
    std::vector<TypePair> pairs;  ///< Every type with every type, itself included.
    /// genes × pairs, gene after gene. What the file lacks is NaN, but df is then infinite. Unless the file
    /// gives a t with every p, t is −log p, which serves to rank a gene's niches.
    std::vector<TripletTest> tests;

    /// As Record::fingerprint.
    [[nodiscard]] double fingerprint() const;
};

/// Reads a command's CSV (docs/own-methods.md). Throws InputError with the line and the remedy.
[[nodiscard]] CommandOutput read_command_output(const std::filesystem::path& path,
                                                std::span<const std::string> genes,
                                                std::span<const std::string> types);

}  // namespace spide::study
