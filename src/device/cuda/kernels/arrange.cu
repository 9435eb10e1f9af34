// Kernels that move values about.

KERNEL zeros(float* out, int len) {
    EACH(at, len) out[at] = 0.0f;
}

// `cols` columns of one matrix to those of another. The strides are the matrices' own widths.
KERNEL copy(const float* from, int from_stride, float* to, int to_stride, int len, int adds, int cols) {
    EACH(at, len) {
        int row = at / cols, col = at % cols;
        put(to + row * to_stride + col, from[row * from_stride + col], adds);
    }
}

// Each window's output is `rows` by `cols`. Windows are small, so the cache serves the strided reads.
KERNEL transpose(const float* input, float* out, int len, int rows, int cols) {
    EACH(at, len) {
        int own = at % (rows * cols);
        out[at] = input[at - own + own % cols * rows + own / cols];
    }
}

KERNEL repeat(const float* input, float* out, int len, int adds, int cols, int times) {
    EACH(at, len) put(out + at, input[at / cols / times * cols + at % cols], adds);
}

KERNEL repeat_gradient(const float* gradient, float* out, int len, int adds, int cols, int times) {
    EACH(at, len) {
        const float* first = gradient + at / cols * times * cols + at % cols;
        float sum = 0.0f;
        for (int time = 0; time < times; time++) sum += first[time * cols];
        put(out + at, sum, adds);
    }
}

KERNEL pick(const float* input, const float* indices, float* out, int len, int cols, int input_cols, int offset) {
    EACH(at, len) out[at] = input[at / cols * input_cols + offset + (int)indices[at % cols]];
}

KERNEL column_sums(const float* input, float* out, int adds, int rows, int cols, SUMMING) {
    auto term = [=](int row, int col) { return input[row * cols + col]; };
    sum_rows(rows, cols, SUMS, term, [=](int col, float sum) { put(out + col, sum, adds); });
}
