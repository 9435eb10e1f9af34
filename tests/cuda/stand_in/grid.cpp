// Runs a kernel's threads.
//
// A warp runs as far as it can before the next one starts, and a lane as far as it can before its neighbour. Launches
// take turns to go forwards and backwards. So a missing barrier reads the wrong value in one of any two launches.
#include "grid.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>

#include "driver.hpp"
#include "fiber.hpp"

namespace stand_in {
namespace {

enum class State { Fresh, AtWarp, AtBlock, Over };

struct Lane {
    State state;
    int site;
    unsigned exchanges;
    Fiber fiber;
};

Lane lanes[MAX_THREADS];
// Twice, because the first lane reaches the next exchange before the last has read this one.
unsigned long long brought[2][MAX_THREADS];
Fiber scheduler;
Thread thread;
const Kernel* running;
const char* arguments;
unsigned thread_count, turn;
bool is_backwards, has_met;
const char* volatile broken_rule;
thread_local bool is_in_kernel;

unsigned lane_of(unsigned place) { return is_backwards ? thread_count - 1 - place : place; }

Triple unravel(unsigned long long index, Triple size) {
    if (size.y == 1 && size.z == 1) return {static_cast<unsigned>(index), 0, 0};
    const auto rows = static_cast<unsigned>(index / size.x);
    return {static_cast<unsigned>(index % size.x), rows % size.y, rows / size.y};
}

Lane& take_turn(unsigned place) {
    turn = place, thread.lane = lane_of(place) % WARP, thread.index = unravel(lane_of(place), thread.block_size);
    return lanes[lane_of(place)];
}

[[noreturn]] void give_up(const char* rule) {
    broken_rule = rule;
    Fiber().switch_to(scheduler);
    std::abort();
}

// Until a thread of the block has to wait, they all run on this one stack with no switch between them.
void run_threads() {
    for (;;) {
        running->run(*running, arguments);
        lanes[lane_of(turn)].state = State::Over;
        if (has_met || turn + 1 == thread_count) break;
        take_turn(turn + 1);
    }
    give_up(nullptr);
}

void meet(State state, int site) {
    Lane& lane = lanes[lane_of(turn)];
    lane.state = state, lane.site = site, has_met = true;
    lane.fiber.switch_to(scheduler);
}

void meet_block(int site) { meet(State::AtBlock, site); }

const unsigned long long* meet_warp(int site, unsigned mask, unsigned long long value) {
    if (mask != ~0u) give_up("the stand-in exchanges only in whole warps");
    const unsigned lane = lane_of(turn), slot = lanes[lane].exchanges++ % 2;
    brought[slot][lane] = value;
    meet(State::AtWarp, site);
    return &brought[slot][lane - lane % WARP];
}

void resume(unsigned place) {
    Lane& lane = take_turn(place);
    if (lane.state == State::Fresh) lane.fiber.restart(run_threads);
    is_in_kernel = true;
    scheduler.switch_to(lane.fiber);
    is_in_kernel = false;
    require(!broken_rule, CUDA_ERROR_ILLEGAL_ADDRESS, broken_rule);
}

bool are_together(unsigned first, unsigned end) {
    const Lane& leader = lanes[lane_of(first)];
    for (unsigned place = first; place < end; ++place) {
        const Lane& lane = lanes[lane_of(place)];
        if (lane.state != leader.state || (lane.state != State::Over && lane.site != leader.site)) return false;
    }
    return true;
}

// The lanes before `unrun` have already had their first turn.
void run_warp(unsigned first, unsigned unrun) {
    const unsigned end = std::min(first + WARP, thread_count);
    for (bool is_exchanging = true; is_exchanging; unrun = 0) {
        is_exchanging = false;
        for (unsigned place = first; place < end; ++place) {
            if (place >= unrun && lanes[lane_of(place)].state != State::Over) resume(place);
            is_exchanging |= lanes[lane_of(place)].state == State::AtWarp;
        }
        require(!is_exchanging || (thread_count % WARP == 0 && are_together(first, end)), CUDA_ERROR_LAUNCH_FAILED,
                "not all lanes of a warp reach the same shuffle");
    }
}

void run_block() {
    has_met = false;
    for (unsigned lane = 0; lane < thread_count; ++lane) lanes[lane].state = State::Fresh, lanes[lane].exchanges = 0;
    resume(0);
    for (unsigned unrun = turn + 1; has_met; unrun = 0) {
        for (unsigned first = 0; first < thread_count; first += WARP) run_warp(first, unrun);
        require(are_together(0, thread_count), CUDA_ERROR_LAUNCH_FAILED,
                "not all threads of a block reach the same barrier");
        if (lanes[0].state == State::Over) break;
    }
}

// Modules are compiled to trap on an index outside an array, and on a misaligned access.
constexpr int SIGNALS[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP};
struct sigaction hosts_actions[NSIG];

void on_signal(int number) {
    if (is_in_kernel) {
        give_up(number == SIGSEGV || number == SIGBUS ? "it reached outside an allocation"
                                                      : "an index is outside its array, or an access is misaligned");
    }
    // The instruction runs again, and the host's own handler has it.
    sigaction(number, &hosts_actions[number], nullptr);
}

bool catch_faults() {
    struct sigaction action = {};
    action.sa_handler = on_signal, action.sa_flags = SA_NODEFER | SA_ONSTACK;
    for (const int number : SIGNALS) sigaction(number, &action, &hosts_actions[number]);
    return true;
}

}  // namespace

void run_grid(Module& module, const Kernel& kernel, const char* parameters, Triple grid, Triple block) {
    [[maybe_unused]] static const bool is_caught = catch_faults();
    static auto& launches = *new std::map<const Kernel*, unsigned>;
    module.thread = &thread, running = &kernel, arguments = parameters, broken_rule = nullptr;
    thread = {{}, {}, block, grid, 0, meet_block, meet_warp};
    thread_count = block.x * block.y * block.z, is_backwards = launches[running]++ % 2;
    const unsigned long long blocks = 1ULL * grid.x * grid.y * grid.z;
    for (unsigned long long done = 0; done < blocks; ++done) {
        // Shared memory starts as NaN. A block that met no barrier has had no use for it.
        if (done == 0 || has_met) std::fill(module.shared, module.shared_end, '\xff');
        thread.block = unravel(is_backwards ? blocks - 1 - done : done, grid);
        run_block();
    }
}

}  // namespace stand_in
