// Attention that never stores its scores. A team holds one head of one query in registers, HELD
// columns to a thread, and takes a running softmax over the keys. The gradient computes the shares
// again, once by query and once by key, so that every output has one writer.

#define EACH_HELD(at) _Pragma("unroll") for (int at = 0; at < HELD; at++)

// A thread's columns of one head of one row.
struct Head {
    float values[HELD];

    INLINE void scale(float factor) { EACH_HELD(at) values[at] *= factor; }
    INLINE void add(float factor, const Head& other) { EACH_HELD(at) values[at] += factor * other.values[at]; }
};

struct Heads : Team {
    int width;
    float scale;

    INLINE Heads(int threads, int pieces, int head_width) : Team(threads, pieces) {
        width = head_width;
        scale = 1.0f / sqrtf((float)head_width);
    }

    INLINE Head load(const float* from) const {
        Head head;
        EACH_HELD(at) head.values[at] = lane + at * size < width ? from[lane + at * size] : 0.0f;
        return head;
    }

    INLINE void store(float* to, const Head& head, float factor) const {
        EACH_HELD(at) if (writes && lane + at * size < width) to[lane + at * size] = head.values[at] * factor;
    }

    INLINE float dot(const Head& left, const Head& right) const {
        float total = 0.0f;
        EACH_HELD(at) total = fmaf(left.values[at], right.values[at], total);
        return sum(total);
    }

    // It is rounded here, so that every pass gets the same bits.
    INLINE float score(const Head& query, const Head& key) const { return __fmul_rn(dot(query, key), scale); }

    // Calls `visit(number, whether it counts)` for the numbers from `begin` up to `end`. Teams with
    // fewer than others of their warp go on with number 0, which does not count.
    template <class Visit> INLINE void sweep(int begin, int end, Visit visit) const {
        int count = most_in_warp(end - begin);
        for (int number = begin; number < begin + count; number++) visit(number < end ? number : 0, number < end);
    }
};

struct Softmax {
    float highest = -LARGEST_FLOAT;
    float total = 0.0f;
    // After `add`: what earlier sums must be multiplied by, and the weight of the new term.
    float kept, weight;

    INLINE void add(float score) {
        float top = fmaxf(highest, score);
        kept = __expf(highest - top);
        weight = __expf(score - top);
        total = total * kept + weight;
        highest = top;
    }

    // A query that sees no key gives 0.
    INLINE float normaliser() const { return total == 0.0f ? 0.0f : 1.0f / total; }
};

// The weighted mean of the values so far.
struct Mixture {
    Softmax softmax;
    Head sum = {};

    INLINE void add(const Heads& team, const Head& query, const float* key, const float* value, bool counts) {
        float score = team.score(query, team.load(key));
        if (!counts) return;
        softmax.add(score);
        sum.scale(softmax.kept);
        sum.add(softmax.weight, team.load(value));
    }
};

// The last parameters of the causal kernels. A window has so many queries and keys.
#define CAUSAL \
    const float *flags, int queries_each, int keys_each, int horizon, int reach, int heads, int width, \
        int threads, int pieces

// Where one head of one window lies. Its rows are `stride` apart.
struct Place {
    int stride, queries, keys, flags;

    INLINE Place(int window, int head, int queries_each, int keys_each, int heads, int width) {
        stride = heads * width;
        queries = window * queries_each * stride + head * width;
        keys = window * keys_each * stride + head * width;
        flags = window * keys_each;
    }

    INLINE int query(int number) const { return queries + number * stride; }
    INLINE int key(int number) const { return keys + number * stride; }
    INLINE bool shows(const float* all, int key) const { return !all || all[flags + key] != 0.0f; }
};

// Pieces count the `each` rows of a head first, so that the teams of a warp read the same addresses.
#define PLACE(each) Place(team.piece / each / heads, team.piece / each % heads, queries_each, keys_each, heads, width)
#define SEEN_BY(query) max(0, query + horizon - reach), query + horizon

KERNEL attention(const float* __restrict__ queries, const float* __restrict__ keys, const float* __restrict__ values,
                 float* out, CAUSAL) {
    Heads team(threads, pieces, width);
    if (team.idle) return;
    Place place = PLACE(queries_each);
    int own = team.piece % queries_each;
    Head query = team.load(queries + place.query(own));
    Mixture mixture;
    team.sweep(SEEN_BY(own), [&](int key, bool counts) {
        mixture.add(team, query, keys + place.key(key), values + place.key(key), counts && place.shows(flags, key));
    });
    team.store(out + place.query(own), mixture.sum, mixture.softmax.normaliser());
}

// What the gradient by key needs of one head of one query.
struct Summary {
    float highest, normaliser;
    // The mean of `gradient · value`, by the shares.
    float mean;

    INLINE float share(float score) const { return __expf(score - highest) * normaliser; }
};

