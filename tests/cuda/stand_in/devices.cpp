// Devices and their primary contexts.
#include <cstdio>
#include <iterator>

#include "driver.hpp"

using namespace stand_in;

namespace {

bool is_initialised = false;
thread_local CUcontext stack[16];
thread_local std::size_t depth = 0;

CUctx_st& primary(CUdevice device) {
    static auto& contexts = *new std::map<CUdevice, CUctx_st>;
    require(is_initialised, CUDA_ERROR_NOT_INITIALIZED, "cuInit has not succeeded");
    if (device < 0 || device >= number("devices")) throw Failure{CUDA_ERROR_INVALID_DEVICE};
    return contexts[device];
}

}  // namespace

CUcontext stand_in::current_context() {
    require(depth > 0, CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
    return stack[depth - 1];
}

extern "C" {

CUresult cuInit(unsigned flags) {
    return call(__func__, [&] {
        ++number("inits");
        require(flags == 0, CUDA_ERROR_INVALID_VALUE, "the flags must be 0");
        if (number("init_error")) throw Failure{static_cast<CUresult>(number("init_error"))};
        if (number("devices") == 0) throw Failure{CUDA_ERROR_NO_DEVICE};
        is_initialised = true;
    });
}

CUresult cuDriverGetVersion(int* version) {
    return call(__func__, [&] { *version = static_cast<int>(number("driver")); });
}

CUresult cuDeviceGetCount(int* count) {
    return call(__func__, [&] { primary(0), *count = static_cast<int>(number("devices")); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    return call(__func__, [&] { primary(ordinal), *device = ordinal; });
}

CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
    return call(__func__, [&] {
        primary(device);
        std::snprintf(name, static_cast<std::size_t>(room), "Stand-in %d", device);
    });
}

CUresult cuDeviceTotalMem_v2(std::size_t* bytes, CUdevice device) {
    return call(__func__, [&] { primary(device), *bytes = static_cast<std::size_t>(number("memory")); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
    return call(__func__, [&] {
        primary(device);
        const int capability = static_cast<int>(number("capability"));
        switch (attribute) {
            case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = 4; break;
            case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = capability / 10; break;
            case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = capability % 10; break;
            default: throw Misuse{CUDA_ERROR_INVALID_VALUE, "the stand-in lacks this attribute"};
        }
    });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
    return call(__func__, [&] { *context = &primary(device), ++primary(device).retained; });
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
    return call(__func__, [&] {
        require(context && context->retained > 0, CUDA_ERROR_INVALID_CONTEXT, "the context is not live");
        require(depth < std::size(stack), CUDA_ERROR_INVALID_VALUE, "contexts are pushed and not popped");
        stack[depth++] = context;
    });
}

CUresult cuCtxPopCurrent_v2(CUcontext* context) {
    return call(__func__, [&] {
        require(depth > 0, CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
        --depth;
        if (context) *context = stack[depth];
    });
}
}
