#include "stored_scenario.hpp"

#include <fmt/format.h>

namespace spide::cli {

void add_scenario_option(po::options_description& options, std::string& number) {
    options.add_options()("scenario", po::value(&number)->value_name("N"),
                          "an earlier scenario of the store, as spide status numbers them");
}

StoreContents open_store(const std::filesystem::path& path, const std::string& number) {
    StoreContents store = read_store(path);
    if (store.tables_damaged) {
        fmt::print(
            stderr,
            "Note: the tables saved in {0} are damaged, but the results behind them are intact, and are "
            "used here. To mend the file: spide merge {0} --out {0}\n",
            path.string());
    }
    if (!number.empty())
        store.hold(store.scenarios[whole_number("--scenario", number, 1, store.scenarios.size()) - 1]);
    return store;
}

}  // namespace spide::cli
