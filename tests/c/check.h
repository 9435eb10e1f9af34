// Assertions and the fixture that the C tests share. Each test runs in an empty folder of its own.
#ifndef CHECK_H
#define CHECK_H

#define _POSIX_C_SOURCE 200809L
#include <ferrocast.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, "not true", #condition))
#define OK(call) expect(__FILE__, __LINE__, (call), 0, "")
#define FAILS(call, code, words) expect(__FILE__, __LINE__, (call), FERROCAST_ERROR_##code, (words))
// `call` must put a string that has `words` in `&text`.
#define SAYS(call, words)                                                         \
    do {                                                                          \
        char *text;                                                               \
        OK(call);                                                                 \
        if (!strstr(text, (words))) fail(__FILE__, __LINE__, "no " #words, text); \
        ferrocast_string_free(text);                                              \
    } while (0)

static inline void fail(const char *file, int line, const char *what, const char *detail) {
    fprintf(stderr, "%s:%d: %s: %s\n", file, line, what, detail);
    _Exit(EXIT_FAILURE);
}

static inline void expect(const char *file, int line, ferrocast_error *error, int32_t code, const char *words) {
    const char *message = ferrocast_error_message(error);
    if (ferrocast_error_code(error) != code || !strstr(message, words)) {
        fprintf(stderr, "expected code %d with \"%s\", got code %d\n", code, words, ferrocast_error_code(error));
        fail(file, line, "wrong outcome", message);
    }
    ferrocast_error_free(error);
}

enum { ROWS = 280, HORIZON = 7, STEPS = 600, FIRST_DAY = 19723 }; // 2024-01-01

#define MODEL "\"model\": {\"lags\": 14, \"horizon\": 7}"
#define CONFIG "{" MODEL ", \"train\": {\"steps\": 600, \"learning_rate\": 0.02}}"
// A fit that only a cancellation ends.
#define ENDLESS "{" MODEL ", \"train\": {\"steps\": 1000000000, \"learning_rate\": 0.01}}"

// A trend and a weekly wave with no noise, so that the right forecast is known.
static inline double truth(size_t row) { return 100 + 0.05 * (double)row + 10 * sin((double)row * 2 * acos(-1) / 7); }

static inline ferrocast_column plain(const char *name, int32_t type, int32_t unit, const void *values, size_t rows) {
    return (ferrocast_column){sizeof(ferrocast_column), name, type, unit, NULL, values, rows};
}

static inline ferrocast_table *new_table(void) {
    int64_t days[ROWS];
    double values[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        days[row] = FIRST_DAY + (int64_t)row;
        values[row] = truth(row);
    }
    ferrocast_column columns[] = {
        plain("ds", FERROCAST_TYPE_TIME, FERROCAST_UNIT_DAYS, days, ROWS),
        plain("y", FERROCAST_TYPE_FLOAT64, 0, values, ROWS),
    };
    ferrocast_table *table;
    OK(ferrocast_table_from_columns(columns, 2, &table));
    return table;
}

static inline ferrocast_dataset *new_dataset(void) {
    ferrocast_table *table = new_table();
    ferrocast_dataset *dataset;
    OK(ferrocast_dataset_new(table, NULL, &dataset));
    ferrocast_table_free(table);
    return dataset;
}

static inline ferrocast_trainer *new_trainer(const char *config) {
    ferrocast_dataset *dataset = new_dataset();
    ferrocast_trainer *trainer;
    OK(ferrocast_trainer_new(dataset, config, &trainer));
    ferrocast_dataset_free(dataset);
    return trainer;
}

// Trains to the end, and frees the trainer.
static inline ferrocast_model *finish(ferrocast_trainer *trainer) {
    ferrocast_model *model;
    OK(ferrocast_trainer_fit(trainer, NULL, NULL));
    OK(ferrocast_trainer_model(trainer, &model));
    ferrocast_trainer_free(trainer);
    return model;
}

static inline ferrocast_column column_named(const ferrocast_table *table, const char *name) {
    ferrocast_column column = {.size = sizeof column};
    for (size_t index = 0; index == 0 || strcmp(column.name, name) != 0; index++) {
        OK(ferrocast_table_column(table, index, &column));
    }
    return column;
}

static inline const double *floats(const ferrocast_table *table, const char *name) {
    ferrocast_column column = column_named(table, name);
    CHECK(column.type == FERROCAST_TYPE_FLOAT64);
    return column.values;
}

// Frees the table.
static inline size_t rows_with(ferrocast_table *table, const char *name) {
    size_t rows = column_named(table, name).rows;
    ferrocast_table_free(table);
    return rows;
}

typedef struct {
    double at[HORIZON];
} points;

// Frees the forecast.
static inline points points_of(ferrocast_forecast *forecast) {
    ferrocast_table *table;
    OK(ferrocast_forecast_table(forecast, &table));
    ferrocast_forecast_free(forecast);
    ferrocast_column column = column_named(table, "forecast");
    CHECK(column.type == FERROCAST_TYPE_FLOAT64 && column.rows == HORIZON);
    points result;
    memcpy(result.at, column.values, sizeof result.at);
    ferrocast_table_free(table);
    return result;
}

// Frees the model.
static inline points forecast_of(ferrocast_model *model) {
    ferrocast_table *history = new_table();
    ferrocast_forecast *forecast;
    OK(ferrocast_model_predict(model, history, NULL, &forecast));
    ferrocast_table_free(history);
    ferrocast_model_free(model);
    return points_of(forecast);
}

static inline int same_bits(points a, points b) { return memcmp(&a, &b, sizeof a) == 0; }

static inline int near_truth(points forecast) {
    for (size_t step = 0; step < HORIZON; step++) {
        if (!(fabs(forecast.at[step] - truth(ROWS + step)) < 1)) return 0;
    }
    return 1;
}

#endif
