// A program for the first release. Compiled against that release's header, it must run unchanged on later libraries.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ferrocast.h"

enum { DAYS = 140, START = 19723 /* 2024-01-01 */ };

static const char *const SETTINGS =
    "{\"data\": {\"time\": \"day\", \"target\": \"sales\", \"series\": \"store\", \"future\": \"price\"},"
    " \"model\": {\"horizon\": 7, \"quantiles\": [0.1, 0.9]}}";
static const char *const DESCENT = "{\"train\": {\"solver\": \"gradient\", \"epochs\": 100, \"learning_rate\": 0.02}}";

#define CHECK(condition) expect(condition, #condition, __LINE__)
#define FAILS(call, code) ends_with(call, code, __LINE__)
#define OK(call) FAILS(call, 0)

static void expect(int holds, const char *what, int line) {
    if (holds) return;
    fprintf(stderr, "program.c:%d: %s\n", line, what);
    exit(1);
}

static void ends_with(ferrocast_error *error, int32_t code, int line) {
    expect(ferrocast_error_code(error) == code, ferrocast_error_message(error), line);
    ferrocast_error_free(error);
}

static double price(int day) { return day * 7 % 11 / 5.0; }

static double truth(int store, int day) {
    return 50 + 20 * store + 0.1 * day + 5 * sin(6.283185307179586 * day / 7) - 3 * price(day);
}

static ferrocast_table *rows(int first, int days, int with_sales) {
    const char *stores[2 * DAYS];
    int64_t dates[2 * DAYS];
    double prices[2 * DAYS], sales[2 * DAYS];
    for (int row = 0; row < 2 * days; row++) {
        const int store = row / days, day = first + row % days;
        stores[row] = store ? "south" : "north";
        dates[row] = START + day;
        prices[row] = price(day);
        sales[row] = truth(store, day);
    }
    const size_t size = sizeof(ferrocast_column), count = 2 * (size_t)days;
    const ferrocast_column columns[] = {
        {size, "store", FERROCAST_TYPE_TEXT, 0, NULL, stores, count},
        {size, "day", FERROCAST_TYPE_TIME, FERROCAST_UNIT_DAYS, NULL, dates, count},
        {size, "price", FERROCAST_TYPE_FLOAT64, 0, NULL, prices, count},
        {size, "sales", FERROCAST_TYPE_FLOAT64, 0, NULL, sales, count},
    };
    ferrocast_table *table;
    OK(ferrocast_table_from_columns(columns, with_sales ? 4 : 3, &table));
    return table;
}

// Each of these frees what it is given.
static size_t height(ferrocast_table *table) {
    size_t count, columns;
    OK(ferrocast_table_shape(table, &count, &columns));
    ferrocast_table_free(table);
    return count;
}

static int mentions(char *text, const char *words) {
    const int found = strstr(text, words) != NULL;
    ferrocast_string_free(text);
    return found;
}

static void check(ferrocast_forecast *forecast) {
    const char *const names[] = {"store", "day", "forecast", "q0.1", "q0.9"};
    ferrocast_column columns[5];
    ferrocast_table *table;
    OK(ferrocast_forecast_table(forecast, &table));
    ferrocast_forecast_free(forecast);
    for (size_t index = 0; index < 5; index++) {
        columns[index].size = sizeof columns[index];
        OK(ferrocast_table_column(table, index, &columns[index]));
        CHECK(!strcmp(columns[index].name, names[index]) && columns[index].rows == 14);
    }
    CHECK(!strcmp(((const char *const *)columns[0].values)[13], "south"));
    CHECK(columns[1].unit == FERROCAST_UNIT_DAYS && ((const int64_t *)columns[1].values)[0] == START + DAYS);
    const double *values = columns[2].values, *low = columns[3].values, *high = columns[4].values;
    for (int row = 0; row < 14; row++) {
        CHECK(fabs(values[row] - truth(row / 7, DAYS + row % 7)) < 1.5 && low[row] <= high[row]);
    }
    ferrocast_table_free(table);
}

static int32_t remember(const ferrocast_progress *progress, void *last) {
    *(ferrocast_progress *)last = *progress;
    return 0;
}

static int32_t sum_alone(float *values, size_t count, void *context) {
    (void)values, (void)count, (void)context;
    return 0;
}

static void count_release(void *releases) { ++*(int *)releases; }

