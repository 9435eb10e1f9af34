#pragma once

#include "kernel.hpp"

namespace stand_in {

constexpr unsigned MAX_THREADS = 1024;

// Runs every block of a launch. Throws Misuse if a thread faults or threads diverge.
void run_grid(Module& module, const Kernel& kernel, const char* parameters, Triple grid, Triple block);

}  // namespace stand_in
