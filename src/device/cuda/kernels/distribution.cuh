// One of the distributions that a model forecasts. They are few, and their terms cancel each other's
// digits, so they are computed in f64.

enum Family { NORMAL, STUDENT_T, NEGATIVE_BINOMIAL };

// The first parameters of a kernel on distributions. There are `len`, of which a window has `cols`.
#define LAWS const float *arguments, const float *scale, int family, float least, int cols, int len
#define LAW(at) Law(arguments, scale, family, least, cols, at)

struct Law {
    // The place of its first argument. The others lie `cols` apart.
    int first;
    double a, b, c, location, spread, least;

    INLINE Law(const float* arguments, const float* scale, int family, float soft_floor, int cols, int at) {
        int window = at / cols;
        first = window * (family == STUDENT_T ? 3 : 2) * cols + at % cols;
        // This keeps every product of them finite.
        auto argument = [=](const float* cell) { return within(*cell, -1e9f, 1e9f); };
        a = argument(arguments + first);
        b = argument(arguments + first + cols);
        c = family == STUDENT_T ? argument(arguments + first + 2 * cols) : 0.0f;
        location = scale[2 * window];
        spread = scale[2 * window + 1];
        least = soft_floor;
    }

    INLINE double soft(double argument) const { return softplus(argument) + least; }
    INLINE double freedom() const { return 2.0 + soft(c); }
    INLINE double log_odds() const { return b + log(spread); }

    // The value of a symmetric distribution whose standard form has the value `z`.
    INLINE float value(double z) const { return (float)(location + spread * (a + soft(b) * z)); }
};
