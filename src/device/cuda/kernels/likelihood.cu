// Negative log-likelihoods. `share` is the reciprocal of the whole batch's targets, so that its parts add up.

// A target counts as no more widths from its centre than this, and as no larger a count.
constexpr double FARTHEST = 1e12;

// Of a positive number. The recurrence takes it to where the asymptotic series is exact enough.
__device__ double digamma(double x) {
    double sum = 0.0;
    for (; x < 8.0; x += 1.0) sum -= 1.0 / x;
    double s = 1.0 / (x * x);
    return sum + log(x) - 0.5 / x - s * (1.0 / 12 - s * (1.0 / 120 - s * (1.0 / 252 - s * (1.0 / 240 - s / 132))));
}

INLINE double widths_away(const Law& law, double target) {
    return within(((target - law.location) / law.spread - law.a) / law.soft(law.b), -FARTHEST, FARTHEST);
}

INLINE double cost(const Law& law, int family, double target) {
    if (family == NEGATIVE_BINOMIAL) {
        double r = law.soft(law.a), log_odds = law.log_odds(), count = within(target, 0.0, FARTHEST);
        double ways = lgamma(count + r) - lgamma(r) - lgamma(count + 1.0);
        return r * softplus(log_odds) + count * softplus(-log_odds) - ways;
    }
    double z = widths_away(law, target), log_width = log(law.soft(law.b) * law.spread);
    if (family == NORMAL) return log_width + 0.5 * (z * z + log(2.0 * PI));
    double freedom = law.freedom(), half = freedom / 2.0;
    double log_area = lgamma(half) - lgamma(half + 0.5) + 0.5 * log(PI * freedom);
    return log_width + log_area + (half + 0.5) * log1p(z * z / freedom);
}

KERNEL likelihood(LAWS, const float* target, const float* weight, float* out, int adds, float share, SUMMING) {
    // A target of no weight may be anything.
    auto term = [=](int at, int) {
        return weight[at] == 0.0f ? 0.0f : weight[at] * share * (float)cost(LAW(at), family, target[at]);
    };
    sum_rows(len, 1, SUMS, term, [=](int, float sum) { put(out, sum, adds); });
}

KERNEL likelihood_gradient(LAWS, const float* target, const float* weight, float* out, int adds, float share) {
    EACH(at, len) {
        Law law = LAW(at);
        auto give = [&](int which, double slope) {
            put(out + law.first + which * cols, weight[at] == 0.0f ? 0.0f : weight[at] * share * (float)slope, adds);
        };
        if (family == NEGATIVE_BINOMIAL) {
            double r = law.soft(law.a), log_odds = law.log_odds(), count = within((double)target[at], 0.0, FARTHEST);
            give(0, (digamma(r) - digamma(count + r) + softplus(log_odds)) * sigmoid((float)law.a));
            give(1, r / (1.0 + exp(-log_odds)) - count / (1.0 + exp(log_odds)));
            continue;
        }
        double z = widths_away(law, target[at]), width = law.soft(law.b), pull = z;
        if (family == STUDENT_T) {
            double freedom = law.freedom(), half = freedom / 2.0;
            pull = z * (freedom + 1.0) / (freedom + z * z);
            double twice = digamma(half) - digamma(half + 0.5) + log1p(z * z / freedom) + (1.0 - pull * z) / freedom;
            give(2, 0.5 * twice * sigmoid((float)law.c));
        }
        give(0, -pull / width);
        give(1, (1.0 - pull * z) / width * sigmoid((float)law.b));
    }
}
