#pragma once

#include "command_line.hpp"
#include "spide/io/cohort_input.hpp"

namespace spide::cli {

/// Adds --cells, --samples, --layer, --reference, --tested and the options that name columns.
/// `chosen` must outlive the parsing.
void add_cohort_options(po::options_description& options, CohortReadOptions& chosen);
/// The same options, of which `take` gets each that is given, with its text.
void add_cohort_options(po::options_description& options,
                        const std::function<void(const ReadOption&, const std::string&)>& take);

/// Prints to standard output what was read, dropped and left out.
void print_input_notes(const CohortInput& input);

}  // namespace spide::cli
