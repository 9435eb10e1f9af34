// Quantiles. The host gives each level with `z`, the standard normal's quantile there.

// The regularised incomplete beta function, from its continued fraction by Lentz's method.
__device__ double incomplete_beta(double a, double b, double x) {
    // The fraction converges quickly on one side of the mean, and the other side is its mirror.
    bool mirrored = x > (a + 1.0) / (a + b + 2.0);
    double p = mirrored ? b : a, q = mirrored ? a : b, y = mirrored ? 1.0 - x : x;
    double front = exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x)) / p;
    auto nonzero = [](double value) { return fabs(value) < 1e-300 ? 1e-300 : value; };
    double fraction = 1.0, upper = 1.0, lower = 0.0;
    for (int term = 1; term < 2000; term++) {
        double m = term / 2;
        double factor = y * (term % 2 ? -(p + m) * (p + q + m) : m * (q - m)) / ((p + term - 1.0) * (p + term));
        lower = 1.0 / nonzero(1.0 + factor * lower);
        upper = nonzero(1.0 + factor / upper);
        fraction *= upper * lower;
        if (term % 2 && !(fabs(upper * lower - 1.0) > 1e-15)) break;
    }
    return mirrored ? 1.0 - front / fraction : front / fraction;
}

INLINE double student_t(double freedom, double z) {
    // Nearer the median, `t / z` no longer changes, and the search loses its digits.
    double normal = fmax(fabs(z), 1e-3), square = normal * normal;
    // Its series in 1 / freedom is the answer where that is small, and otherwise a start.
    double second = ((5.0 * square + 16.0) * square + 3.0) / (24.0 * freedom);
    double t = normal * (1.0 + (square + 1.0 + second) / (4.0 * freedom));
    if (freedom < 1e4) {
        // On logarithmic axes the tails are concave, so Newton's method cannot go astray.
        double half = freedom / 2.0, tails = erfc(normal / sqrt(2.0));
        double log_area = lgamma(half) + 0.5 * log(PI) - lgamma(half + 0.5), step = 1.0;
        for (int turn = 0; turn < 30 && fabs(step) > 1e-5; turn++) {
            double x = freedom / (freedom + t * t), outside = incomplete_beta(half, 0.5, x);
            double density = 2.0 * exp((half + 0.5) * log(x) - log_area) / sqrt(freedom);
            step = log(outside / tails) * outside / (t * density);
            t *= exp(step);
        }
    }
    return t * z / normal;
}

INLINE double negative_binomial(double r, double odds, double level, double z) {
    double mean = r * odds, p = odds / (1.0 + odds);
    if (is_nan(mean)) return mean;
    double mass = exp(-r * log1p(odds)), reached = mass;
    for (int count = 0; mean < 200.0 && count < 400; count++) {
        if (reached >= level) return count;
        mass *= p * (r + count) / (count + 1.0);
        reached += mass;
    }
    double deviation = sqrt(mean * (1.0 + odds)), skew = (1.0 + 2.0 * odds) / deviation;
    if (r * p > 1e4) {
        // It is all but normal: the Cornish-Fisher expansion.
        double kurtosis = 6.0 / r + 1.0 / (deviation * deviation);
        double second = kurtosis * (z * z - 3.0) * z / 24.0 - skew * skew * (2.0 * z * z - 5.0) * z / 36.0;
        return ceil(mean + deviation * (z + skew * (z * z - 1.0) / 6.0 + second) - 0.5);
    }
    // Strides double from the mean until they have passed the count, which is then found to the digits of an f32.
    double too_few = -1.0, plenty = 1e300, count = floor(mean), stride = ceil(deviation);
    for (int turn = 0; turn < 200 && plenty - too_few > fmax(too_few * 3e-8, 1.0); turn++, stride *= 2.0) {
        bool enough = incomplete_beta(r, count + 1.0, 1.0 / (1.0 + odds)) >= level;
        (enough ? plenty : too_few) = count;
        double middle = floor((too_few + plenty) / 2.0);
        count = enough ? fmax(middle, count - stride) : fmin(middle, count + stride);
    }
    return plenty;
}

KERNEL quantile(LAWS, float* out, double level, double z) {
    // From these odds on, more only stretch the distribution.
    constexpr double STRETCHED = 1e8;
    EACH(at, len) {
        Law law = LAW(at);
        if (family != NEGATIVE_BINOMIAL) {
            out[at] = law.value(family == NORMAL ? z : student_t(law.freedom(), z));
            continue;
        }
        double odds = within(exp(law.log_odds()), 0.0, (double)LARGEST_FLOAT), stretch = fmax(odds / STRETCHED, 1.0);
        double count = negative_binomial(law.soft(law.a), odds / stretch, level, z) * stretch;
        out[at] = (float)within(count, 0.0, (double)LARGEST_FLOAT);
    }
}
