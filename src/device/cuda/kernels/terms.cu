// The additive terms: curves over a span that are linear in a row of `cols` weights.

// The first parameters of a curve. `stride` is 0 if the windows share their weights.
#define CURVE const float *weights, int stride, float *out, int len, int adds
#define OWN_WEIGHTS(at) (weights + (at) / steps * stride)

// The first parameters of its gradient. `len` is the curve's.
#define CURVE_GRADIENT const float *gradient, int len, float *out, int adds, int cols, int is_shared

// `feature(at, col)` is what weight number `col` is multiplied by in value number `at` of the curve.
template <class Feature> INLINE void weights_gradient(CURVE_GRADIENT, int steps, SUMMING, Feature feature) {
    auto term = [=](int at, int col) {
        float factor = feature(at, col);
        return factor == 0.0f ? 0.0f : gradient[at] * factor;
    };
    if (is_shared) return sum_rows(len, cols, SUMS, term, [=](int col, float sum) { put(out + col, sum, adds); });
    EACH(cell, len / steps * cols) {
        float sum = 0.0f;
        for (int step = 0; step < steps; step++) sum += term(cell / cols * steps + step, cell % cols);
        put(out + cell, sum, adds);
    }
}

#define WEIGHTS_GRADIENT(feature) weights_gradient(gradient, len, out, adds, cols, is_shared, steps, SUMS, feature)

// The pace is NaN where it varies.
INLINE float time_at(const float* time, float pace, int at, SPAN) {
    return is_nan(pace) ? time[FRAME_ROW(at)] : fmaf((float)(at % steps - back), pace, time[places[at / steps]]);
}

KERNEL trend(CURVE, const float* knots, int count, const float* time, float pace, SPAN) {
    EACH(at, len) {
        float now = time_at(time, pace, at, places, back, steps);
        int segment = 0;
        for (int knot = 0; knot < count; knot++) segment += knots[knot] <= now;
        const float* line = OWN_WEIGHTS(at) + 2 * segment;
        put(out + at, fmaf(line[1], now, line[0]), adds);
    }
}

KERNEL trend_gradient(CURVE_GRADIENT, const float* knots, int count, const float* time, float pace, SPAN, SUMMING) {
    auto feature = [=](int at, int col) {
        float now = time_at(time, pace, at, places, back, steps);
        int segment = col / 2;
        bool inside = (segment == 0 || knots[segment - 1] <= now) && !(segment < count && knots[segment] <= now);
        return !inside ? 0.0f : col % 2 ? now : 1.0f;
    };
    WEIGHTS_GRADIENT(feature);
}

// The table's entries lie `entry_stride` apart, and an entry's features `feature_stride`.
#define TABLE const float *table, const unsigned *slots, int width, unsigned entry_stride, unsigned feature_stride
#define FEATURES(at) (table + (u64)(slots[places[(at) / steps] - back] + (at) % steps) * entry_stride)

KERNEL basis(CURVE, TABLE, SPAN) {
    EACH(at, len) {
        const float *own = OWN_WEIGHTS(at), *features = FEATURES(at);
        float sum = 0.0f;
        for (int col = 0; col < width; col++) sum += own[col] * features[(u64)col * feature_stride];
        put(out + at, sum, adds);
    }
}

KERNEL basis_gradient(CURVE_GRADIENT, TABLE, SPAN, SUMMING) {
    auto feature = [=](int at, int col) { return FEATURES(at)[(u64)col * feature_stride]; };
    WEIGHTS_GRADIENT(feature);
}

struct Mark {
    unsigned feature;
    float value;
};

// `before` counts the marks before each row of the frame.
#define EACH_MARK(mark, at) \
    for (const Mark *mark = marks + before[FRAME_ROW(at)], *end = marks + before[FRAME_ROW(at) + 1]; mark < end; mark++)

KERNEL events(CURVE, const Mark* marks, const unsigned* before, SPAN) {
    EACH(at, len) {
        float sum = 0.0f;
        EACH_MARK(mark, at) sum += OWN_WEIGHTS(at)[mark->feature] * mark->value;
        put(out + at, sum, adds);
    }
}

KERNEL events_gradient(CURVE_GRADIENT, const Mark* marks, const unsigned* before, SPAN, SUMMING) {
    auto feature = [=](int at, int col) {
        float value = 0.0f;
        EACH_MARK(mark, at) value += mark->feature == (unsigned)col ? mark->value : 0.0f;
        return value;
    };
    WEIGHTS_GRADIENT(feature);
}

KERNEL covariate(CURVE, const float* column, SPAN) {
    EACH(at, len) put(out + at, *OWN_WEIGHTS(at) * or_zero(column[FRAME_ROW(at)]), adds);
}

KERNEL covariate_gradient(CURVE_GRADIENT, const float* column, SPAN, SUMMING) {
    auto feature = [=](int at, int) { return or_zero(column[FRAME_ROW(at)]); };
    WEIGHTS_GRADIENT(feature);
}

KERNEL lookup(CURVE, const float* codes, SPAN) {
    EACH(at, len) {
        float code = codes[FRAME_ROW(at)];
        put(out + at, is_nan(code) ? 0.0f : OWN_WEIGHTS(at)[(int)code], adds);
    }
}

KERNEL lookup_gradient(CURVE_GRADIENT, const float* codes, SPAN, SUMMING) {
    auto feature = [=](int at, int col) { return (float)(codes[FRAME_ROW(at)] == (float)col); };
    WEIGHTS_GRADIENT(feature);
}

// The output may be the input itself. So the thread of an observed value, or of a span's first, also
// takes the gap after it, and no other thread touches that.
KERNEL residual(const float* input, float* out, int len, int is_gradient, const float* column, SPAN) {
    EACH(at, len) {
        const float* values = column + FRAME_ROW(at);
        bool observed = !is_nan(values[0]);
        if (!observed && at % steps > 0) continue;
        int owned = 1;
        while (at % steps + owned < steps && is_nan(values[owned])) owned++;
        float result = is_gradient ? 0.0f : values[0] - input[at];
        for (int step = 0; is_gradient && step < owned; step++) result -= input[at + step];
        for (int step = 0; step < owned; step++) {
            out[at + step] = observed && (step == 0 || !is_gradient) ? result : 0.0f;
        }
    }
}
