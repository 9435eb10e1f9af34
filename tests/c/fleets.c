// A model for each series.
#include "check.h"

#define FLEET "{\"model\": {\"horizon\": 7}, \"train\": {\"per_series\": true}}"

// The fixture's series, and another with one row.
static ferrocast_table *two_series(void) {
    int64_t keys[ROWS + 1], days[ROWS + 1];
    double values[ROWS + 1];
    for (size_t row = 0; row <= ROWS; row++) {
        keys[row] = row == ROWS;
        days[row] = FIRST_DAY + (int64_t)row;
        values[row] = row == ROWS ? 7 : truth(row);
    }
    ferrocast_column columns[] = {
        plain("unique_id", FERROCAST_TYPE_INT64, 0, keys, ROWS + 1),
        plain("ds", FERROCAST_TYPE_TIME, FERROCAST_UNIT_DAYS, days, ROWS + 1),
        plain("y", FERROCAST_TYPE_FLOAT64, 0, values, ROWS + 1),
    };
    ferrocast_table *table;
    OK(ferrocast_table_from_columns(columns, 3, &table));
    return table;
}

int main(void) {
    ferrocast_table *history = two_series(), *table;
    ferrocast_dataset *dataset;
    ferrocast_trainer *trainer;
    ferrocast_progress progress = {.size = sizeof progress};
    OK(ferrocast_dataset_new(history, FLEET, &dataset));
    OK(ferrocast_trainer_new(dataset, FLEET, &trainer));
    ferrocast_dataset_free(dataset);
    OK(ferrocast_trainer_advance(trainer, 1, 0, &progress));
    CHECK(progress.step == 1 && progress.total_steps == 2 && progress.phase == FERROCAST_PHASE_TRAINING);

    ferrocast_model *model = finish(trainer);
    OK(ferrocast_model_save(model, "fleet.ferrocast"));
    ferrocast_model_free(model);
    OK(ferrocast_model_load("fleet.ferrocast", &model));
    SAYS(ferrocast_model_describe(model, &text), "\"fleet\":{\"ok\":1,\"short\":1}");

    ferrocast_forecast *forecast;
    OK(ferrocast_model_predict(model, history, NULL, &forecast));
    OK(ferrocast_forecast_table(forecast, &table));
    const double *values = floats(table, "forecast");
    CHECK(fabs(values[0] - truth(ROWS)) < 0.01 && values[HORIZON] == 7);
    CHECK(rows_with(table, "forecast") == 2 * HORIZON);
    OK(ferrocast_forecast_status(forecast, &table));
    const char *const *reasons = column_named(table, "reason").values;
    CHECK(reasons[0] == NULL && strstr(reasons[1], "too few rows"));

    ferrocast_table_free(table);
    ferrocast_forecast_free(forecast);
    ferrocast_model_free(model);
    ferrocast_table_free(history);
    return 0;
}
