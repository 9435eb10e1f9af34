// What every kernel shares. The host defines BLOCK, the threads of every block, ahead of this.
//
// Sizes are ints: the host keeps every operand below 2^30 values. Nothing adds floats atomically, so
// the order of every sum follows from the shapes alone.

#define KERNEL extern "C" __global__ void __launch_bounds__(BLOCK)
#define INLINE __device__ __forceinline__

// Shares the numbers below `len` between the threads of the grid.
#define EACH(at, len) for (int at = blockIdx.x * BLOCK + threadIdx.x; at < (len); at += gridDim.x * BLOCK)

typedef unsigned long long u64;

constexpr int WARP = 32;
constexpr int WARPS = BLOCK / WARP;
constexpr unsigned WHOLE_WARP = 0xffffffffu;
[[maybe_unused]] constexpr float LARGEST_FLOAT = 3.402823466e38f;
[[maybe_unused]] constexpr double PI = 3.14159265358979323846;

INLINE float not_a_number() { return __uint_as_float(0x7fc00000u); }
template <class T> INLINE bool is_nan(T value) { return value != value; }
INLINE float or_zero(float value) { return is_nan(value) ? 0.0f : value; }

// Unlike fmin and fmax it keeps a NaN, by which the host learns that a fit has diverged.
template <class T> INLINE T within(T value, T low, T high) { return value < low ? low : value > high ? high : value; }

INLINE void put(float* out, float value, int adds) { *out = adds ? *out + value : value; }

INLINE float sigmoid(float x) { return 1.0f / (1.0f + expf(-x)); }
INLINE double softplus(double x) { return fmax(x, 0.0) + log1p(exp(-fabs(x))); }

// Neighbouring threads that share one piece of work. Their number is a power of two, up to a warp.
struct Team {
    int size;
    int lane;
    // Teams beyond the last piece repeat it, because a shuffle needs the whole warp. They must not write.
    int piece;
    bool writes;
    // Whether no team of this warp has work, so that all may return.
    bool idle;

    INLINE Team(int threads, int pieces) {
        int first = blockIdx.x * (BLOCK / threads), own = first + threadIdx.x / threads;
        size = threads;
        lane = threadIdx.x % threads;
        piece = min(own, pieces - 1);
        writes = own < pieces;
        idle = first + (int)(threadIdx.x / WARP) * (WARP / threads) >= pieces;
    }

    // Every thread of the team gets the same bits.
    template <class T> INLINE T sum(T value) const {
        for (int mask = 1; mask < size; mask *= 2) value += __shfl_xor_sync(WHOLE_WARP, value, mask);
        return value;
    }

    template <class T> INLINE T largest(T value) const {
        for (int mask = 1; mask < size; mask *= 2) {
            T other = __shfl_xor_sync(WHOLE_WARP, value, mask);
            value = other > value ? other : value;
        }
        return value;
    }

    // The largest of a count that each team of the warp has.
    INLINE int most_in_warp(int count) const {
        for (int mask = size; mask < WARP; mask *= 2) count = max(count, __shfl_xor_sync(WHOLE_WARP, count, mask));
        return count;
    }
};

// Whether this is the last of `blocks` to get here. It may then read what the others wrote, through
// a volatile pointer. The ticket ends at 0, as it began.
INLINE bool is_last(unsigned* ticket, unsigned blocks) {
    __shared__ bool last;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) last = atomicInc(ticket, blocks - 1) == blocks - 1;
    __syncthreads();
    __threadfence();
    return last;
}

// The sum over the block's threads that are a multiple of `across` apart. The first `across` get it.
INLINE float sum_down(float value, int across) {
    __shared__ float of_warp[WARPS][WARP];
    for (int mask = across; mask < WARP; mask *= 2) value += __shfl_xor_sync(WHOLE_WARP, value, mask);
    of_warp[threadIdx.x / WARP][threadIdx.x % WARP] = value;
    __syncthreads();
    float sum = 0.0f;
    for (int warp = 0; warp < WARPS; warp++) sum += of_warp[warp][threadIdx.x % WARP];
    return sum;
}

// The last parameters of a kernel that calls `sum_rows`, and the same as arguments.
#define SUMMING int across, float* partials, unsigned* tickets
#define SUMS across, partials, tickets

// Calls `store(col, the sum of term(row, col) over the rows)` once for each column. A block takes
// `across` columns, and the grid's second axis shares the rows.
template <class Term, class Store> INLINE void sum_rows(int rows, int cols, SUMMING, Term term, Store store) {
    int down = BLOCK / across, col = blockIdx.x * across + threadIdx.x % across, first = threadIdx.x / across;
    int splits = gridDim.y;
    bool has_col = col < cols, stores = has_col && first == 0;
    float sum = 0.0f;
    for (int row = blockIdx.y * down + first; has_col && row < rows; row += splits * down) sum += term(row, col);
    sum = sum_down(sum, across);
    if (splits > 1) {
        if (stores) partials[blockIdx.y * cols + col] = sum;
        if (!is_last(tickets + blockIdx.x, splits)) return;
        const volatile float* written = partials;
        sum = 0.0f;
        for (int split = first; has_col && split < splits; split += down) sum += written[split * cols + col];
        sum = sum_down(sum, across);
    }
    if (stores) store(col, sum);
}

// The same sequences as the host's `Random`.
struct Random {
    static constexpr u64 STRIDE = 0x9e3779b97f4a7c15ull;
    u64 state;

    INLINE Random(u64 seed, u64 stream) { state = mix((mix(seed + STRIDE) ^ stream) + STRIDE); }

    static INLINE u64 mix(u64 bits) {
        bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ull;
        bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebull;
        return bits ^ (bits >> 31);
    }

    INLINE void skip(u64 count) { state += count * STRIDE; }
    INLINE u64 bits() { return mix(state += STRIDE); }
    INLINE double uniform() { return (double)(bits() >> 11) / 9007199254740992.0; }

    INLINE double normal() {
        double radius = sqrt(-2.0 * log(1.0 - uniform()));
        return radius * cos(2.0 * PI * uniform());
    }
};

// Whether dropout drops the value at `place` of a window, exactly as on the CPU.
INLINE bool drops(float rate, u64 noise, unsigned salt, unsigned origin, unsigned place) {
    u64 key = Random(noise, salt).bits();
    unsigned bits = (unsigned)Random::mix(key + (origin + 1ull) * Random::STRIDE) + place * 0x9e3779b9u;
    bits = (bits ^ (bits >> 16)) * 0x7feb352du;
    bits = (bits ^ (bits >> 15)) * 0x846ca68bu;
    return (float)(bits >> 8) < rate * 16777216.0f;
}

// The last parameters but SUMMING of a kernel that reads the frame: where each window's origin
// lies there, and the span.
#define SPAN const unsigned* places, int back, int steps

// The frame's row for value number `at` of the windows' spans.
#define FRAME_ROW(at) (places[(at) / steps] - back + (at) % steps)
