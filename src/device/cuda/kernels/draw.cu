// Random values of distributions, from the same random numbers and by the same methods as on the CPU.

// With the scale 1, by the method of Marsaglia and Tsang (2000).
INLINE double gamma_variate(Random& random, double shape) {
    double centre = (shape < 1.0 ? shape + 1.0 : shape) - 1.0 / 3.0, cube;
    for (bool accepted = false; !accepted;) {
        double z = random.normal(), root = 1.0 + z / sqrt(9.0 * centre), u = random.uniform();
        cube = root * root * root;
        accepted = cube > 0.0 &&
                   (u < 1.0 - 0.0331 * (z * z) * (z * z) || log(u) < 0.5 * z * z + centre * (1.0 - cube + log(cube)));
    }
    return centre * cube * (shape < 1.0 ? pow(1.0 - random.uniform(), 1.0 / shape) : 1.0);
}

INLINE double poisson_variate(Random& random, double mean) {
    if (mean < 10.0) {
        double left = random.uniform(), mass = exp(-mean), count = 0.0;
        while (left >= mass && mass > 1e-18) {
            left -= mass;
            count += 1.0;
            mass *= mean / count;
        }
        return count;
    }
    // Here the skew is less than an f32 can show.
    if (!(mean < 1e9)) return round(mean * (1.0 + random.normal() / sqrt(mean)));
    // Transformed rejection with a squeeze (Hörmann, 1993).
    double b = 0.931 + 2.53 * sqrt(mean), a = 0.02483 * b - 0.059;
    double area = 1.1239 + 1.1328 / (b - 3.4), squeeze = 0.9277 - 3.6224 / (b - 2.0);
    while (true) {
        double u = random.uniform() - 0.5, v = random.uniform(), margin = 0.5 - fabs(u);
        double count = floor((2.0 * a / margin + b) * u + mean + 0.43);
        if (margin >= 0.07 && v <= squeeze) return count;
        double height = v * area / (a / (margin * margin) + b);
        if (count >= 0.0 && log(height) <= count * log(mean) - mean - lgamma(count + 1.0)) return count;
    }
}

// A Poisson count whose mean is a gamma variate.
INLINE float count_variate(Random random, double r, double log_odds) {
    if (is_nan(r + log_odds)) return not_a_number();
    double mean = gamma_variate(random, r) * fmin(exp(log_odds), (double)LARGEST_FLOAT);
    return fminf((float)poisson_variate(random, mean), LARGEST_FLOAT);
}

KERNEL draw(LAWS, float* out, u64 seed, const float* keys, const unsigned* places) {
    EACH(at, len) {
        Law law = LAW(at);
        int col = at % cols;
        Random random(seed, __float_as_uint(keys[places[at / cols]]));
        if (family == NEGATIVE_BINOMIAL) {
            out[at] = count_variate(Random(random.bits(), col), law.soft(law.a), law.log_odds());
            continue;
        }
        // One coordinate of a point with a random radius and angle. An odd column mirrors the angle.
        random.skip(col / 2);
        u64 bits = random.bits();
        float square = -2.0f * logf(((float)(bits >> 24) + 0.5f) / 1099511627776.0f);
        float angle = (float)((int)(bits & 0xffffff) - 0x800000) * ((float)PI / 16777216.0f);
        if (family == STUDENT_T) {
            float freedom = (float)law.freedom();
            square = freedom * expm1f(square / freedom);
        }
        out[at] = law.value(sqrtf(square) * sinf(col % 2 ? -angle : angle));
    }
}
