// Streams, events and graphs.
//
// Work waits in its stream until the host, or work that is running, depends on it. So whatever lacks a wait sees
// stale data. A capture records which nodes depend on which, and launches take turns between two opposite orders.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <queue>
#include <thread>
#include <vector>

#include "driver.hpp"

using namespace stand_in;

namespace {

// For each stream of a capture, the number of its latest node that is known to be over.
using Latest = std::map<CUstream, std::size_t>;

struct Node {
    Work work;
    Latest after;
};

struct Capture {
    CUstream origin;
    std::thread::id thread;
    std::vector<CUstream> streams;
    std::vector<Node> nodes = {};
    Latest tails = {};
    std::map<CUdeviceptr, std::pair<CUstream, std::size_t>> scratch_users = {};
    bool is_valid = true;
};

}  // namespace

struct CUstream_st {
    CUcontext context = current_context();
    std::deque<Work> queue;
    std::size_t done = 0;
    std::shared_ptr<Capture> capture;
    Latest latest;
};

struct CUevent_st {
    bool is_timed = true;
    // Where it was last recorded: in a queue, or else in a capture.
    CUstream stream = nullptr;
    std::size_t place = 0;
    std::optional<std::weak_ptr<Capture>> capture;
    Latest latest;
    float milliseconds = 0;
};

struct CUgraph_st {
    std::shared_ptr<const std::vector<Node>> nodes;
};

struct CUgraphExec_st {
    std::shared_ptr<const std::vector<Node>> nodes;
    std::vector<std::size_t> contrary_order;
    std::size_t launches = 0;
};

