// Preloaded, this takes the time spent in the stand-in off the process's clock. The stand-in then seems as quick or as
// slow as `launch_ms` says, so that a test knows what `auto` must choose.
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <ctime>

namespace {
std::atomic<long long> skipped;
}

extern "C" {

void stand_in_skip(long long nanoseconds) { skipped += nanoseconds; }

int clock_gettime(clockid_t clock, timespec* time) noexcept {
    constexpr long long SECOND = 1'000'000'000;
    if (syscall(SYS_clock_gettime, clock, time) != 0) return -1;
    const long long now = time->tv_sec * SECOND + time->tv_nsec - (clock == CLOCK_MONOTONIC ? skipped.load() : 0);
    *time = {now / SECOND, now % SECOND};
    return 0;
}
}
