// Load, fit, save, predict and free, again and again in one process, which must hold no more at the end than it did
// near the start. Given a number of cycles, as by `make soak`, it also checks resident memory and the time of a cycle.
#include "check.h"

#include <dirent.h>
#include <malloc.h>
#include <time.h>

#define JOB(model, train, threads) \
    "{\"model\": {\"horizon\": 2, " model "}, \"train\": {" train "}, \"run\": {\"threads\": " #threads "}}"
#define BRIEF "\"steps\": 2, \"batch_size\": 4, \"learning_rate\": 0.01"
#define DEEP(kind, rest) JOB("\"kind\": \"" kind "\", \"lags\": 4" rest, BRIEF, 1)

static const char *const JOBS[] = {
    JOB("\"holidays\": \"US\"", "\"solver\": \"direct\"", 1),
    JOB("\"lags\": 4, \"quantiles\": [0.9]", BRIEF ", \"checkpoint\": \"checkpoint\", \"log\": \"log\"", 2),
    JOB("\"lags\": 4", "\"per_series\": true", 2),
    // Wide enough to be shared between the threads.
    JOB("\"lags\": 4, \"ar_layers\": [128, 128]", "\"steps\": 1, \"batch_size\": 64, \"learning_rate\": 0.01", 2),
    DEEP("dlinear", ", \"moving_average\": 3"),
    DEEP("nhits", ", \"hidden_size\": 4"),
    DEEP("deepar", ", \"hidden_size\": 4, \"samples\": 4"),
    DEEP("tft", ", \"hidden_size\": 4"),
    DEEP("lag_llama", ", \"hidden_size\": 4, \"layers\": 1, \"lag_steps\": [1, 2], \"samples\": 4"),
};
// A round is one cycle of each job.
enum { ROUND = sizeof JOBS / sizeof *JOBS, DAYS = 40 };

static void write_tables(void) {
    FILE *good = fopen("good.csv", "w"), *bad = fopen("bad.csv", "w");
    CHECK(good && bad);
    fputs("unique_id,ds,y\n", good);
    for (int row = 0; row < 2 * DAYS; row++) {
        const int day = row % DAYS;
        fprintf(good, "%c,2024-%02d-%02d,%f\n", 'a' + row / DAYS, 1 + day / 31, 1 + day % 31, truth((size_t)row));
    }
    fputs("ds,y\n2024-01-01,\"1\n", bad);
    CHECK(fclose(good) == 0 && fclose(bad) == 0);
}

static void go_wrong(const ferrocast_dataset *dataset) {
    ferrocast_table *table;
    ferrocast_model *model;
    ferrocast_trainer *trainer;
    ferrocast_cancel_token *token;
    FAILS(ferrocast_table_read("bad.csv", NULL, &table), DATA, "quote");
    FAILS(ferrocast_model_load("good.csv", &model), FORMAT, "good.csv");
    FAILS(ferrocast_trainer_new(dataset, "{\"model\": {\"lags\": 1000}}", &trainer), DATA, "");
    FAILS(ferrocast_trainer_resume(dataset, JOBS[1], "model", &trainer), FORMAT, "not a checkpoint");
    OK(ferrocast_trainer_new(dataset, JOBS[1], &trainer));
    OK(ferrocast_cancel_token_new(&token));
    OK(ferrocast_trainer_set_cancel_token(trainer, token));
    OK(ferrocast_trainer_advance(trainer, 1, 0, NULL));
    OK(ferrocast_cancel_token_cancel(token));
    FAILS(ferrocast_trainer_fit(trainer, NULL, NULL), CANCELLED, "cancel");
    FAILS(ferrocast_trainer_save_checkpoint(trainer, "absent/checkpoint"), NOT_FOUND, "absent");
    ferrocast_cancel_token_free(token);
    ferrocast_trainer_free(trainer);
}

// Leaves an epoch while its threads are at work.
static void take_a_batch(const ferrocast_dataset *dataset) {
    ferrocast_source *source;
    ferrocast_loader *loader;
    ferrocast_epoch *epoch;
    ferrocast_batch *batch;
    OK(ferrocast_source_from_dataset(dataset, "{\"lags\": 4}", &source));
    OK(ferrocast_loader_new(source, "{\"batch_size\": 2, \"threads\": 2}", NULL, 0, &loader));
    OK(ferrocast_loader_begin(loader, &epoch));
    OK(ferrocast_epoch_next(epoch, 0, &batch));
    ferrocast_source_free(source);
    ferrocast_loader_free(loader);
    ferrocast_epoch_free(epoch);
    ferrocast_batch_free(batch);
}

// Appends to a dataset on disk that was made afresh, and fits from it.
static void use_the_disk(const ferrocast_table *table) {
    ferrocast_preparer *preparer, *second;
    ferrocast_dataset *dataset;
    ferrocast_trainer *trainer;
    OK(ferrocast_preparer_new("dataset", "{\"data\": {\"duplicates\": \"mean\"}}", &preparer));
    FAILS(ferrocast_preparer_new("dataset", NULL, &second), BUSY, "dataset");
    OK(ferrocast_preparer_add_path(preparer, "good.csv"));
    OK(ferrocast_preparer_finish(preparer, &dataset));
    ferrocast_preparer_free(preparer);
    ferrocast_dataset_free(dataset);
    OK(ferrocast_preparer_append("dataset", NULL, &preparer));
    OK(ferrocast_preparer_add_table(preparer, table));
    OK(ferrocast_preparer_finish(preparer, &dataset));
    ferrocast_preparer_free(preparer);
    OK(ferrocast_trainer_new(dataset, JOBS[0], &trainer));
    ferrocast_dataset_free(dataset);
    ferrocast_model_free(finish(trainer));
}

