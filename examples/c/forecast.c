// Loads a table, trains with a progress line, saves the model, loads it again and forecasts.
//
//   cc examples/c/forecast.c $(pkg-config --cflags --libs ferrocast) -o forecast
//   ./forecast examples/data/co2.csv co2.ferrocast

#include <ferrocast.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const char config[] = "{\"model\": {\"horizon\": 8, \"quantiles\": [0.1, 0.9]}}";

static void check(ferrocast_error *error) {
    if (error) {
        fprintf(stderr, "error: %s\n", ferrocast_error_message(error));
        ferrocast_error_free(error);
        exit(EXIT_FAILURE);
    }
}

static void train(const ferrocast_table *table, const char *model_path) {
    ferrocast_dataset *dataset;
    ferrocast_trainer *trainer;
    check(ferrocast_dataset_new(table, config, &dataset));
    check(ferrocast_trainer_new(dataset, config, &trainer));
    ferrocast_dataset_free(dataset); // The trainer keeps what it needs.

    // The loop is ours: each call returns after about 100 ms.
    ferrocast_progress progress = {.size = sizeof progress};
    do {
        check(ferrocast_trainer_advance(trainer, 0, 100, &progress));
        fprintf(stderr, "\rstep %" PRIu64 " of %" PRIu64 ", loss %.5f", progress.step, progress.total_steps,
                progress.loss);
    } while (progress.phase != FERROCAST_PHASE_DONE);

    char *warnings;
    check(ferrocast_trainer_warnings(trainer, &warnings));
    fprintf(stderr, "\nwarnings: %s\n", warnings);
    ferrocast_string_free(warnings);

    ferrocast_model *model;
    check(ferrocast_trainer_model(trainer, &model));
    check(ferrocast_model_save(model, model_path));
    ferrocast_model_free(model);
    ferrocast_trainer_free(trainer);
}

// Prints a time to the day or the second, in UTC if it has a zone.
static void print_time(int64_t ticks, int32_t unit) {
    for (int32_t finer = unit; finer > FERROCAST_UNIT_SECONDS; finer--) ticks /= 1000;
    time_t seconds = (time_t)(unit == FERROCAST_UNIT_DAYS ? ticks * 86400 : ticks);
    char text[32];
    strftime(text, sizeof text, unit == FERROCAST_UNIT_DAYS ? "%Y-%m-%d" : "%Y-%m-%d %H:%M:%S", gmtime(&seconds));
    printf("%-12s", text);
}

static void print_table(const ferrocast_table *table) {
    size_t rows, columns;
    check(ferrocast_table_shape(table, &rows, &columns));
    ferrocast_column column = {.size = sizeof column};
    for (size_t index = 0; index < columns; index++) {
        check(ferrocast_table_column(table, index, &column));
        printf("%-12s%c", column.name, index + 1 < columns ? ' ' : '\n');
    }
    for (size_t row = 0; row < rows; row++) {
        for (size_t index = 0; index < columns; index++) {
            check(ferrocast_table_column(table, index, &column));
            switch (column.type) {
            case FERROCAST_TYPE_FLOAT64: printf("%-12.3f", ((const double *)column.values)[row]); break;
            case FERROCAST_TYPE_INT64: printf("%-12" PRId64, ((const int64_t *)column.values)[row]); break;
            case FERROCAST_TYPE_TEXT: printf("%-12s", ((const char *const *)column.values)[row]); break;
            case FERROCAST_TYPE_TIME: print_time(((const int64_t *)column.values)[row], column.unit); break;
            }
            putchar(index + 1 < columns ? ' ' : '\n');
        }
    }
}

static void predict(const ferrocast_table *history, const char *model_path) {
    ferrocast_model *model;
    ferrocast_forecast *forecast;
    ferrocast_table *table;
    check(ferrocast_model_load(model_path, &model));
    check(ferrocast_model_predict(model, history, NULL, &forecast));
    check(ferrocast_forecast_table(forecast, &table));
    print_table(table);
    ferrocast_table_free(table);
    ferrocast_forecast_free(forecast);
    ferrocast_model_free(model);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s DATA MODEL\n", argv[0]);
        return EXIT_FAILURE;
    }
    if (ferrocast_abi_version() < FERROCAST_ABI_VERSION) {
        fprintf(stderr, "error: libferrocast %s is older than this program's header\n", ferrocast_version());
        return EXIT_FAILURE;
    }
    ferrocast_table *table;
    check(ferrocast_table_read(argv[1], config, &table));
    train(table, argv[2]);
    predict(table, argv[2]);
    ferrocast_table_free(table);
    return EXIT_SUCCESS;
}
