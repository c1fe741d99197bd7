#pragma once

#include <H5Cpp.h>
#include <fmt/format.h>

#include <cstdint>
#include <string>

#include "spide/io/hdf5.hpp"

namespace spide {

/// Calls `body`. HDF5's exceptions are no std::exception, and do not say which object was at fault.
template <class Body>
auto on_object(const std::string& object, const Body& body) {
    try {
        H5::Exception::dontPrint();
        return body();
    } catch (const H5::Exception& error) {
        throw Hdf5Error(fmt::format("{}: {}", object, error.getDetailMsg()));
    }
}

/// For the few calls that the C++ interface lacks.
template <class Result>
Result checked(Result result, const char* call) {
    if (result < 0) throw H5::Exception(call, fmt::format("{} failed", call));
    return result;
}

template <class T>
const H5::PredType& native_type() {
    if constexpr (std::is_same_v<T, float>) return H5::PredType::NATIVE_FLOAT;
    if constexpr (std::is_same_v<T, double>) return H5::PredType::NATIVE_DOUBLE;
    if constexpr (std::is_same_v<T, std::int32_t>) return H5::PredType::NATIVE_INT32;
    if constexpr (std::is_same_v<T, std::int64_t>) return H5::PredType::NATIVE_INT64;
    if constexpr (std::is_same_v<T, std::uint32_t>) return H5::PredType::NATIVE_UINT32;
    if constexpr (std::is_same_v<T, std::uint64_t>) return H5::PredType::NATIVE_UINT64;
}

inline std::size_t n_values(const H5::AbstractDs& object) {
    return static_cast<std::size_t>(object.getSpace().getSimpleExtentNpoints());
}

}  // namespace spide
