// Two ranks on threads, whose all-reduce is a rendezvous in memory.
#include "check.h"

#include <pthread.h>

#define SHARED "{" MODEL ", \"train\": {\"steps\": 150, \"learning_rate\": 0.02, \"batch_size\": 33}}"

typedef struct {
    size_t rank;
    const char *config;
    ferrocast_callback callback;
    long calls, fails_at; // At that call it fails as if the transport had broken, or never if it is 0.
    int releases;
    pthread_t thread;
    ferrocast_error *error;
    ferrocast_model *model;
} worker;

static pthread_barrier_t barrier;
static float *terms[2];

static int32_t all_reduce(float *values, size_t count, void *context) {
    worker *self = context;
    CHECK(pthread_equal(pthread_self(), self->thread) && !self->releases);
    if (++self->calls == self->fails_at) return 42;
    terms[self->rank] = values;
    pthread_barrier_wait(&barrier);
    for (size_t index = 0; self->rank == 0 && index < count; index++) {
        terms[0][index] = terms[1][index] += terms[0][index];
    }
    pthread_barrier_wait(&barrier);
    return 0;
}

static void release(void *context) { ((worker *)context)->releases++; }

// Series `first` up to `end`, each longer than the one before.
static ferrocast_table *series(int64_t first, int64_t end) {
    int64_t keys[3 * ROWS], days[3 * ROWS];
    double values[3 * ROWS];
    size_t rows = 0;
    for (int64_t key = first; key < end; key++) {
        for (size_t row = 0; row < 60 + 100 * (size_t)key; row++, rows++) {
            keys[rows] = key;
            days[rows] = FIRST_DAY + (int64_t)row;
            values[rows] = (double)(key + 1) * truth(row) + sin((double)(row * row));
        }
    }
    ferrocast_column columns[] = {
        plain("unique_id", FERROCAST_TYPE_INT64, 0, keys, rows),
        plain("ds", FERROCAST_TYPE_TIME, FERROCAST_UNIT_DAYS, days, rows),
        plain("y", FERROCAST_TYPE_FLOAT64, 0, values, rows),
    };
    ferrocast_table *table;
    OK(ferrocast_table_from_columns(columns, 3, &table));
    return table;
}

// Frees the table.
static ferrocast_dataset *dataset_of(ferrocast_table *table) {
    ferrocast_dataset *dataset;
    OK(ferrocast_dataset_new(table, NULL, &dataset));
    ferrocast_table_free(table);
    return dataset;
}

static void *work(void *context) {
    worker *self = context;
    ferrocast_dataset *shard = dataset_of(self->rank ? series(1, 3) : series(0, 1)), *dataset;
    ferrocast_trainer *trainer;
    self->thread = pthread_self();
    OK(ferrocast_dataset_in_group(shard, self->rank, 2, all_reduce, release, self, &dataset));
    OK(ferrocast_trainer_new(dataset, self->config, &trainer));
    ferrocast_dataset_free(shard);
    ferrocast_dataset_free(dataset);
    self->error = ferrocast_trainer_fit(trainer, self->callback, NULL);
    if (self->fails_at) {
        FAILS(ferrocast_trainer_advance(trainer, 1, 0, NULL), GROUP, "");
        CHECK(self->calls == self->fails_at);
    }
    if (!self->error) OK(ferrocast_trainer_model(trainer, &self->model));
    ferrocast_trainer_free(trainer);
    CHECK(self->releases == 1);
    return NULL;
}

static void run(worker *first, worker *second) {
    pthread_t other;
    second->rank = 1;
    CHECK(pthread_create(&other, NULL, work, second) == 0);
    work(first);
    pthread_join(other, NULL);
}

// The forecast of one series. Frees the model.
static points forecast_for(ferrocast_model *model, int64_t key) {
    ferrocast_table *history = series(key, key + 1);
    ferrocast_forecast *forecast;
    OK(ferrocast_model_predict(model, history, NULL, &forecast));
    ferrocast_table_free(history);
    ferrocast_model_free(model);
    return points_of(forecast);
}

static void uneven_shards_give_the_model_of_one_process(void) {
    worker first = {.config = SHARED}, second = first;
    run(&first, &second);
    OK(first.error);
    OK(second.error);

    ferrocast_dataset *whole = dataset_of(series(0, 3));
    ferrocast_trainer *trainer;
    OK(ferrocast_trainer_new(whole, SHARED, &trainer));
    ferrocast_dataset_free(whole);
    points alone = forecast_for(finish(trainer), 2), together = forecast_for(first.model, 2);
    CHECK(same_bits(together, forecast_for(second.model, 2)));
    for (size_t step = 0; step < HORIZON; step++) CHECK(fabs(together.at[step] / alone.at[step] - 1) < 1e-4);
}

static void a_failed_all_reduce_is_an_error(void) {
    worker first = {.config = ENDLESS, .fails_at = 200}, second = first;
    run(&first, &second);
    FAILS(first.error, GROUP, "42");
    FAILS(second.error, GROUP, "42");
}

static int32_t stop(const ferrocast_progress *progress, void *context) {
    (void)progress, (void)context;
    return 1;
}

static void a_callback_that_stops_one_rank_stops_the_other(void) {
    worker first = {.config = ENDLESS}, second = {.config = ENDLESS, .callback = stop};
    run(&first, &second);
    FAILS(first.error, CANCELLED, "");
    FAILS(second.error, CANCELLED, "callback");
}

static void a_refusal_releases_the_context(void) {
    ferrocast_dataset *dataset = new_dataset(), *out;
    worker idle = {0};
    FAILS(ferrocast_dataset_in_group(dataset, 2, 2, all_reduce, release, &idle, &out), ARGUMENT, "rank");
    FAILS(ferrocast_dataset_in_group(NULL, 0, 1, all_reduce, release, &idle, &out), ARGUMENT, "`dataset` is NULL");
    FAILS(ferrocast_dataset_in_group(dataset, 0, 1, NULL, release, &idle, &out), ARGUMENT, "`all_reduce` is NULL");
    FAILS(ferrocast_dataset_in_group(dataset, 0, 1, all_reduce, release, &idle, NULL), ARGUMENT, "`out` is NULL");
    CHECK(idle.releases == 4 && idle.calls == 0);
    ferrocast_dataset_free(dataset);
}

int main(void) {
    CHECK(pthread_barrier_init(&barrier, NULL, 2) == 0);
    uneven_shards_give_the_model_of_one_process();
    a_failed_all_reduce_is_an_error();
    a_callback_that_stops_one_rank_stops_the_other();
    a_refusal_releases_the_context();
    return 0;
}
