// What lies behind the forecasts of deep models: sample paths, importances and attention.
#include "check.h"

enum { LAGS = 14 };

#define TINY(kind)                                                                            \
    "{\"model\": {\"kind\": \"" kind "\", \"lags\": 14, \"horizon\": 7, \"hidden_size\": 4}," \
    " \"train\": {\"steps\": 3, \"batch_size\": 8}}"

// The forecast outlives all that it came from.
static ferrocast_forecast *forecast_with(const char *config, const char *changes) {
    ferrocast_model *model = finish(new_trainer(config));
    ferrocast_table *history = new_table();
    ferrocast_predictor *predictor;
    ferrocast_forecast *forecast;
    OK(ferrocast_predictor_new(model, changes, &predictor));
    OK(ferrocast_predictor_predict(predictor, history, NULL, &forecast));
    ferrocast_predictor_free(predictor);
    ferrocast_table_free(history);
    ferrocast_model_free(model);
    return forecast;
}

static void the_forecast_is_the_median_of_the_paths(void) {
    ferrocast_forecast *forecast = forecast_with(TINY("deepar"), "{\"model\": {\"samples\": 3}}");
    ferrocast_table *paths;
    FAILS(ferrocast_forecast_importances(forecast, &paths), ARGUMENT, "only tft");
    FAILS(ferrocast_forecast_attention(forecast, &paths), ARGUMENT, "only tft");
    OK(ferrocast_forecast_paths(forecast, &paths));
    points point = points_of(forecast);
    const double *a = floats(paths, "path_1"), *b = floats(paths, "path_2"), *c = floats(paths, "path_3");
    for (size_t step = 0; step < HORIZON; step++) {
        double median = fmax(fmin(a[step], b[step]), fmin(fmax(a[step], b[step]), c[step]));
        CHECK(a[step] != b[step] && fabs(median - point.at[step]) < 1e-3);
    }
    CHECK(rows_with(paths, "ds") == HORIZON);
}

static void importances_and_attention_are_shares(void) {
    ferrocast_forecast *forecast = forecast_with(TINY("tft"), NULL);
    ferrocast_table *table;
    FAILS(ferrocast_forecast_paths(forecast, &table), ARGUMENT, "this is tft");

    OK(ferrocast_forecast_importances(forecast, &table));
    ferrocast_column roles = column_named(table, "role");
    double sum = 0;
    for (size_t row = 0; row < roles.rows; row++) {
        if (strcmp(((const char *const *)roles.values)[row], "past") == 0) sum += floats(table, "importance")[row];
    }
    CHECK(fabs(sum - 1) < 1e-4);
    ferrocast_table_free(table);

    OK(ferrocast_forecast_attention(forecast, &table));
    sum = 0;
    for (size_t row = 0; row < LAGS + HORIZON; row++) sum += floats(table, "attention")[row];
    CHECK(fabs(sum - 1) < 1e-4);
    CHECK(((const int64_t *)column_named(table, "attended_step").values)[0] == 1 - LAGS);
    CHECK(rows_with(table, "step") == HORIZON * (LAGS + HORIZON));
    ferrocast_forecast_free(forecast);
}

int main(void) {
    the_forecast_is_the_median_of_the_paths();
    importances_and_attention_are_shares();
    return 0;
}
