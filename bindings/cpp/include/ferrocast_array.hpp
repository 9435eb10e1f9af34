// Arrays of any shape. Include ferrocast.hpp, not this file.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "ferrocast_call.hpp"

namespace ferrocast {

enum class DType : std::int32_t {
    boolean = FERROCAST_DTYPE_BOOL,
    int8 = FERROCAST_DTYPE_INT8,
    int16 = FERROCAST_DTYPE_INT16,
    int32 = FERROCAST_DTYPE_INT32,
    int64 = FERROCAST_DTYPE_INT64,
    uint8 = FERROCAST_DTYPE_UINT8,
    uint16 = FERROCAST_DTYPE_UINT16,
    uint32 = FERROCAST_DTYPE_UINT32,
    uint64 = FERROCAST_DTYPE_UINT64,
    float16 = FERROCAST_DTYPE_FLOAT16,
    float32 = FERROCAST_DTYPE_FLOAT32,
    float64 = FERROCAST_DTYPE_FLOAT64,
};

namespace detail {

template <class T> constexpr DType dtype_of() {
    static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "an array holds bools, integers, floats or doubles");
    if constexpr (std::is_same_v<T, bool>) {
        return DType::boolean;
    } else if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? DType::float32 : DType::float64;
    } else if constexpr (std::is_signed_v<T>) {
        return sizeof(T) == 1   ? DType::int8
               : sizeof(T) == 2 ? DType::int16
               : sizeof(T) == 4 ? DType::int32
                                : DType::int64;
    } else {
        return sizeof(T) == 1   ? DType::uint8
               : sizeof(T) == 2 ? DType::uint16
               : sizeof(T) == 4 ? DType::uint32
                                : DType::uint64;
    }
}

} // namespace detail

/// A view of a contiguous, row-major array. It does not own the elements.
struct Array {
    std::string name;
    DType dtype;
    std::vector<std::int64_t> shape;
    const void *data;

    /// The number of elements.
    std::size_t size() const {
        std::size_t count = 1;
        for (const std::int64_t length : shape) count *= static_cast<std::size_t>(length);
        return count;
    }

    /// Throws ArgumentError unless the elements are of type `T`.
    template <class T> const T *values() const {
        if (dtype != detail::dtype_of<T>()) throw ArgumentError("`" + name + "` holds another type; see its dtype");
        return static_cast<const T *>(data);
    }
};

} // namespace ferrocast
