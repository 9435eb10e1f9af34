// A model's terms: hindcasts, components, parameters and holidays.
#include "check.h"

static void a_hindcast_splits_into_the_planted_terms(void) {
    ferrocast_model *model = finish(new_trainer("{\"model\": {\"weekly_seasonality\": 1, \"changepoints\": 0}}"));
    ferrocast_table *history = new_table(), *table;
    ferrocast_predictor *predictor;
    ferrocast_forecast *hindcast;
    OK(ferrocast_predictor_new(model, NULL, &predictor));
    OK(ferrocast_predictor_hindcast(predictor, history, &hindcast));
    FAILS(ferrocast_forecast_components(hindcast, 0.9, &table), ARGUMENT, "0.9");
    OK(ferrocast_forecast_components(hindcast, NAN, &table));
    const double *trend = floats(table, "trend"), *weekly = floats(table, "season_weekly");
    for (size_t row = 0; row < ROWS; row++) {
        CHECK(fabs(trend[row] - (100 + 0.05 * (double)row)) < 0.5 && fabs(trend[row] + weekly[row] - truth(row)) < 0.5);
    }
    CHECK(rows_with(table, "forecast") == ROWS);

    OK(ferrocast_model_parameters(model, &table));
    const char *const *features = column_named(table, "feature").values;
    size_t slope = 0;
    while (strcmp(features[slope], "slope") != 0) slope++;
    CHECK(fabs(floats(table, "effect")[slope] - 0.05) < 0.005);
    ferrocast_table_free(table);
    OK(ferrocast_model_seasons(model, &table));
    CHECK(rows_with(table, "position") >= 7);

    ferrocast_forecast_free(hindcast);
    ferrocast_predictor_free(predictor);
    ferrocast_table_free(history);
    ferrocast_model_free(model);
}

static void holidays_are_listed(void) {
    ferrocast_table *table;
    OK(ferrocast_holidays("DE", 2024, 2024, &table));
    CHECK(((const int64_t *)column_named(table, "date").values)[0] == FIRST_DAY);
    CHECK(rows_with(table, "holiday") == 9);
    OK(ferrocast_holidays("DE", 0, 0, &table));
    CHECK(rows_with(table, "holiday") > 9 * 70);
    OK(ferrocast_holiday_regions(&table));
    CHECK(rows_with(table, "region") > 250);
    FAILS(ferrocast_holidays("DE", 1900, 2024, &table), CONFIG, "not in 1900");
    FAILS(ferrocast_holidays("DE", 2024, 2023, &table), ARGUMENT, "after the last");
    FAILS(ferrocast_holidays("DE", 2024, 65536 + 2024, &table), ARGUMENT, "not a year");
}

int main(void) {
    a_hindcast_splits_into_the_planted_terms();
    holidays_are_listed();
    return 0;
}
