#include "cohort_arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options/value_semantic.hpp>

namespace spide::cli {

void add_cohort_options(po::options_description& options, CohortReadOptions& chosen) {
    add_cohort_options(
        options, [&chosen](const ReadOption& option, const std::string& text) { option.set(chosen, text); });
}

void add_cohort_options(po::options_description& options,
                        const std::function<void(const ReadOption&, const std::string&)>& take) {
    for (const ReadOption& option : read_options()) {
        const auto set = [take, &option](const std::string& text) { take(option, text); };
        po::value_semantic* value = nullptr;
        if (option.type == ReadOption::Type::flag) {
            value = po::bool_switch()->notifier([set](bool given) { given ? set("") : void(); });
        } else if (option.repeats) {
            value = po::value<std::vector<std::string>>()->value_name("FILE")->notifier(
                [set](const std::vector<std::string>& texts) { std::ranges::for_each(texts, set); });
        } else {
            const char* what = option.type == ReadOption::Type::file ? "FILE" : "NAME";
            value = po::value<std::string>()->value_name(what)->notifier(set);
        }
        options.add_options()(std::string(option.name).c_str(), value, std::string(option.help).c_str());
    }
}

void print_input_notes(const CohortInput& input) {
    if (const auto loss = heavy_loss(input)) fmt::print("{}\n", *loss);
    for (const std::string& line : describe(input)) fmt::print("{}\n", line);
    std::fflush(stdout);  // A log would otherwise show nothing until the fit has ended.
}

}  // namespace spide::cli
