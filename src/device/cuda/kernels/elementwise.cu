// Kernels in which a thread computes one value from a few others.

KERNEL multiply(const float* left, const float* right, float* out, int len, int adds, float factor) {
    EACH(at, len) put(out + at, factor * left[at] * right[at], adds);
}

// The output may be the gradient itself.
KERNEL relu_gradient(const float* gradient, const float* value, float* out, int len) {
    EACH(at, len) out[at] = value[at] > 0.0f ? gradient[at] : 0.0f;
}

KERNEL activation(const float* input, float* out, int len, int is_elu) {
    EACH(at, len) {
        float x = input[at];
        out[at] = !is_elu ? sigmoid(x) : x > 0.0f ? x : expm1f(x);
    }
}

KERNEL activation_gradient(const float* gradient, const float* value, float* out, int len, int adds, int is_elu) {
    EACH(at, len) {
        float y = value[at], slope = !is_elu ? y * (1.0f - y) : y > 0.0f ? 1.0f : y + 1.0f;
        put(out + at, gradient[at] * slope, adds);
    }
}

// `len` and `cols` are those of the gate's value, here and in its gradient.
KERNEL gate(const float* input, float* out, int len, int adds, int cols, int is_silu) {
    EACH(at, len) {
        int left = at + at / cols * cols;
        float a = input[left], b = input[left + cols];
        put(out + at, is_silu ? a * sigmoid(a) * b : a * sigmoid(b), adds);
    }
}

KERNEL gate_gradient(const float* gradient, const float* input, float* out, int len, int adds, int cols, int is_silu) {
    EACH(at, len) {
        int left = at + at / cols * cols;
        float a = input[left], b = input[left + cols], open = sigmoid(is_silu ? a : b), g = gradient[at] * open;
        put(out + left, is_silu ? g * b * (1.0f + a * (1.0f - open)) : g, adds);
        put(out + left + cols, is_silu ? g * a : g * a * (1.0f - open), adds);
    }
}

// A window has `each` values. What follows from the weights alone has no origins, and is one window.
KERNEL dropout(const float* input, float* out, int len, int adds, int each, const unsigned* origins, const u64* noise,
               float rate, unsigned salt) {
    float growth = 1.0f / (1.0f - rate);
    EACH(at, len) {
        bool dropped = drops(rate, *noise, salt, origins ? origins[at / each] : 0, at % each);
        put(out + at, dropped ? 0.0f : input[at] * growth, adds);
    }
}

KERNEL weigh(const float* input, const float* shares, float* out, int len, int adds, int cols, int stride) {
    EACH(at, len) put(out + at, input[at] * shares[at / cols * stride], adds);
}

// The column of the first of the largest values of pool number `pool`, or of a NaN.
INLINE int winner(const float* row, int cols, int pool, int size) {
    int best = pool * size, end = min(cols, best + size);
    for (int col = best + 1; col < end; col++) best = row[best] < row[col] || is_nan(row[col]) ? col : best;
    return best;
}

KERNEL pool(const float* input, float* out, int len, int pools, int cols, int size) {
    EACH(at, len) {
        const float* row = input + at / pools * cols;
        out[at] = row[winner(row, cols, at % pools, size)];
    }
}

KERNEL pool_gradient(const float* gradient, const float* input, float* out, int len, int adds, int pools, int cols,
                     int size) {
    EACH(at, len) {
        int row = at / cols, col = at % cols;
        bool won = winner(input + row * cols, cols, col / size, size) == col;
        put(out + at, won ? gradient[row * pools + col / size] : 0.0f, adds);
    }
}

// `width` is a head's, and the table has `positions` rows. `way` is -1 to turn backwards.
KERNEL rotate(const float* input, const float* table, float* out, int len, int adds, int cols, int width, int positions,
              float way) {
    EACH(at, len) {
        int half = width / 2, own = at % width;
        const float* angle = table + at / cols % positions * width + own % half;
        float other = own < half ? -input[at + half] : input[at - half];
        put(out + at, input[at] * angle[0] + other * way * angle[half], adds);
    }
}
