#pragma once

#include <filesystem>
#include <string>

#include "command_line.hpp"
#include "spide/store/store.hpp"

namespace spide::cli {

/// Adds --scenario N.
void add_scenario_option(po::options_description& options, std::string& number);

/// Reads a store, and says so if its tables are damaged. Unless `number` is empty, that scenario is made the
/// current one.
[[nodiscard]] StoreContents open_store(const std::filesystem::path& path, const std::string& number = {});

}  // namespace spide::cli