// Steps a fit, cancels it, and ends it from a checkpoint.
static ferrocast_model *train(const ferrocast_dataset *dataset) {
    ferrocast_trainer *trainer;
    ferrocast_cancel_token *token;
    ferrocast_progress progress = {.size = sizeof progress};
    ferrocast_table *history;
    ferrocast_model *model;
    char *config, *text, *profile;
    OK(ferrocast_config_merge(SETTINGS, DESCENT, &config));
    OK(ferrocast_trainer_new(dataset, config, &trainer));
    OK(ferrocast_cancel_token_new(&token));
    OK(ferrocast_trainer_set_cancel_token(trainer, token));
    OK(ferrocast_trainer_advance(trainer, 5, 0, &progress));
    CHECK(progress.phase == FERROCAST_PHASE_TRAINING && progress.step == 5 && progress.total_epochs == 100);
    CHECK(progress.loss > 0 && isnan(progress.validation_loss) && progress.learning_rate > 0 && progress.seconds > 0);
    OK(ferrocast_cancel_token_cancel(token));
    FAILS(ferrocast_trainer_advance(trainer, 0, 0, NULL), FERROCAST_ERROR_CANCELLED);
    OK(ferrocast_trainer_save_checkpoint(trainer, "checkpoint"));
    ferrocast_cancel_token_free(token);
    ferrocast_trainer_free(trainer);

    OK(ferrocast_trainer_resume(dataset, config, "checkpoint", &trainer));
    OK(ferrocast_trainer_fit(trainer, remember, &progress));
    CHECK(progress.phase == FERROCAST_PHASE_DONE && progress.step == progress.total_steps && progress.epoch == 100);
    OK(ferrocast_trainer_history(trainer, &history));
    CHECK(height(history) == 100);
    OK(ferrocast_trainer_summary(trainer, &text));
    CHECK(mentions(text, "\"fit_seconds\""));
    double slowdown = 1;
    OK(ferrocast_trainer_profile(trainer, &profile));
    OK(ferrocast_profile_compare(profile, profile, &slowdown, &text));
    CHECK(mentions(text, "\"actions\"") && mentions(profile, "\"wall_seconds\"") && slowdown == 0);
    OK(ferrocast_trainer_model(trainer, &model));
    ferrocast_trainer_free(trainer);
    ferrocast_string_free(config);
    return model;
}

static void predict(const ferrocast_model *model, const ferrocast_table *history, const ferrocast_table *future) {
    ferrocast_forecast *forecast;
    ferrocast_table *components;
    OK(ferrocast_model_predict(model, history, future, &forecast));
    OK(ferrocast_forecast_components(forecast, NAN, &components));
    CHECK(height(components) == 14);
    check(forecast);
    FAILS(ferrocast_model_predict(model, history, NULL, &forecast), FERROCAST_ERROR_DATA);
    CHECK(forecast == NULL);

    ferrocast_preparer *preparer;
    ferrocast_dataset *stored;
    OK(ferrocast_preparer_new("store", SETTINGS, &preparer));
    OK(ferrocast_preparer_add_path(preparer, "sales.csv"));
    OK(ferrocast_preparer_finish(preparer, &stored));
    ferrocast_preparer_free(preparer);
    ferrocast_dataset_free(stored);
    OK(ferrocast_dataset_open("store", &stored));

    ferrocast_predictor *predictor;
    ferrocast_parts *parts;
    OK(ferrocast_predictor_new(model, NULL, &predictor));
    OK(ferrocast_predictor_predict(predictor, history, future, &forecast));
    check(forecast);
    OK(ferrocast_predictor_predict_parts(predictor, stored, future, 0, &parts));
    OK(ferrocast_parts_next(parts, &forecast));
    check(forecast);
    OK(ferrocast_parts_next(parts, &forecast));
    CHECK(forecast == NULL);
    ferrocast_predictor_free(predictor);
    ferrocast_dataset_free(stored);
    ferrocast_parts_free(parts);
}

static void backtest(const ferrocast_dataset *dataset) {
    const ferrocast_backtest_options options = {sizeof options, 14, 7, FERROCAST_REFIT_FULL};
    ferrocast_progress progress = {.size = sizeof progress};
    ferrocast_backtest *test;
    ferrocast_table *table;
    OK(ferrocast_backtest_new(dataset, SETTINGS, &options, &test));
    do OK(ferrocast_backtest_advance(test, 0, 10, &progress));
    while (progress.phase != FERROCAST_PHASE_DONE);
    OK(ferrocast_backtest_forecasts(test, &table));
    ferrocast_column actual = {.size = sizeof actual}, forecast = {.size = sizeof forecast};
    OK(ferrocast_table_column(table, 4, &actual));
    OK(ferrocast_table_column(table, 5, &forecast));
    CHECK(!strcmp(actual.name, "actual") && !strcmp(forecast.name, "forecast"));
    for (size_t row = 0; row < actual.rows; row++) {
        CHECK(fabs(((const double *)actual.values)[row] - ((const double *)forecast.values)[row]) < 1.5);
    }
    CHECK(height(table) == 28);
    OK(ferrocast_backtest_by_step(test, &table));
    CHECK(height(table) == 7);
    ferrocast_backtest_free(test);
}

