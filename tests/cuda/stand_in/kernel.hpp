// What passes between the driver and a module, which is CUDA source that was compiled for the CPU.
#pragma once

namespace stand_in {

constexpr unsigned WARP = 32;

struct Triple {
    unsigned x, y, z;
};

// The running thread, and its ways to meet the others. `site` tells one place in the source from another.
struct Thread {
    Triple index, block, block_size, grid_size;
    unsigned lane;
    void (*meet_block)(int site);
    // Gives what each lane of the warp brought.
    const unsigned long long* (*meet_warp)(int site, unsigned mask, unsigned long long value);
};

constexpr int MAX_PARAMETERS = 64;

struct Kernel {
    void (*run)(const Kernel& kernel, const char* parameters);
    unsigned count, bytes;
    unsigned offsets[MAX_PARAMETERS], sizes[MAX_PARAMETERS];
    bool is_pointer[MAX_PARAMETERS];
};

struct Module {
    const Thread* thread;
    // All of its `__shared__` variables.
    char *shared, *shared_end;
};

}  // namespace stand_in
