// Small and narrow matrix products, with their bias and ReLU in the same launch. A block computes one
// tile of TILE by TILE values, and a thread OWN rows of one of its columns.

constexpr int TILE = WARP;
constexpr int OWN = TILE / WARPS;
// Rows stay aligned for vector loads, and a column of them spreads over the banks.
constexpr int PADDED = TILE + 4;
static_assert(OWN == 4, "a thread reads its rows as one float4");

INLINE float finish(float sum, const float* bias, int col, int relu) {
    sum += bias ? bias[col] : 0.0f;
    return relu && sum < 0.0f ? 0.0f : sum;
}

// A tile of one factor on its way to shared memory, where it is [depth][row or column].
struct Staged {
    float values[OWN];

    // Neighbouring threads read neighbouring values, whichever way the factor lies.
    INLINE void fetch(const float* factor, int stride, bool along_depth, int first, int len, int start, int end) {
        int lane = threadIdx.x % WARP;
#pragma unroll
        for (int own = 0; own < OWN; own++) {
            int other = threadIdx.x / WARP + own * WARPS;
            int at = first + (along_depth ? other : lane), k = start + (along_depth ? lane : other);
            values[own] = at < len && k < end ? factor[along_depth ? at * stride + k : k * stride + at] : 0.0f;
        }
    }

    INLINE void store(float (*tile)[PADDED], bool along_depth) const {
        int lane = threadIdx.x % WARP;
#pragma unroll
        for (int own = 0; own < OWN; own++) {
            int other = threadIdx.x / WARP + own * WARPS;
            tile[along_depth ? lane : other][along_depth ? other : lane] = values[own];
        }
    }
};

// The grid's first axis is the tiles. Its second shares the depth, `reach` to a block: a gradient
// of weights has few tiles, and a depth of all the batch's rows.
KERNEL product(const float* left, int left_stride, int left_transposed, const float* right, int right_stride,
               int right_transposed, const float* bias, int relu, float* out, int adds, int rows, int cols, int depth,
               int reach, float* partials, unsigned* tickets) {
    __shared__ __align__(16) float lefts[TILE][PADDED];
    __shared__ float rights[TILE][PADDED];
    int tiles_across = (cols + TILE - 1) / TILE;
    int first_row = blockIdx.x / tiles_across * TILE, first_col = blockIdx.x % tiles_across * TILE;
    int lane = threadIdx.x % WARP, first_own = threadIdx.x / WARP * OWN;
    int begin = blockIdx.y * reach, end = min(depth, begin + reach);

    float sums[OWN] = {};
    Staged next_left, next_right;
    next_left.fetch(left, left_stride, !left_transposed, first_row, rows, begin, end);
    next_right.fetch(right, right_stride, right_transposed, first_col, cols, begin, end);
    for (int start = begin; start < end; start += TILE) {
        if (start > begin) __syncthreads();
        next_left.store(lefts, !left_transposed);
        next_right.store(rights, right_transposed);
        __syncthreads();
        // The next tiles are on their way while these are multiplied.
        next_left.fetch(left, left_stride, !left_transposed, first_row, rows, start + TILE, end);
        next_right.fetch(right, right_stride, right_transposed, first_col, cols, start + TILE, end);
        int count = min(TILE, end - start);
#pragma unroll 8
        for (int k = 0; k < count; k++) {
            float4 a = *(const float4*)&lefts[k][first_own];
            float b = rights[k][lane];
            sums[0] += a.x * b;
            sums[1] += a.y * b;
            sums[2] += a.z * b;
            sums[3] += a.w * b;
        }
    }

    int splits = gridDim.y;
    if (splits > 1) {
        float* mine = partials + blockIdx.x * splits * TILE * TILE + first_own * TILE + lane;
#pragma unroll
        for (int own = 0; own < OWN; own++) {
            mine[blockIdx.y * TILE * TILE + own * TILE] = sums[own];
            sums[own] = 0.0f;
        }
        if (!is_last(tickets + blockIdx.x, splits)) return;
        const volatile float* written = mine;
#pragma unroll 4
        for (int split = 0; split < splits; split++) {
#pragma unroll
            for (int own = 0; own < OWN; own++) sums[own] += written[split * TILE * TILE + own * TILE];
        }
    }
#pragma unroll
    for (int own = 0; own < OWN; own++) {
        int row = first_row + first_own + own, col = first_col + lane;
        if (row < rows && col < cols) put(out + row * cols + col, finish(sums[own], bias, col, relu), adds);
    }
}

// What is left to do after cuBLAS.
KERNEL epilogue(float* out, int len, int cols, const float* bias, int relu) {
    EACH(at, len) out[at] = finish(out[at], bias, at % cols, relu);
}
