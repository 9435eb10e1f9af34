// Modules and launches. An image is a line of text from the stand-in's compiler: an architecture and a shared library.
#include <dlfcn.h>

#include <cstdint>
#include <cstring>
#include <sstream>
#include <vector>

#include "driver.hpp"
#include "grid.hpp"

using namespace stand_in;

struct CUmod_st {
    void* library;
};

struct CUfunc_st {
    std::string name;
    Module* module;
    const Kernel* kernel;
};

namespace {

auto& modules = *new Handles<CUmod_st>;
auto& functions = *new Handles<CUfunc_st>;

// Machine code runs on later minor versions only. PTX runs on anything later.
bool fits(const std::string& kind, long long architecture) {
    const long long capability = number("capability");
    return architecture <= capability && (kind == "ptx" || architecture / 10 == capability / 10);
}

std::string packed(const Kernel& kernel, void** parameters, void** extra) {
    require(!parameters != !extra, CUDA_ERROR_INVALID_VALUE, "it takes either kernelParams or extra");
    std::string bytes(kernel.bytes, '\0');
    if (parameters) {
        for (unsigned at = 0; at < kernel.count; ++at) {
            std::memcpy(&bytes[kernel.offsets[at]], parameters[at], kernel.sizes[at]);
        }
        return bytes;
    }
    std::map<std::uintptr_t, void*> given;
    for (; *extra; extra += 2) given[reinterpret_cast<std::uintptr_t>(extra[0])] = extra[1];
    const void *buffer = given[CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT],
               *size = given[CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT];
    require(given.size() == 2 && buffer && size, CUDA_ERROR_INVALID_VALUE, "extra must give a buffer and its size");
    require(*static_cast<const std::size_t*>(size) == kernel.bytes, CUDA_ERROR_INVALID_VALUE,
            "the arguments' size is not the signature's");
    return bytes.assign(static_cast<const char*>(buffer), kernel.bytes);
}

void run(const CUfunc_st& function, std::string arguments, Triple grid, Triple block) {
    const Kernel& kernel = *function.kernel;
    std::vector<CUdeviceptr> reached;
    for (unsigned at = 0; at < kernel.count; ++at) {
        CUdeviceptr address = 0;
        if (kernel.is_pointer[at]) std::memcpy(&address, &arguments[kernel.offsets[at]], sizeof address);
        if (address == 0 || is_pinned(reinterpret_cast<void*>(address), 0)) continue;
        const char* real = resolve(address, 0);
        std::memcpy(&arguments[kernel.offsets[at]], &real, sizeof real);
        reached.push_back(address);
    }
    run_grid(*function.module, kernel, arguments.data(), grid, block);
    for (const CUdeviceptr address : reached) check_margins(address);
}

template <class Body>
void naming(const CUfunc_st& function, Body body) {
    try {
        body();
    } catch (const Misuse& misuse) {
        throw Misuse{misuse.code, "kernel " + function.name + ": " + misuse.rule};
    }
}

}  // namespace

extern "C" {

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    return call_in_context(__func__, [&] {
        forbid_in_capture();
        std::istringstream text(static_cast<const char*>(image));
        std::string mark, kind, path;
        long long architecture = 0;
        std::getline(text >> mark >> kind >> architecture >> std::ws, path);
        void* library = mark == "stand-in" ? dlopen(path.c_str(), RTLD_NOW) : nullptr;
        if (!library) throw Failure{CUDA_ERROR_INVALID_IMAGE};
        if (!fits(kind, architecture)) throw Failure{CUDA_ERROR_NO_BINARY_FOR_GPU};
        *module = modules.add(std::make_shared<CUmod_st>(CUmod_st{library}));
    });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
    return call_in_context(__func__, [&] {
        void* library = modules.at(module).library;
        const auto* kernel =
            static_cast<const Kernel*>(dlsym(library, (std::string("stand_in_kernel_") + name).c_str()));
        if (!kernel) throw Misuse{CUDA_ERROR_NOT_FOUND, std::string("the module has no kernel ") + name};
        auto* shared = static_cast<Module*>(dlsym(library, "stand_in_module"));
        *function = functions.add(std::make_shared<CUfunc_st>(CUfunc_st{name, shared, kernel}));
    });
}

CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** parameters,
                        void** extra) {
    return call_in_context(__func__, [&] {
        const Triple grid = {grid_x, grid_y, grid_z}, block = {block_x, block_y, block_z};
        naming(functions.at(handle), [&] {
            const auto within = [](Triple size, Triple most) {
                return size.x - 1 < most.x && size.y - 1 < most.y && size.z - 1 < most.z;
            };
            require(within(grid, {0x7fffffff, 65535, 65535}), CUDA_ERROR_INVALID_VALUE,
                    "the grid is empty or too large");
            require(within(block, {MAX_THREADS, MAX_THREADS, 64}) && block.x * block.y * block.z <= MAX_THREADS,
                    CUDA_ERROR_INVALID_VALUE, "the block is empty or too large");
            require(shared_bytes == 0, CUDA_ERROR_NOT_SUPPORTED, "the stand-in has no dynamic shared memory");
            number("kernel_launches") += !is_capturing(stream);
            enqueue(stream, [=, arguments = packed(*handle->kernel, parameters, extra)] {
                naming(*handle, [&] { run(*handle, arguments, grid, block); });
            });
        });
    });
}
}
