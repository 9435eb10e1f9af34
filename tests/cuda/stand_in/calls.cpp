// The way into every call, the settings and counters, and the names of errors.
#include <dlfcn.h>
#include <pthread.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <sstream>
#include <string_view>
#include <utility>

#include "driver.hpp"

namespace stand_in {
namespace {

using Numbers = std::map<std::string, long long, std::less<>>;

// The variable STAND_IN changes the settings, as in `devices=2,memory=1000000`.
const Numbers NUMBERS = {
    {"devices", 1},
    {"driver", 13000},
    {"capability", 90},
    {"memory", 4LL << 30},
    {"init_error", 0},      // what cuInit returns
    {"refused_call", 0},    // this call in a context fails, and does nothing
    {"refused_launch", 0},  // so does this graph launch
    {"faulty_launch", 0},   // this graph launch is accepted, and faults when it runs
    {"idle_launch", 0},     // from this graph launch on, they do nothing
    {"launch_ms", 0},       // with clock.so, what each graph launch seems to take
    {"wrong", 0},           // floats come back from the device half as large again
    {"early_copies", 0},    // copies to the device run as soon as they may, instead of as late
    {"lenient", 0},         // a broken rule is an error code, as on hardware, and does not end the process
    // Counters. As the process ends, they go to the file that STAND_IN_REPORT names.
    {"inits", 0},
    {"calls", 0},
    {"kernel_launches", 0},  // outside graphs
    {"graph_launches", 0},
    {"products", 0},  // calls of cuBLAS, captured or not
    {"uploads", 0},
    {"uploaded_bytes", 0},
    {"downloads", 0},
    {"waits", 0},
    {"allocations", 0},
    {"bytes", 0},  // of device memory, now
    {"peak_bytes", 0},
    {"pinned_bytes", 0},
};

Numbers& numbers() {
    static Numbers& all = *[] {
        auto* made = new Numbers(NUMBERS);
        const char* settings = std::getenv("STAND_IN");
        std::istringstream text(settings ? settings : "");
        for (std::string name, value; std::getline(text, name, '=') && std::getline(text, value, ',');) {
            made->at(name) = std::stoll(value);
        }
        return made;
    }();
    return all;
}

std::mutex lock;
bool is_used = false, is_forked = false;

struct Report {
    ~Report() {
        const char* path = std::getenv("STAND_IN_REPORT");
        if (!path || !is_used || is_forked) return;
        std::ofstream file(path);
        for (const auto& [name, value] : numbers()) file << name << ' ' << value << '\n';
    }
} report;

CUresult attempt(const char* name, const std::function<void()>& body) {
    try {
        body();
        return CUDA_SUCCESS;
    } catch (const Failure& failure) {
        return failure.code;
    } catch (const Misuse& misuse) {
        std::fprintf(stderr, "CUDA stand-in: %s: %s\n", name, misuse.rule.c_str());
        if (!number("lenient")) std::abort();
        return misuse.code;
    }
}

CUresult describe(CUresult code, const char** text, bool by_name) {
#define ERROR(name, sentence) \
    case name: *text = by_name ? #name : sentence; return CUDA_SUCCESS
    switch (code) {
        ERROR(CUDA_SUCCESS, "no error");
        ERROR(CUDA_ERROR_OUT_OF_MEMORY, "out of memory");
        ERROR(CUDA_ERROR_NOT_INITIALIZED, "initialization error");
        ERROR(CUDA_ERROR_NO_DEVICE, "no CUDA-capable device is detected");
        ERROR(CUDA_ERROR_INVALID_DEVICE, "invalid device ordinal");
        ERROR(CUDA_ERROR_NO_BINARY_FOR_GPU, "no kernel image fits the device");
        ERROR(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "too many resources requested for launch");
        ERROR(CUDA_ERROR_LAUNCH_FAILED, "unspecified launch failure");
        ERROR(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, "the display driver and the CUDA driver do not match");
        // As the driver does for a code that it does not know.
        default: *text = nullptr; return CUDA_ERROR_INVALID_VALUE;
    }
#undef ERROR
}

}  // namespace

long long& number(const char* name) {
    const auto found = numbers().find(std::string_view(name));
    if (found == numbers().end()) std::abort();
    return found->second;
}

bool reaches(const char* counter, const char* limit) { return ++number(counter) == number(limit); }

CUresult call(const char* name, const std::function<void()>& body) {
    // CUDA does not survive a fork.
    if (is_forked) return CUDA_ERROR_NOT_INITIALIZED;
    const std::lock_guard<std::mutex> held(lock);
    if (!std::exchange(is_used, true)) pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
    static const auto skip = reinterpret_cast<void (*)(long long)>(dlsym(RTLD_DEFAULT, "stand_in_skip"));
    if (!skip) return attempt(name, body);
    const auto started = std::chrono::steady_clock::now();
    const long long launches = number("graph_launches");
    const CUresult code = attempt(name, body);
    const std::chrono::milliseconds feigned((number("graph_launches") - launches) * number("launch_ms"));
    skip(std::chrono::nanoseconds(std::chrono::steady_clock::now() - started - feigned).count());
    return code;
}

CUresult call_in_context(const char* name, const std::function<void()>& body) {
    return call(name, [&] {
        if (current_context()->fault) throw Failure{current_context()->fault};
        if (reaches("calls", "refused_call")) throw Failure{CUDA_ERROR_UNKNOWN};
        body();
    });
}

CUresult call_to_release(const char* name, const std::function<void()>& body) {
    return call(name, [&] {
        const CUcontext context = current_context();
        body();
        if (context->fault) throw Failure{context->fault};
    });
}

}  // namespace stand_in

extern "C" {

CUresult cuGetErrorName(CUresult code, const char** text) { return stand_in::describe(code, text, true); }

CUresult cuGetErrorString(CUresult code, const char** text) { return stand_in::describe(code, text, false); }

// For a test in the same process to read or change.
long long* stand_in_number(const char* name) { return &stand_in::number(name); }
}
