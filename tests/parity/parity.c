// The C side of check.py, which describes the arguments and the output.

#include <ferrocast.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(ferrocast_error *error) {
    if (error) {
        fprintf(stderr, "%s\n", ferrocast_error_message(error));
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv) {
    static char config[4096];
    FILE *file = argc == 6 ? fopen(argv[4], "r") : NULL;
    if (!file || fread(config, 1, sizeof config - 1, file) == 0) {
        fputs("usage: parity fit|load HISTORY FUTURE CONFIG MODEL\n", stderr);
        return EXIT_FAILURE;
    }
    ferrocast_table *history, *future, *table, *terms;
    ferrocast_model *model;
    check(ferrocast_table_read(argv[2], config, &history));
    check(ferrocast_table_read(argv[3], config, &future));
    if (strcmp(argv[1], "fit") == 0) {
        ferrocast_dataset *dataset;
        ferrocast_trainer *trainer;
        check(ferrocast_dataset_new(history, config, &dataset));
        check(ferrocast_trainer_new(dataset, config, &trainer));
        check(ferrocast_trainer_fit(trainer, NULL, NULL));
        check(ferrocast_trainer_model(trainer, &model));
        check(ferrocast_model_save(model, argv[5]));
    } else {
        check(ferrocast_model_load(argv[5], &model));
    }

    ferrocast_forecast *forecast;
    ferrocast_column columns[5];
    check(ferrocast_model_predict(model, history, future, &forecast));
    check(ferrocast_forecast_table(forecast, &table));
    for (size_t index = 0; index < 5; index++) {
        columns[index].size = sizeof *columns;
        check(ferrocast_table_column(table, index, &columns[index]));
    }
    size_t rows, count;
    check(ferrocast_forecast_components(forecast, NAN, &terms));
    check(ferrocast_table_shape(terms, &rows, &count));
    for (size_t row = 0; row < rows; row++) {
        int64_t time = ((const int64_t *)columns[1].values)[row];
        for (int32_t unit = columns[1].unit; unit > FERROCAST_UNIT_SECONDS; unit--) time /= 1000;
        printf("%s,%" PRId64, ((const char *const *)columns[0].values)[row], time);
        for (size_t index = 2; index < 5; index++) printf(",%.17g", ((const double *)columns[index].values)[row]);
        for (size_t index = 3; index < count; index++) {
            ferrocast_column term = {.size = sizeof term};
            check(ferrocast_table_column(terms, index, &term));
            printf(",%.17g", ((const double *)term.values)[row]);
        }
        putchar('\n');
    }
    return EXIT_SUCCESS;
}
