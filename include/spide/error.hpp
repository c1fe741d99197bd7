#pragma once

#include <stdexcept>

namespace spide {

/// Something that the user gave is wrong. The message names the file, the place and the remedy;
/// the programs print it and exit with code 2.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace spide