static ferrocast_array field(const ferrocast_batch *batch, const char *name) {
    ferrocast_array array = {.size = sizeof array};
    size_t index = 0;
    do OK(ferrocast_batch_array(batch, index++, &array));
    while (strcmp(array.name, name));
    return array;
}

// Gives the first batch of an epoch that has so many, and frees the source.
static ferrocast_batch *first_batch(ferrocast_source *source, uint64_t batches) {
    ferrocast_loader *loader;
    ferrocast_epoch *epoch;
    ferrocast_batch *batch;
    uint64_t remaining;
    OK(ferrocast_loader_new(source, "{\"batch_size\": 2, \"sampler\": \"in_order\"}", NULL, 0, &loader));
    OK(ferrocast_loader_begin(loader, &epoch));
    OK(ferrocast_epoch_next(epoch, 0, &batch));
    OK(ferrocast_epoch_remaining(epoch, &remaining));
    CHECK(remaining == batches - 1 && ferrocast_batch_gpu(batch) == -1);
    ferrocast_source_free(source);
    ferrocast_loader_free(loader);
    ferrocast_epoch_free(epoch);
    return batch;
}

static void load(const ferrocast_dataset *dataset) {
    ferrocast_source *source;
    OK(ferrocast_source_from_dataset(dataset, "{\"lags\": 14, \"horizon\": 7}", &source));
    ferrocast_batch *batch = first_batch(source, 120);
    const ferrocast_array ahead = field(batch, "future_target");
    CHECK(ahead.dtype == FERROCAST_DTYPE_FLOAT32 && ahead.rank == 2 && ahead.shape[0] == 2 && ahead.shape[1] == 7);
    CHECK(fabs(((const float *)ahead.data)[7] - truth(0, 15)) < 1e-3);
    ferrocast_batch_free(batch);

    const int16_t labels[] = {3, 1, 4, 1};
    const int64_t shape[] = {4};
    const ferrocast_array arrays[] = {{sizeof arrays[0], "x", FERROCAST_DTYPE_INT16, 1, shape, labels},
                                      {sizeof arrays[0], "y", FERROCAST_DTYPE_INT16, 1, shape, labels}};
    OK(ferrocast_source_from_samples(arrays, 2, NULL, &source));
    batch = first_batch(source, 2);
    CHECK(ferrocast_batch_fields(batch) == 2 && ((const int16_t *)field(batch, "y").data)[0] == 3);
    ferrocast_batch_free(batch);
}

int main(void) {
    CHECK(ferrocast_abi_version() >= FERROCAST_ABI_VERSION && *ferrocast_version());
    ferrocast_table *table = rows(0, DAYS, 1), *future = rows(DAYS, 7, 0);
    OK(ferrocast_table_write(table, "sales.csv"));
    ferrocast_table_free(table);
    OK(ferrocast_table_read("sales.csv", SETTINGS, &table));
    void *stream[5]; // an ArrowArrayStream
    OK(ferrocast_table_to_arrow(table, (struct ArrowArrayStream *)stream));
    ferrocast_table_free(table);
    OK(ferrocast_table_from_arrow((struct ArrowArrayStream *)stream, &table));

    ferrocast_dataset *dataset, *joined;
    char *text;
    OK(ferrocast_dataset_new(table, SETTINGS, &dataset));
    OK(ferrocast_dataset_describe(dataset, &text));
    CHECK(mentions(text, "\"2024-05-19\""));
    int releases = 0;
    OK(ferrocast_dataset_in_group(dataset, 0, 1, sum_alone, count_release, &releases, &joined));
    ferrocast_dataset_free(joined);
    CHECK(releases == 1);

    ferrocast_model *model = train(dataset);
    uint8_t *bytes;
    size_t size;
    OK(ferrocast_model_save(model, "model"));
    ferrocast_model_free(model);
    OK(ferrocast_model_load("model", &model));
    OK(ferrocast_model_to_bytes(model, &bytes, &size));
    ferrocast_model_free(model);
    FAILS(ferrocast_model_from_bytes(bytes, size / 2, &model), FERROCAST_ERROR_FORMAT);
    FAILS(ferrocast_model_load("absent", &model), FERROCAST_ERROR_NOT_FOUND);
    FAILS(ferrocast_model_load(NULL, &model), FERROCAST_ERROR_ARGUMENT);
    FAILS(ferrocast_config_check("{\"model\": {\"horizn\": 7}}"), FERROCAST_ERROR_CONFIG);
    OK(ferrocast_model_from_bytes(bytes, size, &model));
    ferrocast_bytes_free(bytes, size);

    predict(model, table, future);
    backtest(dataset);
    load(dataset);
    ferrocast_table_free(table);
    ferrocast_table_free(future);
    ferrocast_dataset_free(dataset);
    ferrocast_model_free(model);
    return 0;
}
