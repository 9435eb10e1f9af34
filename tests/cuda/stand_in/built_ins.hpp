// CUDA C++ for the host's compiler. Like NVRTC it has no standard headers, which also keeps compiling quick.
#pragma once

#include "kernel.hpp"

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// Blocks run one after another. These are a module's only variables without a first value, so they are all its .bss.
#define __shared__ static

#define STAND_IN_VISIBLE extern "C" __attribute__((visibility("default")))

extern "C" __attribute__((visibility("hidden"))) char __bss_start[], _end[];
STAND_IN_VISIBLE stand_in::Module stand_in_module;
stand_in::Module stand_in_module = {nullptr, __bss_start, _end};

#define threadIdx (stand_in_module.thread->index)
#define blockIdx (stand_in_module.thread->block)
#define blockDim (stand_in_module.thread->block_size)
#define gridDim (stand_in_module.thread->grid_size)

namespace stand_in {

template <class To, class From>
inline To bits_as(From from) {
    To to = {};
    __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

template <class T>
inline T exchange(int site, unsigned mask, T value, int flip) {
    const Thread& thread = *stand_in_module.thread;
    const unsigned long long* brought = thread.meet_warp(site, mask, bits_as<unsigned long long>(value));
    return bits_as<T>(brought[(thread.lane ^ flip) % WARP]);
}

inline unsigned ballot(int site, unsigned mask, bool vote) {
    const unsigned long long* votes = stand_in_module.thread->meet_warp(site, mask, vote);
    unsigned bits = 0;
    for (unsigned lane = 0; lane < WARP; ++lane) bits |= votes[lane] << lane;
    return bits;
}

template <class T>
constexpr bool IS_POINTER = false;
template <class T>
constexpr bool IS_POINTER<T*> = true;

template <unsigned... Numbers>
struct Sequence {};
template <unsigned Count, unsigned... Numbers>
struct Counting : Counting<Count - 1, Count - 1, Numbers...> {};
template <unsigned... Numbers>
struct Counting<0, Numbers...> : Sequence<Numbers...> {};

template <auto Function, class... Parameters, unsigned... Numbers>
constexpr Kernel describe(Sequence<Numbers...>) {
    Kernel made = {};
    made.run = [](const Kernel& kernel, const char* parameters) {
        Function(*reinterpret_cast<const Parameters*>(parameters + kernel.offsets[Numbers])...);
    };
    const auto add = [&](unsigned size, unsigned alignment, bool is_pointer) {
        const unsigned offset = (made.bytes + alignment - 1) / alignment * alignment, at = made.count++;
        made.offsets[at] = offset, made.sizes[at] = size, made.is_pointer[at] = is_pointer, made.bytes = offset + size;
    };
    (add(sizeof(Parameters), alignof(Parameters), IS_POINTER<Parameters>), ...);
    return made;
}

template <auto Function, class... Parameters>
constexpr Kernel describe(void (*)(Parameters...)) {
    return describe<Function, Parameters...>(Counting<sizeof...(Parameters)>());
}

}  // namespace stand_in

#define STAND_IN_KERNEL(name) \
    STAND_IN_VISIBLE constexpr stand_in::Kernel stand_in_kernel_##name = stand_in::describe<name>(name);

#define __syncthreads() stand_in_module.thread->meet_block(__COUNTER__)
#define __syncwarp() (void)stand_in::exchange(__COUNTER__, ~0u, 0, 0)
#define __shfl_xor_sync(mask, ...) stand_in::exchange(__COUNTER__, mask, __VA_ARGS__)
#define __ballot_sync(mask, ...) stand_in::ballot(__COUNTER__, mask, __VA_ARGS__)

inline void __threadfence() {}

inline unsigned atomicInc(unsigned* counter, unsigned last) {
    const unsigned old = *counter;
    *counter = old >= last ? 0 : old + 1;
    return old;
}

struct __align__(16) float4 {
    float x, y, z, w;
};

inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline unsigned __float_as_uint(float value) { return stand_in::bits_as<unsigned>(value); }
inline float __uint_as_float(unsigned bits) { return stand_in::bits_as<float>(bits); }

#define STAND_IN_ORDERED(T) \
    inline T min(T a, T b) { return b < a ? b : a; } \
    inline T max(T a, T b) { return a < b ? b : a; }
STAND_IN_ORDERED(int) STAND_IN_ORDERED(unsigned) STAND_IN_ORDERED(long long) STAND_IN_ORDERED(unsigned long long)

// Each function of libm in double, and in float under both of its names. Being static, they do not hide libm's.
#define STAND_IN_MATHS(name, doubles, floats, arguments) \
    static inline double name doubles { return __builtin_##name arguments; } \
    static inline float name floats { return __builtin_##name##f arguments; } \
    static inline float name##f floats { return __builtin_##name##f arguments; }
#define STAND_IN_UNARY(name) STAND_IN_MATHS(name, (double x), (float x), (x))
#define STAND_IN_BINARY(name) STAND_IN_MATHS(name, (double x, double y), (float x, float y), (x, y))
STAND_IN_UNARY(fabs) STAND_IN_UNARY(sqrt) STAND_IN_UNARY(exp) STAND_IN_UNARY(expm1) STAND_IN_UNARY(log)
STAND_IN_UNARY(log1p) STAND_IN_UNARY(tanh) STAND_IN_UNARY(floor) STAND_IN_UNARY(ceil) STAND_IN_UNARY(lgamma)
STAND_IN_UNARY(erfc) STAND_IN_UNARY(cos) STAND_IN_UNARY(sin) STAND_IN_UNARY(round)
STAND_IN_BINARY(fmin) STAND_IN_BINARY(fmax) STAND_IN_BINARY(copysign) STAND_IN_BINARY(pow)
STAND_IN_MATHS(fma, (double x, double y, double z), (float x, float y, float z), (x, y, z))

static inline float rsqrtf(float x) { return 1 / __builtin_sqrtf(x); }
static inline float __expf(float x) { return __builtin_expf(x); }

// It is never fused with an addition.
inline float __fmul_rn(float x, float y) {
    const volatile float product = x * y;
    return product;
}