KERNEL queries_gradient(const float* __restrict__ gradient, const float* __restrict__ queries,
                        const float* __restrict__ keys, const float* __restrict__ values, float* out,
                        Summary* summaries, CAUSAL) {
    Heads team(threads, pieces, width);
    if (team.idle) return;
    Place place = PLACE(queries_each);
    int own = team.piece % queries_each;
    Head query = team.load(queries + place.query(own)), wish = team.load(gradient + place.query(own)), sum = {};
    Softmax softmax;
    float mean = 0.0f;
    team.sweep(SEEN_BY(own), [&](int key, bool counts) {
        float score = team.score(query, team.load(keys + place.key(key)));
        float gain = team.dot(wish, team.load(values + place.key(key)));
        if (!counts || !place.shows(flags, key)) return;
        softmax.add(score);
        mean = mean * softmax.kept + softmax.weight * gain;
    });
    Summary summary = {softmax.highest, softmax.normaliser(), mean * softmax.normaliser()};
    team.sweep(SEEN_BY(own), [&](int key, bool counts) {
        Head seen = team.load(keys + place.key(key));
        float score = team.score(query, seen), gain = team.dot(wish, team.load(values + place.key(key)));
        if (counts && place.shows(flags, key)) sum.add(summary.share(score) * (gain - summary.mean), seen);
    });
    team.store(out + place.query(own), sum, team.scale);
    if (team.writes && team.lane == 0) summaries[team.piece] = summary;
}

KERNEL keys_gradient(const float* __restrict__ gradient, const float* __restrict__ queries,
                     const float* __restrict__ keys, const float* __restrict__ values, float* of_keys, float* of_values,
                     const Summary* __restrict__ summaries, CAUSAL) {
    Heads team(threads, pieces, width);
    if (team.idle) return;
    Place place = PLACE(keys_each);
    int own = team.piece % keys_each;
    Head key = team.load(keys + place.key(own)), value = team.load(values + place.key(own)), of_key = {}, of_value = {};
    int begin = max(0, own - horizon + 1), end = min(queries_each, own - horizon + 1 + reach);
    team.sweep(begin, place.shows(flags, own) ? end : begin, [&](int number, bool counts) {
        Head query = team.load(queries + place.query(number)), wish = team.load(gradient + place.query(number));
        float score = team.score(query, key), gain = team.dot(wish, value);
        if (!counts) return;
        Summary summary = summaries[team.piece / keys_each * queries_each + number];
        float share = summary.share(score);
        of_key.add(share * (gain - summary.mean), query);
        of_value.add(share, wish);
    });
    team.store(of_keys + place.key(own), of_key, team.scale);
    team.store(of_values + place.key(own), of_value, 1.0f);
}

// A piece is one query, whose heads the team takes in turn. The output starts as zeros.
KERNEL attention_shares(const float* __restrict__ queries, const float* __restrict__ keys, float* out, CAUSAL) {
    Heads team(threads, pieces, width);
    if (team.idle) return;
    int own = team.piece % queries_each;
    for (int head = 0; head < heads; head++) {
        Place place(team.piece / queries_each, head, queries_each, keys_each, heads, width);
        Head query = team.load(queries + place.query(own));
        Softmax softmax;
        team.sweep(SEEN_BY(own), [&](int key, bool counts) {
            float score = team.score(query, team.load(keys + place.key(key)));
            if (counts && place.shows(flags, key)) softmax.add(score);
        });
        Summary summary = {softmax.highest, softmax.normaliser() / heads, 0.0f};
        team.sweep(SEEN_BY(own), [&](int key, bool counts) {
            float score = team.score(query, team.load(keys + place.key(key)));
            if (counts && place.shows(flags, key) && team.writes && team.lane == 0) {
                out[team.piece * keys_each + key] += summary.share(score);
            }
        });
    }
}

// Pieces count heads first, so that a warp reads a stretch of one path's own cache.
KERNEL recall(const float* __restrict__ queries, const float* __restrict__ keys, const float* __restrict__ values,
              const float* __restrict__ own_keys, const float* __restrict__ own_values, float* out, int paths,
              int steps, int forgotten, int slots, int filled, int heads, int width, int threads, int pieces) {
    Heads team(threads, pieces, width);
    if (team.idle) return;
    int path = team.piece / heads, stride = heads * width, col = team.piece % heads * width;
    Head query = team.load(queries + team.piece * width);
    Mixture mixture;
    for (int step = forgotten; step < steps; step++) {
        int at = (path / paths * steps + step) * stride + col;
        mixture.add(team, query, keys + at, values + at, true);
    }
    for (int slot = 0; slot < filled; slot++) {
        int at = (path * slots + slot) * stride + col;
        mixture.add(team, query, own_keys + at, own_values + at, true);
    }
    team.store(out + team.piece * width, mixture.sum, mixture.softmax.normaliser());
}
