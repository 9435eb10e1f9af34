// Kernels that need order statistics. None sorts: a team finds the bits of a value one by one, by
// counting what lies below, which takes no memory however long the row is.

// Integers that sort as the floats do.
INLINE unsigned to_key(float value) {
    unsigned bits = __float_as_uint(value);
    return bits >> 31 ? ~bits : bits | 0x80000000u;
}

INLINE float from_key(unsigned key) { return __uint_as_float(key >> 31 ? key & 0x7fffffffu : ~key); }

// Of the `value(col)` that are not NaN, the one at place `rank` in rising order.
template <class Value> INLINE float select_rank(const Team& team, int cols, int rank, Value value) {
    unsigned found = 0;
#pragma unroll 1
    for (unsigned bit = 0x80000000u; bit; bit /= 2) {
        int below = 0;
        for (int col = team.lane; col < cols; col += team.size) {
            float own = value(col);
            below += !is_nan(own) && to_key(own) < (found | bit);
        }
        if (team.sum(below) <= rank) found |= bit;
    }
    return from_key(found);
}

// A row with a NaN has no order, and gives NaN at every rank.
KERNEL ranks(const float* samples, const float* wanted, float* out, int ranks_each, int cols, int threads, int len) {
    Team team(threads, len);
    if (team.idle) return;
    const float* row = samples + team.piece / ranks_each * cols;
    int missing = 0;
    for (int col = team.lane; col < cols; col += team.size) missing += is_nan(row[col]);
    missing = team.sum(missing);
    float found = select_rank(team, cols, (int)wanted[team.piece % ranks_each], [=](int col) { return row[col]; });
    if (team.writes && team.lane == 0) out[team.piece] = missing ? not_a_number() : found;
}

enum Scaling { NONE, MEAN, STANDARD, ROBUST, INTERQUARTILE };

// The median absolute deviation of a standard normal.
constexpr double NORMAL_MAD = 0.6744897501960817;

INLINE double positive_or(double spread, double otherwise) { return spread > 0.0 ? spread : otherwise; }
INLINE double padded(double spread) { return spread + fmin(1e-6, spread / 1000.0); }

// The host's `WindowScale` says what each scaling is.
KERNEL window_scale(const float* values, const float* flags, float* out, int scaling, float flat, float least,
                    int cols, int threads, int rows) {
    Team team(threads, rows);
    if (team.idle) return;
    int first = team.piece * cols;
    auto value = [=](int col) { return flags[first + col] == 1.0f ? values[first + col] : not_a_number(); };

    int count = 0;
    float highest = -LARGEST_FLOAT;
    for (int col = team.lane; col < cols; col += team.size) {
        count += !is_nan(value(col));
        highest = fmaxf(highest, value(col));
    }
    count = team.sum(count);
    highest = team.largest(highest);

    // Measured from one of the values, a high level cancels nothing, and a constant has a variance of exactly 0.
    double sum = 0.0, squares = 0.0;
    for (int col = team.lane; col < cols; col += team.size) {
        double own = value(col), term = is_nan(own) ? 0.0 : scaling == MEAN ? fabs(own) : own - highest;
        sum += term;
        squares += term * term;
    }
    double mean = team.sum(sum) / max(count, 1), square = team.sum(squares) / max(count, 1);
    double deviation = sqrt(fmax(square - mean * mean, 0.0)), location = 0.0, spread = 1.0;

    int last = max(count - 1, 0);
    if (scaling == MEAN) {
        spread = positive_or(mean, flat);
    } else if (scaling == STANDARD) {
        location = highest + mean;
        spread = padded(positive_or(deviation, flat));
    } else if (scaling == ROBUST) {
        float centre = select_rank(team, cols, last / 2, value);
        float distance = select_rank(team, cols, last / 2, [=](int col) { return fabsf(value(col) - centre); });
        location = centre;
        spread = padded(positive_or(distance, positive_or(NORMAL_MAD * deviation, flat)));
    } else if (scaling == INTERQUARTILE) {
        auto quartile = [=](int quarters) {
            double below = select_rank(team, cols, quarters / 4, value);
            double above = select_rank(team, cols, min(quarters / 4 + 1, last), value);
            return below + (above - below) * (quarters % 4) / 4.0;
        };
        double lower = quartile(last), upper = quartile(3 * last);
        location = select_rank(team, cols, last / 2, value);
        spread = positive_or(upper - lower, positive_or(deviation, flat));
    }
    if (team.writes && team.lane == 0) {
        out[2 * team.piece] = count ? (float)location : 0.0f;
        out[2 * team.piece + 1] = within(fmaxf((float)spread, least), 1.17549435e-38f, LARGEST_FLOAT);
    }
}