static void cycle(size_t job) {
    static double firsts[ROUND];
    ferrocast_table *table, *result;
    ferrocast_dataset *dataset;
    ferrocast_trainer *trainer;
    ferrocast_forecast *forecast;
    OK(ferrocast_table_read("good.csv", JOBS[job], &table));
    OK(ferrocast_dataset_new(table, JOBS[job], &dataset));
    OK(ferrocast_trainer_new(dataset, JOBS[job], &trainer));
    ferrocast_model *model = finish(trainer);
    OK(ferrocast_model_save(model, "model"));
    ferrocast_model_free(model);
    OK(ferrocast_model_load("model", &model));
    OK(ferrocast_model_predict(model, table, NULL, &forecast));
    OK(ferrocast_forecast_table(forecast, &result));

    // No state is left over that could change a result.
    if (firsts[job] == 0) firsts[job] = floats(result, "forecast")[0];
    CHECK(floats(result, "forecast")[0] == firsts[job]);
    if (job == 0) go_wrong(dataset);
    if (job == 1) take_a_batch(dataset);
    if (job == 2) use_the_disk(table);

    ferrocast_table_free(table);
    ferrocast_dataset_free(dataset);
    ferrocast_model_free(model);
    ferrocast_forecast_free(forecast);
    ferrocast_table_free(result);
}

static double cpu_seconds(void) {
    struct timespec now;
    CHECK(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now) == 0);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static long entries(const char *path) {
    DIR *folder = opendir(path);
    CHECK(folder);
    long count = -2; // . and ..
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

// Those of files.
static long mappings(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    long count = 0;
    for (char line[512]; fgets(line, sizeof line, maps);) count += strchr(line, '/') != NULL;
    fclose(maps);
    return count;
}

static long resident_kb(void) {
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status);
    long kb = 0;
    for (char line[256]; fgets(line, sizeof line, status);) sscanf(line, "RssAnon: %ld", &kb);
    fclose(status);
    return kb;
}

// There only if a sanitizer has replaced malloc.
size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

static long heap_bytes(void) {
    if (__sanitizer_get_current_allocated_bytes) return (long)__sanitizer_get_current_allocated_bytes();
    const struct mallinfo2 heap = mallinfo2();
    return (long)(heap.uordblks + heap.hblkhd);
}

typedef struct {
    long heap_bytes, resident_kb, threads, descriptors, files, mappings;
    double cycle_ms;
} usage;

// The least of each after any of `rounds`. A busy machine, or a thread that has yet to end, can only add to them.
static usage run(long rounds) {
    usage least = {INT32_MAX, INT32_MAX, INT32_MAX, INT32_MAX, INT32_MAX, INT32_MAX, INFINITY};
#define LOWER(field) least.field = now.field < least.field ? now.field : least.field
    for (long round = 0; round < rounds; round++) {
        const double start = cpu_seconds();
        for (size_t job = 0; job < ROUND; job++) cycle(job);
        const double cycle_ms = 1e3 * (cpu_seconds() - start) / ROUND;
        const usage now = {heap_bytes(), resident_kb(), entries("/proc/self/task"), entries("/proc/self/fd"),
                           entries("."), mappings(), cycle_ms};
        LOWER(heap_bytes);
        LOWER(resident_kb);
        LOWER(threads);
        LOWER(descriptors);
        LOWER(files);
        LOWER(mappings);
        LOWER(cycle_ms);
    }
    return least;
}

int main(int count, char **arguments) {
    enum { TENTHS = 10 };
    const int is_full = count > 1;
    const long rounds = is_full ? (atol(arguments[1]) + TENTHS * ROUND - 1) / (TENTHS * ROUND) : 2;
    write_tables();
    run(2); // Starts the pools, and fills what is cached for good.
    usage first = {0}, last = {0};
    puts("  cycles  heap bytes  resident kB  threads  descriptors  CPU ms a cycle");
    for (long tenth = 1; tenth <= TENTHS; tenth++) {
        last = run(rounds);
        if (tenth == 1) first = last;
        printf("%8ld %11ld %12ld %8ld %12ld %15.3f\n", tenth * rounds * ROUND, last.heap_bytes, last.resident_kb,
               last.threads, last.descriptors, last.cycle_ms);
        fflush(stdout);
    }
    CHECK(last.threads <= first.threads && last.descriptors == first.descriptors);
    CHECK(last.files == first.files && last.mappings == first.mappings);
    // The C library counts its own caches. Over 100,000 cycles, that margin is less than one allocation in each round.
    CHECK(last.heap_bytes - first.heap_bytes < (__sanitizer_get_current_allocated_bytes ? 4 << 10 : 256 << 10));
    CHECK(!is_full || (last.resident_kb - first.resident_kb < 2 << 10 && last.cycle_ms < 1.25 * first.cycle_ms));
    return 0;
}
