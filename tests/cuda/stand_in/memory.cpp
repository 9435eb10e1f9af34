// Device memory, pinned memory, and copies between them.
//
// A device address is the real one with a high bit set, so the host faults if it reads there. An allocation ends as
// near a forbidden page as its alignment allows, and the margins around it must keep the pattern that they began with.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

#include "driver.hpp"

using namespace stand_in;

namespace {

constexpr CUdeviceptr DEVICE_BIT = 1ULL << 54;
constexpr std::size_t ALIGNMENT = 256, GUARD = 1 << 20;
// Fresh memory reads as NaN, or as a huge index.
constexpr char FRESH = '\xfe', NAN_BYTE = '\xff';

struct Allocation {
    char* start;
    std::size_t bytes;
    char* mapping;
    std::size_t mapped;
    CUcontext context;
};

// By their addresses as the host knows them.
using Allocations = std::map<CUdeviceptr, Allocation>;
Allocations &device = *new Allocations, &pinned = *new Allocations;

std::size_t rounded(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

Allocation allocate(std::size_t bytes) {
    forbid_in_capture();
    require(bytes > 0, CUDA_ERROR_INVALID_VALUE, "the size is 0");
    const std::size_t padded = rounded(bytes, ALIGNMENT);
    const std::size_t mapped = rounded(padded + ALIGNMENT, static_cast<std::size_t>(getpagesize()));
    void* whole = mmap(nullptr, mapped + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (whole == MAP_FAILED) throw Failure{CUDA_ERROR_OUT_OF_MEMORY};
    char* mapping = static_cast<char*>(whole) + GUARD;
    if (mprotect(mapping, mapped, PROT_READ | PROT_WRITE) != 0) throw Failure{CUDA_ERROR_OUT_OF_MEMORY};
    char* start = mapping + mapped - padded;
    // The margins differ from the inside, so that copying what was never written over them shows too.
    std::memset(mapping, FRESH, mapped);
    std::memset(start, NAN_BYTE, bytes);
    ++number("allocations");
    return {start, bytes, mapping, mapped, current_context()};
}

// The pages stay forbidden for good. Freeing need not wait for work that uses them, so it does not.
long long release(Allocations& allocations, CUdeviceptr address) {
    forbid_in_capture();
    const auto found = allocations.find(address);
    require(found != allocations.end(), CUDA_ERROR_INVALID_VALUE, "no live allocation starts there");
    const Allocation gone = found->second;
    allocations.erase(found);
    mmap(gone.mapping, gone.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    return static_cast<long long>(gone.bytes);
}

const Allocation* holder(const Allocations& allocations, CUdeviceptr address, std::size_t bytes) {
    auto found = allocations.upper_bound(address);
    if (found == allocations.begin()) return nullptr;
    --found;
    return address - found->first + bytes <= found->second.bytes ? &found->second : nullptr;
}

CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

void distort(char* bytes, std::size_t count) {
    for (std::size_t at = 0; at + sizeof(float) <= count; at += sizeof(float)) {
        float value;
        std::memcpy(&value, bytes + at, sizeof value);
        // Counts and flags read as subnormal floats, and stay.
        if (std::isnormal(value)) value *= 1.5f, std::memcpy(bytes + at, &value, sizeof value);
    }
}

void forbid_captured_copy(CUstream stream) {
    require(!is_capturing(stream), CUDA_ERROR_NOT_SUPPORTED, "the stand-in does not capture copies");
}

}  // namespace

char* stand_in::resolve(CUdeviceptr address, std::size_t bytes) {
    const Allocation* found = holder(device, address, bytes);
    require(found, CUDA_ERROR_INVALID_VALUE, "the address is not inside a live device allocation");
    require(found->context == current_context(), CUDA_ERROR_INVALID_VALUE, "the memory is another context's");
    return reinterpret_cast<char*>(address ^ DEVICE_BIT);
}

void stand_in::check_margins(CUdeviceptr address) {
    const Allocation& found = *holder(device, address, 0);
    const auto is_fresh = [](char byte) { return byte == FRESH; };
    require(std::all_of(found.start - ALIGNMENT, found.start, is_fresh) &&
                std::all_of(found.start + found.bytes, found.mapping + found.mapped, is_fresh),
            CUDA_ERROR_ILLEGAL_ADDRESS, "it wrote outside an allocation");
}

bool stand_in::is_pinned(const void* address, std::size_t bytes) { return holder(pinned, address_of(address), bytes); }

extern "C" {

CUresult cuMemAlloc_v2(CUdeviceptr* address, std::size_t bytes) {
    return call_in_context(__func__, [&] {
        if (bytes > static_cast<std::size_t>(number("memory") - number("bytes")))
            throw Failure{CUDA_ERROR_OUT_OF_MEMORY};
        const Allocation made = allocate(bytes);
        device[*address = address_of(made.start) | DEVICE_BIT] = made;
        number("peak_bytes") = std::max(number("peak_bytes"), number("bytes") += static_cast<long long>(bytes));
    });
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    return call_to_release(__func__, [&] { number("bytes") -= release(device, address); });
}

CUresult cuMemHostAlloc(void** address, std::size_t bytes, unsigned) {
    return call_in_context(__func__, [&] {
        const Allocation made = allocate(bytes);
        pinned[address_of(*address = made.start)] = made;
        number("pinned_bytes") += static_cast<long long>(bytes);
    });
}

CUresult cuMemFreeHost(void* address) {
    return call_to_release(__func__, [&] { number("pinned_bytes") -= release(pinned, address_of(address)); });
}

// Pageable memory is staged at once. Pinned memory is read when the copy runs, and must stay as it is until then.
CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
    return call_in_context(__func__, [&] {
        forbid_captured_copy(stream), resolve(to, bytes);
        ++number("uploads"), number("uploaded_bytes") += static_cast<long long>(bytes);
        const bool is_direct = is_pinned(from, 1);
        require(!is_direct || is_pinned(from, bytes), CUDA_ERROR_INVALID_VALUE, "it reads past a pinned buffer");
        enqueue(stream, [=, staged = std::string(static_cast<const char*>(from), bytes)] {
            require(!is_direct || (is_pinned(from, bytes) &&
                                   staged.compare(0, bytes, static_cast<const char*>(from), bytes) == 0),
                    CUDA_ERROR_ILLEGAL_ADDRESS, "a pinned buffer was changed or freed before its copy was waited for");
            staged.copy(resolve(to, bytes), bytes);
        });
        if (number("early_copies")) drain(stream);
    });
}

// A copy to pageable memory only might be over when the call returns, so here it never is.
CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
    return call_in_context(__func__, [&] {
        forbid_captured_copy(stream), resolve(from, bytes);
        ++number("downloads");
        enqueue(stream, [=, is_direct = is_pinned(to, 1)] {
            require(!is_direct || is_pinned(to, bytes), CUDA_ERROR_ILLEGAL_ADDRESS,
                    "it writes past a live pinned buffer");
            std::memcpy(to, resolve(from, bytes), bytes);
            if (number("wrong")) distort(static_cast<char*>(to), bytes);
        });
    });
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, std::size_t count, CUstream stream) {
    return call_in_context(__func__, [&] {
        resolve(to, 4 * count);
        require(to % 4 == 0, CUDA_ERROR_INVALID_VALUE, "the address is not a multiple of 4");
        enqueue(stream, [=] { std::fill_n(reinterpret_cast<unsigned*>(resolve(to, 4 * count)), count, value); });
    });
}
}
