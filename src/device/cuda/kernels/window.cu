// Kernels that load a window's values and prepare them for a model.

enum Read { VALUE, OBSERVED, INDICATOR };

KERNEL gather(const float* column, float* out, int len, int adds, int read, float code, SPAN) {
    EACH(at, len) {
        float value = column[FRAME_ROW(at)];
        bool flag = read == OBSERVED ? !is_nan(value) : value == code;
        put(out + at, read == VALUE ? or_zero(value) : (float)flag, adds);
    }
}

KERNEL standardise(const float* values, const float* scale, const float* flags, float* out, int len, int cols,
                   float limit) {
    EACH(at, len) {
        const float* own = scale + at / cols * 2;
        out[at] = flags && flags[at] == 0.0f ? 0.0f : within((values[at] - own[0]) / own[1], -limit, limit);
    }
}

KERNEL restore(const float* values, const float* scale, float* out, int len, int cols) {
    EACH(at, len) out[at] = fmaf(values[at], scale[at / cols * 2 + 1], scale[at / cols * 2]);
}

KERNEL magnitude(const float* scale, const float* lift, const float* log_unit, float* out, int len) {
    EACH(at, len) {
        double value = scale[at], unit = log_unit[at / 2];
        out[at] = (float)(at % 2 ? log(value) + unit : softplus(log(fabs(value + lift[at / 2])) + unit));
    }
}

KERNEL moving_average(const float* values, float* out, int len, int cols, int size) {
    EACH(at, len) {
        int col = at % cols;
        float sum = 0.0f;
        for (int step = -(size / 2); step <= size / 2; step++) {
            sum += values[at - col + within(col + step, 0, cols - 1)];
        }
        out[at] = sum / size;
    }
}
