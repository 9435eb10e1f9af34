// Long short-term memory, in two forms. A scan takes a whole sequence through one block, with the
// state on the chip and the recurrent weights in its cache. Wide layers, and single steps of many
// sequences, go step by step instead, with a matrix product between the cells.
//
// The notes of a step are its four gates, the `c` before it, and the tanh of the `c` after it.

constexpr int NOTES = 6;

struct State {
    float h;
    float c;
};

// One unit's step. `gates` and `notes` point at the unit's first, and the others lie `width` apart.
INLINE State advance(State state, const float* gates, float* notes, int width) {
    float i = sigmoid(gates[0]), f = sigmoid(gates[width]), g = tanhf(gates[2 * width]), o = sigmoid(gates[3 * width]);
    float c = f * state.c + i * g, squashed = tanhf(c);
    if (notes) {
        float kept[NOTES] = {i, f, g, o, state.c, squashed};
#pragma unroll
        for (int note = 0; note < NOTES; note++) notes[note * width] = kept[note];
    }
    return {o * squashed, c};
}

struct Notes {
    float i, f, g, o, c, squashed;
};

INLINE Notes read_notes(const float* notes, int width) {
    return {notes[0], notes[width], notes[2 * width], notes[3 * width], notes[4 * width], notes[5 * width]};
}

// From the gradient of the state after a step: writes the gates' gradients, and returns that of the `c` before.
INLINE float retreat(State after, Notes n, float* gates, int width) {
    float c = after.c + after.h * n.o * (1.0f - n.squashed * n.squashed);
    gates[0] = c * n.g * n.i * (1.0f - n.i);
    gates[width] = c * n.c * n.f * (1.0f - n.f);
    gates[2 * width] = c * n.i * (1.0f - n.g * n.g);
    gates[3 * width] = after.h * n.squashed * n.o * (1.0f - n.o);
    return c * n.f;
}

// The product of a vector and a column whose values lie `stride` apart.
INLINE float dot_column(const float* vector, const float* __restrict__ column, int stride, int len) {
    float sum = 0.0f;
#pragma unroll 8
    for (int k = 0; k < len; k++) sum += vector[k] * column[k * stride];
    return sum;
}

// The width is at most BLOCK. `notes` and `before` are null outside training.
KERNEL lstm_scan(const float* __restrict__ inputs, const float* __restrict__ weights, const float* first,
                 const float* flags, float* out, float* notes, float* before, int steps, int width) {
    __shared__ float hidden[BLOCK];
    __shared__ float gates[4 * BLOCK];
    int sequence = blockIdx.x, unit = threadIdx.x;
    bool has_unit = unit < width;
    out += sequence * (steps + 1) * width;
    State state = {};
    if (has_unit) state = {first[2 * sequence * width + unit], first[(2 * sequence + 1) * width + unit]};
    hidden[unit] = state.h;
    __syncthreads();
    for (int step = 0, row = sequence * steps; step < steps; step++, row++) {
        if (has_unit && before) before[row * width + unit] = state.h;
        if (!flags || flags[row] != 0.0f) {
            for (int col = threadIdx.x; col < 4 * width; col += BLOCK) {
                gates[col] = inputs[row * 4 * width + col] + dot_column(hidden, weights + col, 4 * width, width);
            }
            __syncthreads();
            if (has_unit) state = advance(state, gates + unit, notes ? notes + row * NOTES * width + unit : 0, width);
            hidden[unit] = state.h;
            __syncthreads();
        }
        if (has_unit) out[step * width + unit] = state.h;
    }
    if (has_unit) out[steps * width + unit] = state.c;
}

// `turned` is the transpose of the recurrent weights.
KERNEL lstm_scan_gradient(const float* __restrict__ gradient, const float* __restrict__ notes,
                          const float* __restrict__ turned, const float* flags, float* out, float* first, int steps,
                          int width) {
    __shared__ float gates[4 * BLOCK];
    __shared__ float through_gate[4 * BLOCK];
    int sequence = blockIdx.x, unit = threadIdx.x;
    bool has_unit = unit < width;
    gradient += sequence * (steps + 1) * width;
    State state = {0.0f, has_unit ? gradient[steps * width + unit] : 0.0f};
    for (int step = steps - 1, row = sequence * steps + step; step >= 0; step--, row--) {
        if (has_unit) state.h += gradient[step * width + unit];
        if (flags && flags[row] == 0.0f) {
            for (int col = threadIdx.x; col < 4 * width; col += BLOCK) out[row * 4 * width + col] = 0.0f;
            continue;
        }
        if (has_unit) {
            state.c = retreat(state, read_notes(notes + row * NOTES * width + unit, width), gates + unit, width);
        }
        __syncthreads();
        for (int col = threadIdx.x; col < 4 * width; col += BLOCK) {
            int start = col / width * width;
            out[row * 4 * width + col] = gates[col];
            through_gate[col] = dot_column(gates + start, turned + start * width + col - start, width, width);
        }
        __syncthreads();
        const float* parts = through_gate + unit;
        if (has_unit) state.h = parts[0] + parts[width] + parts[2 * width] + parts[3 * width];
    }
    if (has_unit) {
        first[2 * sequence * width + unit] = state.h;
        first[(2 * sequence + 1) * width + unit] = state.c;
    }
}

// Step number `step` of every sequence. `gates` holds `h · weights`, and `c` waits in its place in the output.
KERNEL lstm_cell(const float* inputs, float* gates, const float* first, const float* flags, float* out, float* notes,
                 float* before, int steps, int width, int step, int len) {
    EACH(at, len) {
        int sequence = at / width, unit = at % width, row = sequence * steps + step;
        float *own = out + sequence * (steps + 1) * width + unit, *own_gates = gates + sequence * 4 * width + unit;
        const float* start = first + 2 * sequence * width + unit;
        State state = {step ? own[(step - 1) * width] : start[0], step ? own[steps * width] : start[width]};
        if (before) before[row * width + unit] = state.h;
        if (!flags || flags[row] != 0.0f) {
            for (int gate = 0; gate < 4; gate++) own_gates[gate * width] += inputs[(row * 4 + gate) * width + unit];
            state = advance(state, own_gates, notes ? notes + row * NOTES * width + unit : 0, width);
        }
        own[step * width] = state.h;
        own[steps * width] = state.c;
    }
}

// `carried` is the gradient of the state, but for `through_gates`, which the later step's gates gave
// to `h`. Step -1 only adds that, which leaves the gradient of the first state.
KERNEL lstm_cell_gradient(const float* gradient, const float* notes, const float* through_gates, const float* flags,
                          float* out, float* carried, int steps, int width, int step, int len) {
    EACH(at, len) {
        int sequence = at / width, unit = at % width, row = sequence * steps + step;
        const float* own = gradient + sequence * (steps + 1) * width + unit;
        float* kept = carried + 2 * sequence * width + unit;
        State state = {0.0f, own[steps * width]};
        if (step < steps - 1) state = {kept[0] + through_gates[at], kept[width]};
        if (step >= 0) {
            float* gates = out + row * 4 * width + unit;
            state.h += own[step * width];
            if (!flags || flags[row] != 0.0f) {
                state = {0.0f, retreat(state, read_notes(notes + row * NOTES * width + unit, width), gates, width)};
            } else {
                for (int gate = 0; gate < 4; gate++) gates[gate * width] = 0.0f;
            }
        }
        kept[0] = state.h;
        kept[width] = state.c;
    }
}
