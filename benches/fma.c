// Keeps every thread's fused multiply-add units full, and prints how many f32 operations that was.
// Usage: fma THREADS. Build it for this CPU, with contraction on.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

// Enough independent sums to hide the instruction's latency, and few enough to stay in registers.
#if defined(__AVX512F__)
enum { LANES = 16, SUMS = 24 };
#elif defined(__AVX__)
enum { LANES = 8, SUMS = 12 };
#else
enum { LANES = 4, SUMS = 24 };
#endif
enum { ROUNDS = 100000000, MAX_THREADS = 512 };

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));

// The value is volatile, so the compiler neither knows the factor nor drops the result.
static void *spin(void *unused) {
    volatile float value = 0.5f;
    const vector zero = {0}, factor = zero + value;
    vector sums[SUMS], total = zero;
#pragma GCC unroll 24
    for (int sum = 0; sum < SUMS; sum++) sums[sum] = zero + value * (float)sum;
    for (int round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 24
        for (int sum = 0; sum < SUMS; sum++) sums[sum] = sums[sum] * factor + factor;
    }
#pragma GCC unroll 24
    for (int sum = 0; sum < SUMS; sum++) total += sums[sum];
    for (int lane = 0; lane < LANES; lane++) value = total[lane];
    return unused;
}

int main(int count, char **arguments) {
    pthread_t threads[MAX_THREADS];
    const int wanted = count == 2 ? atoi(arguments[1]) : 0;
    if (wanted < 1 || wanted > MAX_THREADS) return EXIT_FAILURE;
    for (int thread = 0; thread < wanted; thread++) {
        if (pthread_create(&threads[thread], NULL, spin, NULL)) return EXIT_FAILURE;
    }
    for (int thread = 0; thread < wanted; thread++) pthread_join(threads[thread], NULL);
    printf("{\"flops\": %.0f}\n", 2.0 * LANES * SUMS * ROUNDS * wanted);
    return EXIT_SUCCESS;
}
