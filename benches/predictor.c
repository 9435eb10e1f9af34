// Times a warm predictor as a service would use it: plain columns in, plain columns out, everything freed.
//
//   cc -O2 benches/predictor.c $(pkg-config --cflags --libs ferrocast) -o predictor
//   ./predictor MODEL DATA [ROWS]
//
// The history is the last ROWS rows of DATA (72 by default), which must hold one series in time order.

#define _POSIX_C_SOURCE 200809L
#include <ferrocast.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { WARM_UP = 2000, CALLS = 20000, MAX_COLUMNS = 64 };

static void check(ferrocast_error *error) {
    if (error) {
        fprintf(stderr, "error: %s\n", ferrocast_error_message(error));
        exit(EXIT_FAILURE);
    }
}

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

// Returns the rows of the forecast.
static size_t serve(ferrocast_predictor *predictor, const ferrocast_column *columns, size_t count) {
    ferrocast_table *history, *table;
    ferrocast_forecast *forecast;
    size_t rows, outputs;
    check(ferrocast_table_from_columns(columns, count, &history));
    check(ferrocast_predictor_predict(predictor, history, NULL, &forecast));
    check(ferrocast_forecast_table(forecast, &table));
    check(ferrocast_table_shape(table, &rows, &outputs));
    for (size_t index = 0; index < outputs; index++) {
        ferrocast_column column = {.size = sizeof column};
        check(ferrocast_table_column(table, index, &column));
    }
    ferrocast_table_free(table);
    ferrocast_forecast_free(forecast);
    ferrocast_table_free(history);
    return rows;
}

int main(int argc, char **argv) {
    if (argc != 3 && argc != 4) {
        fprintf(stderr, "usage: %s MODEL DATA [ROWS]\n", argv[0]);
        return EXIT_FAILURE;
    }
    ferrocast_model *model;
    ferrocast_predictor *predictor;
    ferrocast_table *data;
    char *config;
    check(ferrocast_model_load(argv[1], &model));
    check(ferrocast_predictor_new(model, NULL, &predictor));
    check(ferrocast_model_config(model, &config));
    check(ferrocast_table_read(argv[2], config, &data));

    size_t rows, count, recent = argc == 4 ? strtoul(argv[3], NULL, 10) : 72;
    check(ferrocast_table_shape(data, &rows, &count));
    if (recent > rows || count > MAX_COLUMNS) {
        fprintf(stderr, "error: %s needs at least %zu rows and at most %d columns\n", argv[2], recent, MAX_COLUMNS);
        return EXIT_FAILURE;
    }
    ferrocast_column columns[MAX_COLUMNS];
    for (size_t index = 0; index < count; index++) {
        ferrocast_column *column = &columns[index];
        column->size = sizeof *column;
        check(ferrocast_table_column(data, index, column));
        size_t width = column->type == FERROCAST_TYPE_TEXT ? sizeof(char *) : sizeof(int64_t);
        column->values = (const char *)column->values + (rows - recent) * width;
        column->rows = recent;
    }

    static double times[CALLS];
    size_t forecast_rows = 0;
    for (int call = 0; call < WARM_UP; call++) forecast_rows = serve(predictor, columns, count);
    for (int call = 0; call < CALLS; call++) {
        double start = microseconds();
        serve(predictor, columns, count);
        times[call] = microseconds() - start;
    }
    qsort(times, CALLS, sizeof *times, ascending);
    printf("{\"history_rows\": %zu, \"forecast_rows\": %zu, \"calls\": %d, \"median_us\": %.2f, \"p99_us\": %.2f}\n",
           recent, forecast_rows, CALLS, times[CALLS / 2], times[CALLS / 100 * 99]);

    ferrocast_string_free(config);
    ferrocast_table_free(data);
    ferrocast_predictor_free(predictor);
    ferrocast_model_free(model);
    return EXIT_SUCCESS;
}
