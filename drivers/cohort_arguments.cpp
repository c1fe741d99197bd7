#include "cohort_arguments.hpp"

#include <fmt/format.h>

#include <boost/program_options/value_semantic.hpp>

namespace spide::cli {

void add_cohort_options(po::options_description& options, CohortReadOptions& chosen) {
    for (const ReadOption& option : read_options()) {
        const auto set = [&chosen, &option](const std::string& text) { option.set(chosen, text); };
        po::value_semantic* value = nullptr;
        if (option.type == ReadOption::Type::flag) {
            value = po::bool_switch()->notifier([set](bool given) { given ? set("") : void(); });
        } else {
            const char* what = option.type == ReadOption::Type::file ? "FILE" : "NAME";
            value = po::value<std::string>()->value_name(what)->notifier(set);
        }
        options.add_options()(std::string(option.name).c_str(), value, std::string(option.help).c_str());
    }
}

void print_input_notes(const CohortInput& input) {
    for (const std::string& line : describe(input)) fmt::print("{}\n", line);
}

}  // namespace spide::cli
