// Long windows that stop at their series' start, and their augmentation. The host's `History` defines both.
//
// A partner may lie anywhere, so the two columns are whole even if the frame is streamed, and they
// are read at the windows' true origins.

#define HISTORY const float *column, const float *ages, const unsigned *origins, int back, int steps, float *out

// The end of the span at one origin that its series has.
struct Rows {
    const float* values;
    int len;
};

INLINE Rows own_rows(const float* column, const float* ages, unsigned origin, int back, int steps) {
    int reach = (int)fminf(ages[origin], (float)min(origin, (unsigned)back));
    return {column + origin - reach, reach + steps - back};
}

KERNEL history(HISTORY, int len, int flags) {
    EACH(at, len) {
        Rows rows = own_rows(column, ages, origins[at / steps], back, steps);
        int row = at % steps - (steps - rows.len);
        float value = row < 0 ? not_a_number() : rows.values[row];
        out[at] = flags ? (float)!is_nan(value) : or_zero(value);
    }
}

constexpr int MAX_LEN = 4096;

struct Moments {
    float mean, deviation;

    INLINE float standard(float value) const {
        return is_nan(value) || deviation == 0.0f ? 0.0f : (value - mean) / deviation;
    }
};

// Of the values that are not NaN. Measured from one of them, a constant's deviation is exactly 0.
INLINE Moments moments(const Team& warp, Rows rows) {
    float highest = -LARGEST_FLOAT;
    for (int row = warp.lane; row < rows.len; row += WARP) highest = fmaxf(highest, rows.values[row]);
    highest = warp.largest(highest);
    double count = 0.0, sum = 0.0, squares = 0.0;
    for (int row = warp.lane; row < rows.len; row += WARP) {
        double term = (double)rows.values[row] - highest;
        if (is_nan(term)) continue;
        count += 1.0;
        sum += term;
        squares += term * term;
    }
    count = fmax(warp.sum(count), 1.0);
    double mean = warp.sum(sum) / count, square = warp.sum(squares) / count;
    return {(float)(highest + mean), (float)sqrt(fmax(square - mean * mean, 0.0))};
}

// The butterflies of a radix-2 transform that join values `gap` apart. Forwards they take values in
// order to frequencies in bit-reversed order, and backwards they undo that but for a factor of 2.
INLINE void butterflies(float* re, float* im, int len, int gap, bool forwards) {
    for (int pair = threadIdx.x; pair < len / 2; pair += BLOCK) {
        int low = pair + pair / gap * gap, high = low + gap;
        float angle = (float)PI * (pair % gap) / gap, c = cosf(angle), s = sinf(angle);
        float a = re[low], b = im[low], x = re[high], y = im[high];
        float u = forwards ? x : x * c - y * s, v = forwards ? y : y * c + x * s;
        re[low] = a + u;
        im[low] = b + v;
        re[high] = forwards ? (a - u) * c + (b - v) * s : a - u;
        im[high] = forwards ? (b - v) * c - (a - u) * s : b - v;
    }
    __syncthreads();
}

// A block takes a window that `history` has written. One transform serves it and its partner, which is
// the imaginary part: a turn by -i makes a frequency of that real.
KERNEL augment(HISTORY, const u64* noise, unsigned partners, double share, double mask, double mix) {
    __shared__ float re[MAX_LEN];
    __shared__ float im[MAX_LEN];
    __shared__ Moments of[2];
    Random random(~*noise, origins[blockIdx.x]);
    if (!(random.uniform() < share)) return;
    u64 bits = random.bits();
    unsigned drawn = ((bits >> 32) * partners + ((bits & 0xffffffffu) * partners >> 32)) >> 32;
    Rows own = own_rows(column, ages, origins[blockIdx.x], back, steps);
    Rows other = own_rows(column, ages, drawn, back, steps);
    if (other.len > own.len) other = {other.values + other.len - own.len, own.len};

    if (threadIdx.x < 2 * WARP) {
        Team warp(WARP, 1);
        Moments found = moments(warp, threadIdx.x < WARP ? own : other);
        if (warp.lane == 0) of[threadIdx.x / WARP] = found;
    }
    __syncthreads();
    int len = 1, late = own.len - other.len;
    while (len < own.len) len *= 2;
    for (int at = threadIdx.x; at < len; at += BLOCK) {
        re[at] = at < own.len ? of[0].standard(own.values[at]) : 0.0f;
        im[at] = at < own.len && at >= late ? of[1].standard(other.values[at - late]) : 0.0f;
    }
    __syncthreads();

    for (int gap = len / 2; gap > 0; gap /= 2) butterflies(re, im, len, gap, true);
    for (int at = threadIdx.x; at < len; at += BLOCK) {
        int frequency = 0;
        for (int bit = 1; bit < len; bit *= 2) frequency = 2 * frequency + (at & bit ? 1 : 0);
        if (frequency == 0) continue;
        Random fates = random;
        fates.skip(min(frequency, len - frequency) - 1);
        double draw = fates.uniform();
        float x = re[at], y = im[at];
        bool is_kept = draw >= mix + (1.0 - mix) * mask;
        re[at] = draw < mix ? y : is_kept ? x : 0.0f;
        im[at] = draw < mix ? -x : is_kept ? y : 0.0f;
    }
    __syncthreads();
    for (int gap = 1; gap < len; gap *= 2) butterflies(re, im, len, gap, false);

    out += (blockIdx.x + 1) * steps - own.len;
    for (int at = threadIdx.x; at < own.len; at += BLOCK) {
        if (!is_nan(own.values[at])) out[at] = of[0].mean + of[0].deviation / len * re[at];
    }
}
