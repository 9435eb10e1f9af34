// A stack to run on, and the switch from one to another.
#pragma once

#include <sys/mman.h>
#include <ucontext.h>

#include <cstddef>
#include <cstdlib>

namespace stand_in {

class Fiber {
public:
    // Makes the next switch to this fiber call `entry`, which must not return.
    void restart(void (*entry)()) {
        if (!stack_) allocate();
#ifdef __x86_64__
        // A function starts with the stack eight bytes off a multiple of sixteen.
        saved_ = {stack_ + room_ - 8, reinterpret_cast<void*>(entry), nullptr};
#else
        getcontext(&saved_);
        saved_.uc_stack.ss_sp = stack_, saved_.uc_stack.ss_size = room_;
        makecontext(&saved_, entry, 0);
#endif
    }

    // Saves the running code here, and goes on with `next`.
    __attribute__((always_inline)) void switch_to(Fiber& next) {
#ifdef __x86_64__
        // swapcontext makes a system call, and a reduction switches thousands of times a block.
        Saved *from = &saved_, *to = &next.saved_;
        asm volatile(
            "leaq 1f(%%rip), %%rax; movq %%rsp, (%0); movq %%rax, 8(%0); movq %%rbp, 16(%0);"
            "movq (%1), %%rsp; movq 16(%1), %%rbp; jmpq *8(%1); 1:"
            : "+D"(from), "+S"(to)
            :
            : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm0", "xmm1", "xmm2",
              "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14",
              "xmm15", "memory", "cc");
#else
        swapcontext(&saved_, &next.saved_);
#endif
    }

private:
    void allocate() {
        constexpr std::size_t BYTES = 1 << 16;
        static std::size_t made = 0;
        void* whole = mmap(nullptr, 2 * BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        stack_ = static_cast<char*>(whole) + BYTES;
        if (whole == MAP_FAILED || mprotect(stack_, BYTES, PROT_READ | PROT_WRITE) != 0) std::abort();
        // Stacks that all began at a page's end would share a few cache lines.
        room_ = BYTES - made++ % 32 * 320;
    }

#ifdef __x86_64__
    struct Saved {
        void *stack, *instruction, *frame;
    };
#else
    using Saved = ucontext_t;
#endif
    Saved saved_ = {};
    char* stack_ = nullptr;
    std::size_t room_ = 0;
};

}  // namespace stand_in
