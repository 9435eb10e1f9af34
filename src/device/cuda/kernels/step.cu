// The ends of a step: taking its batch from the run that the host has queued, and the update of the weights.

// The host's `Constants`, which says what each is.
struct Step {
    u64 noise;
    u64 first_origin;
    float clip_norm, decay, momentum, intake, shrink, rate, unbias, pull;
};

constexpr float BETA_2 = 0.999f;
constexpr float INTAKE_2 = 0.001f;
constexpr float EPSILON = 1e-8f;
// Smaller moments and weights become zero, as on the CPU.
constexpr float TINY = 1e-30f;

// One block. `begun` counts the steps of the run.
KERNEL begin_step(const Step* steps, const unsigned* queued, unsigned* begun, Step* step, unsigned* origins,
                  float* losses, int windows) {
    unsigned number = *begun;
    for (int at = threadIdx.x; at < windows; at += BLOCK) origins[at] = queued[steps[number].first_origin + at];
    __syncthreads();
    if (threadIdx.x > 0) return;
    *step = steps[number];
    *begun = number + 1;
    losses[number] = 0.0f;
}

// Adds a part's loss to the step's. One that is not finite halts the run: no later update changes anything.
KERNEL add_loss(const float* loss, const unsigned* begun, float* losses, unsigned* halted) {
    if (threadIdx.x > 0) return;
    float sum = losses[*begun - 1] += *loss;
    if (!(fabsf(sum) <= LARGEST_FLOAT)) *halted = 1;
}

KERNEL clipping(const float* gradient, int len, const Step* step, float* clip, SUMMING) {
    auto store = [=](int, float squares) { *clip = fminf(step->clip_norm / (sqrtf(squares) + 1e-6f), 1.0f); };
    sum_rows(len, 1, SUMS, [=](int at, int) { return gradient[at] * gradient[at]; }, store);
}

INLINE float flushed(float value) { return fabsf(value) < TINY ? 0.0f : value; }

// What Adam multiplies a weight's rate by.
INLINE float own_rate(const Step& step, float second, const float* paces, int at) {
    return (paces ? paces[at] : 1.0f) / (sqrtf(second) * step.unbias + EPSILON);
}

// It also clears the gradient. SGD has no second moments, and `clip` and `paces` may be null too.
KERNEL update(float* weights, float* gradient, float* firsts, float* seconds, const float* paces, int len,
              const Step* current, const float* clip, const unsigned* halted) {
    Step step = *current;
    float clipped = clip ? *clip : 1.0f;
    bool keeps = *halted;
    EACH(at, len) {
        float weight = weights[at], first = firsts[at], g = clipped * gradient[at] + step.decay * weight;
        float moment = flushed(step.momentum * first + step.intake * g), change = moment;
        if (seconds) {
            float second = seconds[at], blended = flushed(BETA_2 * second + INTAKE_2 * g * g);
            change *= own_rate(step, blended, paces, at);
            seconds[at] = keeps ? second : blended;
        }
        gradient[at] = 0.0f;
        firsts[at] = keeps ? first : moment;
        weights[at] = keeps ? weight : step.shrink * weight - step.rate * change;
    }
}

enum Shrinkage { ABSOLUTE, LOGARITHMIC, SQUARED };

// The proximal step of one penalty, on runs of `cols` weights that lie `stride` apart. `shape` is the
// size that is free, or the knee.
KERNEL shrink(float* weights, const float* seconds, const float* paces, int len, int cols, int stride,
              const Step* current, const unsigned* halted, float strength, int kind, float shape) {
    Step step = *current;
    if (*halted || step.pull == 0.0f) return;
    EACH(cell, len) {
        int at = cell / cols * stride + cell % cols;
        float pull = step.pull * strength * (seconds ? own_rate(step, seconds[at], paces, at) : 1.0f);
        float size = fabsf(weights[at]);
        if (kind == ABSOLUTE) size = size < shape ? size : within(size - pull, shape, size);
        // The slope that counts is the one where the weight lands, so a first try finds that.
        if (kind == LOGARITHMIC) size -= pull / (shape + fmaxf(size - pull / (shape + size), 0.0f));
        if (kind == SQUARED) size /= 1.0f + 2.0f * pull;
        weights[at] = size < TINY ? 0.0f : copysignf(size, weights[at]);
    }
}