namespace {

auto& streams = *new Handles<CUstream_st>;
auto& events = *new Handles<CUevent_st>;
auto& graphs = *new Handles<CUgraph_st>;
auto& executables = *new Handles<CUgraphExec_st>;
auto& captures = *new std::vector<std::shared_ptr<Capture>>;

// 0 and 1 name the legacy default stream, and 2 the thread's own. Neither waits for a non-blocking stream.
CUstream_st& stream_at(CUstream handle) {
    static auto& defaults = *new std::map<std::pair<CUcontext, std::thread::id>, CUstream_st>;
    const auto value = reinterpret_cast<std::uintptr_t>(handle);
    if (value > 2) return streams.at(handle);
    return defaults[{current_context(), value == 2 ? std::this_thread::get_id() : std::thread::id()}];
}

void run_until(CUstream_st& stream, std::size_t place) {
    while (stream.done < place && !stream.context->fault) {
        const Work work = std::move(stream.queue.front());
        stream.queue.pop_front(), ++stream.done;
        try {
            work();
        } catch (const Misuse& misuse) {
            stream.context->fault = misuse.code;
            throw;
        }
    }
    if (stream.context->fault) throw Failure{stream.context->fault};
}

// A rule of capture. Breaking it spoils the capture.
void require_of(Capture& capture, bool holds, CUresult code, const char* rule) {
    capture.is_valid &= holds;
    require(holds, code, rule);
}

void check_valid(const Capture& capture) {
    if (!capture.is_valid) throw Failure{CUDA_ERROR_STREAM_CAPTURE_INVALIDATED};
}

// Always the latest node that is ready.
std::vector<std::size_t> contrary_order(const std::vector<Node>& nodes) {
    std::vector<std::vector<std::size_t>> followers(nodes.size());
    std::vector<std::size_t> awaited, order;
    std::priority_queue<std::size_t> ready;
    for (std::size_t node = 0; node < nodes.size(); ++node) {
        for (const auto& [stream, earlier] : nodes[node].after) followers[earlier].push_back(node);
        awaited.push_back(nodes[node].after.size());
        if (awaited[node] == 0) ready.push(node);
    }
    while (!ready.empty()) {
        order.push_back(ready.top()), ready.pop();
        for (const std::size_t follower : followers[order.back()]) {
            if (--awaited[follower] == 0) ready.push(follower);
        }
    }
    return order;
}

float milliseconds_now() {
    static const auto start = std::chrono::steady_clock::now();
    return std::chrono::duration<float, std::milli>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

void stand_in::enqueue(CUstream handle, Work work, CUdeviceptr scratch) {
    CUstream_st& stream = stream_at(handle);
    if (!stream.capture) return stream.queue.push_back(std::move(work));
    Capture& capture = *stream.capture;
    check_valid(capture);
    const std::size_t node = capture.nodes.size();
    if (scratch) {
        auto& [other, its_node] = capture.scratch_users[scratch];
        require_of(capture, !other || (stream.latest.count(other) && stream.latest[other] >= its_node),
                   CUDA_ERROR_ILLEGAL_STATE, "two nodes that may run at once share a workspace");
        other = handle, its_node = node;
    }
    capture.nodes.push_back({std::move(work), stream.latest});
    stream.latest[handle] = capture.tails[handle] = node;
}

void stand_in::drain(CUstream handle) {
    CUstream_st& stream = stream_at(handle);
    run_until(stream, stream.done + stream.queue.size());
}

bool stand_in::is_capturing(CUstream stream) { return stream_at(stream).capture != nullptr; }

void stand_in::forbid_in_capture() {
    for (const auto& capture : captures) {
        require_of(*capture, capture->thread != std::this_thread::get_id(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                   "it is not allowed while this thread captures");
    }
}

extern "C" {

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
    return call_in_context(__func__, [&] {
        require(flags == CU_STREAM_NON_BLOCKING, CUDA_ERROR_NOT_SUPPORTED, "the stand-in has no blocking streams");
        *stream = streams.add(std::make_shared<CUstream_st>());
    });
}

// What it holds still runs, if anything waits for it.
CUresult cuStreamDestroy_v2(CUstream stream) {
    return call_to_release(__func__, [&] {
        require(!is_capturing(stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the stream is capturing");
        streams.remove(stream);
    });
}

CUresult cuStreamSynchronize(CUstream stream) {
    return call(__func__, [&] {
        if (const auto capture = stream_at(stream).capture) {
            require_of(*capture, false, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the stream is capturing");
        }
        forbid_in_capture();
        ++number("waits"), drain(stream);
    });
}

CUresult cuStreamWaitEvent(CUstream handle, CUevent awaited, unsigned flags) {
    return call_in_context(__func__, [&] {
        require(flags == 0, CUDA_ERROR_INVALID_VALUE, "the flags must be 0");
        CUstream_st& stream = stream_at(handle);
        const CUevent_st& event = events.at(awaited);
        if (event.capture) {
            const auto capture = event.capture->lock();
            require(capture != nullptr, CUDA_ERROR_CAPTURED_EVENT, "the event belongs to a capture that is over");
            require_of(*capture, !stream.capture || stream.capture == capture, CUDA_ERROR_STREAM_CAPTURE_MERGE,
                       "it would merge two captures");
            if (!stream.capture) stream.capture = capture, capture->streams.push_back(&stream);
            for (const auto& [other, node] : event.latest) stream.latest[other] = std::max(stream.latest[other], node);
        } else if (event.stream && stream.capture) {
            require_of(*stream.capture, false, CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "the event is outside the capture");
        } else if (event.stream) {
            enqueue(handle, [other = event.stream, place = event.place] { run_until(*other, place); });
        }
    });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
    return call_in_context(__func__, [&] {
        *event = events.add(std::make_shared<CUevent_st>());
        (*event)->is_timed = !(flags & CU_EVENT_DISABLE_TIMING);
    });
}

CUresult cuEventDestroy_v2(CUevent event) {
    return call_to_release(__func__, [&] { events.remove(event); });
}

CUresult cuEventRecord(CUevent handle, CUstream on) {
    return call_in_context(__func__, [&] {
        CUevent_st& event = events.at(handle);
        CUstream_st& stream = stream_at(on);
        if (stream.capture) {
            check_valid(*stream.capture);
            event.capture = stream.capture, event.latest = stream.latest, event.stream = nullptr;
        } else {
            enqueue(on, [handle] { handle->milliseconds = milliseconds_now(); });
            event.capture.reset(), event.stream = &stream, event.place = stream.done + stream.queue.size();
        }
    });
}

CUresult cuEventSynchronize(CUevent handle) {
    return call(__func__, [&] {
        const CUevent_st& event = events.at(handle);
        require(!event.capture, CUDA_ERROR_CAPTURED_EVENT, "the event was last recorded in a capture");
        forbid_in_capture();
        ++number("waits");
        if (event.stream) run_until(*event.stream, event.place);
    });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
    return call_in_context(__func__, [&] {
        for (const CUevent_st* event : {&events.at(start), &events.at(end)}) {
            require(event->is_timed && event->stream, CUDA_ERROR_INVALID_HANDLE, "an event has recorded no time");
            require(event->stream->done >= event->place, CUDA_ERROR_NOT_READY, "an event has not been waited for");
        }
        *milliseconds = end->milliseconds - start->milliseconds;
    });
}

CUresult cuStreamBeginCapture_v2(CUstream handle, CUstreamCaptureMode mode) {
    return call_in_context(__func__, [&] {
        // A global capture would make the host's other threads fail.
        require(mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, CUDA_ERROR_NOT_SUPPORTED, "the mode must be thread-local");
        CUstream_st& stream = streams.at(handle);
        require(!stream.capture, CUDA_ERROR_ILLEGAL_STATE, "the stream is already capturing");
        stream.capture = std::make_shared<Capture>(Capture{handle, std::this_thread::get_id(), {handle}});
        captures.push_back(stream.capture);
    });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph* graph) {
    return call_to_release(__func__, [&] {
        *graph = nullptr;
        const auto capture = streams.at(handle).capture;
        require(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE, "the stream is not capturing");
        require(capture->origin == handle, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "the capture began in another stream");
        require(capture->thread == std::this_thread::get_id(), CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD,
                "the capture began on another thread");
        const bool is_joined = handle->latest == capture->tails;
        for (const CUstream stream : capture->streams) stream->capture.reset(), stream->latest.clear();
        captures.erase(std::find(captures.begin(), captures.end(), capture));
        check_valid(*capture);
        // After a failure the caller has to end the capture wherever it stands.
        if (!is_joined && number("refused_call")) throw Failure{CUDA_ERROR_STREAM_CAPTURE_UNJOINED};
        require(is_joined, CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "a stream that was forked has not been joined");
        *graph = graphs.add(std::make_shared<CUgraph_st>());
        (*graph)->nodes = std::make_shared<const std::vector<Node>>(std::move(capture->nodes));
    });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
    return call_in_context(__func__, [&] {
        require(flags == 0, CUDA_ERROR_NOT_SUPPORTED, "the stand-in knows no flags");
        const auto nodes = graphs.at(graph).nodes;
        *executable = executables.add(std::make_shared<CUgraphExec_st>(CUgraphExec_st{nodes, contrary_order(*nodes)}));
    });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream) {
    return call_in_context(__func__, [&] {
        CUgraphExec_st& executable = executables.at(handle);
        require(!is_capturing(stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the stream is capturing");
        if (reaches("graph_launches", "refused_launch")) throw Failure{CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES};
        if (number("idle_launch") && number("graph_launches") >= number("idle_launch")) return;
        if (number("graph_launches") == number("faulty_launch")) {
            return enqueue(stream, [] { current_context()->fault = CUDA_ERROR_LAUNCH_FAILED; });
        }
        enqueue(stream, [handle, nodes = executable.nodes, is_contrary = executable.launches++ % 2 == 0] {
            for (std::size_t turn = 0; turn < nodes->size(); ++turn) {
                (*nodes)[is_contrary ? handle->contrary_order[turn] : turn].work();
            }
        });
    });
}

CUresult cuGraphDestroy(CUgraph graph) {
    return call_to_release(__func__, [&] { graphs.remove(graph), graph->nodes.reset(); });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
    return call_to_release(__func__, [&] { executables.remove(executable), executable->nodes.reset(); });
}
}
