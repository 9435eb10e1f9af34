// Kernels that read the rows of a table by their codes.

// The table's row for each step of each window, as the parameters of a kernel and as a function of them.
// An embedding keeps row 0 for unknown codes, so its `skipped` is 1. Without that they have row -1.
#define CODES \
    const float *codes, int entries, int skipped, const unsigned *origins, const u64 *noise, float rate, \
        unsigned salt, SPAN
#define ENTRY(row) \
    entry(codes[FRAME_ROW(row)], entries, skipped, rate > 0.0f && drops(rate, *noise, salt, origins[(row) / steps], 0))

INLINE int entry(float code, int entries, int skipped, bool forgotten) {
    return skipped + (!forgotten && code >= 0.0f && code < (float)(entries - skipped) ? (int)code : -1);
}

// The shared row, if there is one, is added to all.
KERNEL embed(const float* table, const float* shared, float* out, int len, int adds, int cols, CODES) {
    EACH(at, len) {
        int row = ENTRY(at / cols), col = at % cols;
        put(out + at, (row < 0 ? 0.0f : table[row * cols + col]) + (shared ? shared[col] : 0.0f), adds);
    }
}

KERNEL find_entries(int* found, int rows, CODES) {
    EACH(row, rows) found[row] = ENTRY(row);
}

// Every cell of the table looks at every row.
KERNEL small_table_gradient(const float* gradient, const int* found, float* table, int rows, int cols, int cells,
                            SUMMING) {
    auto term = [=](int row, int cell) {
        return found[row] == cell / cols ? gradient[row * cols + cell % cols] : 0.0f;
    };
    sum_rows(rows, cells, SUMS, term, [=](int cell, float sum) { table[cell] += sum; });
}

// A block sums the rows of one entry, for a warp's width of columns. With `by_row` there is a block
// for each row instead of each entry, and the first row of an entry sums it.
KERNEL large_table_gradient(const float* gradient, const int* found, float* table, int rows, int cols, int by_row) {
    int own = by_row ? found[blockIdx.x] : blockIdx.x, lane = threadIdx.x % WARP, col = blockIdx.y * WARP + lane;
    int first_row = by_row ? blockIdx.x : 0;
    if (own < 0) return;
    __shared__ int earlier[WARPS];
    unsigned seen = 0;
    float sum = 0.0f;
    for (int start = threadIdx.x - lane; start < rows && !seen; start += BLOCK) {
        bool matches = start + lane < rows && found[start + lane] == own;
        if (by_row) seen = __ballot_sync(WHOLE_WARP, matches && start + lane < first_row);
        for (unsigned left = __ballot_sync(WHOLE_WARP, matches); left && !seen && col < cols; left &= left - 1) {
            sum += gradient[(start + __ffs(left) - 1) * cols + col];
        }
    }
    if (lane == 0) earlier[threadIdx.x / WARP] = seen != 0;
    sum = sum_down(sum, WARP);
    bool sums = threadIdx.x < WARP && col < cols;
    for (int warp = 0; warp < WARPS; warp++) sums = sums && !earlier[warp];
    if (sums) table[own * cols + col] += sum;
}
