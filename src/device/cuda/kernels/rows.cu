// Kernels in which a team takes one row: it sums along the row, and then writes it.

#define EACH_COL(col) for (int col = team.lane; col < cols; col += team.size)

// Without biases it is an RMS norm. The tape, if there is one, gets each row's mean and the
// reciprocal of its divisor.
KERNEL layer_norm(const float* input, const float* gains, const float* biases, float* tape, float* out, int adds,
                  float epsilon, int cols, int threads, int rows) {
    Team team(threads, rows);
    if (team.idle) return;
    const float* x = input + team.piece * cols;
    float mean = 0.0f, square = 0.0f;
    if (biases) {
        // Measured from one of the values, a high level costs no digits.
        EACH_COL(col) mean += x[col] - x[0];
        mean = x[0] + team.sum(mean) / cols;
    }
    EACH_COL(col) square += (x[col] - mean) * (x[col] - mean);
    float factor = 1.0f / sqrtf(team.sum(square) / cols + epsilon);
    if (!team.writes) return;
    EACH_COL(col) {
        put(out + team.piece * cols + col, (x[col] - mean) * factor * gains[col] + (biases ? biases[col] : 0.0f), adds);
    }
    if (tape && team.lane == 0) {
        tape[2 * team.piece] = mean;
        tape[2 * team.piece + 1] = factor;
    }
}

KERNEL layer_norm_gradient(const float* gradient, const float* input, const float* gains, const float* tape, float* out,
                           int adds, int centred, int cols, int threads, int rows) {
    Team team(threads, rows);
    if (team.idle) return;
    const float *g = gradient + team.piece * cols, *x = input + team.piece * cols;
    float mean = tape[2 * team.piece], factor = tape[2 * team.piece + 1], level = 0.0f, along = 0.0f;
    EACH_COL(col) {
        level += g[col] * gains[col];
        along += g[col] * gains[col] * ((x[col] - mean) * factor);
    }
    level = centred ? team.sum(level) / cols : 0.0f;
    along = team.sum(along) / cols;
    if (!team.writes) return;
    EACH_COL(col) {
        // The product is rounded as it was in the sum, so that a row of one value gets exactly 0.
        float scaled = __fmul_rn(g[col], gains[col]);
        put(out + team.piece * cols + col, factor * (scaled - level - (x[col] - mean) * factor * along), adds);
    }
}

KERNEL gains_gradient(const float* gradient, const float* input, const float* tape, float* out, int rows, int cols,
                      SUMMING) {
    auto term = [=](int row, int col) {
        return gradient[row * cols + col] * (input[row * cols + col] - tape[2 * row]) * tape[2 * row + 1];
    };
    sum_rows(rows, cols, SUMS, term, [=](int col, float sum) { out[col] = sum; });
}

KERNEL softmax(const float* input, float* out, int cols, int threads, int rows) {
    Team team(threads, rows);
    if (team.idle) return;
    const float* x = input + team.piece * cols;
    float highest = -LARGEST_FLOAT, sum = 0.0f;
    EACH_COL(col) highest = fmaxf(highest, x[col]);
    highest = team.largest(highest);
    EACH_COL(col) sum += expf(x[col] - highest);
    sum = team.sum(sum);
    if (!team.writes) return;
    EACH_COL(col) out[team.piece * cols + col] = expf(x[col] - highest) / sum;
}

// The product of the team's rows of two matrices.
INLINE float dot_rows(const Team& team, const float* left, const float* right, int cols) {
    float sum = 0.0f;
    EACH_COL(col) sum += left[team.piece * cols + col] * right[team.piece * cols + col];
    return team.sum(sum);
}

KERNEL softmax_gradient(const float* gradient, const float* value, float* out, int adds, int cols, int threads,
                        int rows) {
    Team team(threads, rows);
    if (team.idle) return;
    float mean = dot_rows(team, gradient, value, cols);
    if (!team.writes) return;
    EACH_COL(col) {
        int at = team.piece * cols + col;
        put(out + at, value[at] * (gradient[at] - mean), adds);
    }
}

KERNEL weigh_gradient(const float* gradient, const float* input, float* shares, int stride, int cols, int threads,
                      int rows) {
    Team team(threads, rows);
    if (team.idle) return;
    float sum = dot_rows(team, gradient, input, cols);
    if (team.writes && team.lane == 0) shares[team.piece * stride] += sum;
}
