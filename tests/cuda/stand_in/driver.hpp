// What the parts of the stand-in share. One lock covers all of it, and work runs on the thread that waits for it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "api.hpp"

struct CUctx_st {
    int retained = 0;
    // Once a kernel has faulted, nothing runs and every call gives this.
    CUresult fault = CUDA_SUCCESS;
};

namespace stand_in {

// Thrown where a real driver may fail through no fault of its caller.
struct Failure {
    CUresult code;
};

// Thrown where the caller has broken a rule. It ends the process, unless `lenient` is set.
struct Misuse {
    CUresult code;
    std::string rule;
};

inline void require(bool holds, CUresult code, const char* rule) {
    if (!holds) throw Misuse{code, rule};
}

// A setting or a counter. See NUMBERS in calls.cpp.
long long& number(const char* name);
// Adds one to a counter, and says whether it has just reached the setting `limit`.
bool reaches(const char* counter, const char* limit);

// The body of every exported function, under the lock.
CUresult call(const char* name, const std::function<void()>& body);
// The same for functions that need a current context, and a sound one.
CUresult call_in_context(const char* name, const std::function<void()>& body);
// The same for those that free something. They do so even after a fault, and then report it.
CUresult call_to_release(const char* name, const std::function<void()>& body);
CUcontext current_context();

// The live objects of one kind, each of which belongs to a context.
template <class T>
class Handles {
public:
    T* add(std::shared_ptr<T> object) {
        // A destroyed object's address is never given out again.
        T* handle = object.get();
        return known_.emplace(handle, Entry{std::move(object), current_context(), true}), handle;
    }

    T& at(T* handle) const {
        const CUcontext context = current_context();
        const auto found = known_.find(handle);
        require(found != known_.end() && found->second.is_live, CUDA_ERROR_INVALID_HANDLE, "the handle is not live");
        require(found->second.context == context, CUDA_ERROR_INVALID_HANDLE, "it is another context's");
        return *handle;
    }

    void remove(T* handle) { known_.at(&at(handle)).is_live = false; }

private:
    struct Entry {
        std::shared_ptr<T> object;
        CUcontext context;
        bool is_live;
    };
    std::map<T*, Entry> known_;
};

// Where `bytes` at a device address really lie. They must be inside one live allocation.
char* resolve(CUdeviceptr address, std::size_t bytes);
// Fails if something has written just outside the allocation that holds `address`.
void check_margins(CUdeviceptr address);
bool is_pinned(const void* address, std::size_t bytes);

using Work = std::function<void()>;
// Adds to a stream's queue, or to the graph that it is capturing. `scratch` is memory that the work needs to itself.
void enqueue(CUstream stream, Work work, CUdeviceptr scratch = 0);
// Runs all that is in the queue.
void drain(CUstream stream);
bool is_capturing(CUstream stream);
// For calls that a thread may not make while it captures.
void forbid_in_capture();

}  // namespace stand_in
