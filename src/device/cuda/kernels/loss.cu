// Weighted mean losses. `share` is the reciprocal of the whole batch's values, so that its parts add up.

enum Loss { SQUARED, ABSOLUTE, HUBER, PINBALL };

struct Cost {
    float value, slope;
};

// `shape` is Huber's δ, or the pinball's quantile.
INLINE Cost cost(int kind, float shape, float error) {
    if (kind == SQUARED) return {error * error, 2.0f * error};
    float sign = (float)(error > 0.0f) - (float)(error < 0.0f);
    if (kind == HUBER) {
        float slope = within(error / shape, -1.0f, 1.0f);
        return {slope * (error - slope * shape / 2.0f), slope};
    }
    float slope = kind == ABSOLUTE ? sign : sign * (error > 0.0f ? 1.0f - shape : shape);
    return {slope * error, slope};
}

#define LOSS \
    const float *prediction, const float *target, const float *weight, float *out, int adds, int len, float share, \
        int kind, float shape

KERNEL loss(LOSS, SUMMING) {
    auto term = [=](int at, int) { return weight[at] * cost(kind, shape, prediction[at] - target[at]).value; };
    sum_rows(len, 1, SUMS, term, [=](int, float sum) { put(out, sum * share, adds); });
}

KERNEL loss_gradient(LOSS) {
    EACH(at, len) put(out + at, weight[at] * share * cost(kind, shape, prediction[at] - target[at]).slope, adds);
}
