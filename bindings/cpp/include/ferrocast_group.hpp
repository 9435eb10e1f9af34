// Data-parallel training over the host's all-reduce. Include ferrocast.hpp, not this file.
#pragma once

#include <functional>

#include "ferrocast_call.hpp"

namespace ferrocast {

/// This process's place among those that train one model together. See Dataset::in_group.
struct Group {
    std::size_t rank = 0, world_size = 1;
    /// Replaces each value with its sum over all ranks, on the thread that called the library. An exception that it
    /// throws ends the fit and reaches the caller.
    std::function<void(float *values, std::size_t count)> all_reduce;
};

namespace detail {

inline std::int32_t all_reduce(float *values, std::size_t count, void *group) noexcept {
    return catching([&] { static_cast<Group *>(group)->all_reduce(values, count); });
}

inline ferrocast_error *in_group(const ferrocast_dataset *dataset, Group *group, ferrocast_dataset **out) {
    const auto release = [](void *context) noexcept { delete static_cast<Group *>(context); };
    const auto sum = group->all_reduce ? all_reduce : nullptr;
    Group *kept = new Group(std::move(*group));
    return ferrocast_dataset_in_group(dataset, kept->rank, kept->world_size, sum, release, kept, out);
}

} // namespace detail
} // namespace ferrocast
