// From a table to a forecast, by every route.
#include "check.h"

// What one unbroken fit forecasts. Every other route must give the same bits.
static points expected;

static void the_forecast_continues_the_series(void) {
    ferrocast_model *model = finish(new_trainer(CONFIG));
    ferrocast_table *table = new_table();
    ferrocast_forecast *forecast;
    OK(ferrocast_model_predict(model, table, NULL, &forecast));
    SAYS(ferrocast_model_config(model, &text), "\"lags\":14");
    SAYS(ferrocast_model_describe(model, &text), "additive");
    ferrocast_model_free(model);
    ferrocast_table_free(table);

    OK(ferrocast_forecast_table(forecast, &table));
    ferrocast_column days = column_named(table, "ds");
    CHECK(days.unit == FERROCAST_UNIT_DAYS && ((const int64_t *)days.values)[0] == FIRST_DAY + ROWS);
    ferrocast_table_free(table);
    OK(ferrocast_forecast_history(forecast, &table));
    CHECK(rows_with(table, "actual") == ROWS);
    OK(ferrocast_forecast_status(forecast, &table));
    CHECK(rows_with(table, "status") == 1);
    SAYS(ferrocast_forecast_warnings(forecast, &text), "[]");
    expected = points_of(forecast);
    CHECK(near_truth(expected));
}

static void advancing_in_pieces_and_resuming_change_nothing(void) {
    ferrocast_trainer *trainer = new_trainer(CONFIG), *resumed;
    ferrocast_progress progress = {0};
    FAILS(ferrocast_trainer_advance(trainer, 1, 0, &progress), ARGUMENT, "`progress->size` is 0");
    progress.size = sizeof progress;
    for (uint64_t step = 13; step < 100; step += 13) {
        OK(ferrocast_trainer_advance(trainer, 13, 0, &progress));
        CHECK(progress.phase == FERROCAST_PHASE_TRAINING && progress.step == step && progress.total_steps == STEPS);
    }
    OK(ferrocast_trainer_save_checkpoint(trainer, "checkpoint"));
    CHECK(same_bits(forecast_of(finish(trainer)), expected));

    ferrocast_dataset *dataset = new_dataset();
    FAILS(ferrocast_trainer_resume(dataset, ENDLESS, "checkpoint", &resumed), CONFIG, "train.steps");
    OK(ferrocast_trainer_resume(dataset, CONFIG, "checkpoint", &resumed));
    ferrocast_dataset_free(dataset);
    OK(ferrocast_trainer_progress(resumed, &progress));
    CHECK(progress.step == 91);
    CHECK(same_bits(forecast_of(finish(resumed)), expected));
}

static void a_model_survives_a_file_and_bytes(void) {
    ferrocast_model *model = finish(new_trainer(CONFIG)), *copy;
    uint8_t *bytes;
    size_t size;
    OK(ferrocast_model_save(model, "model.ferrocast"));
    OK(ferrocast_model_to_bytes(model, &bytes, &size));
    ferrocast_model_free(model);
    OK(ferrocast_model_from_bytes(bytes, size, &copy));
    ferrocast_bytes_free(bytes, size);
    CHECK(same_bits(forecast_of(copy), expected));
    OK(ferrocast_model_load("model.ferrocast", &copy));
    CHECK(same_bits(forecast_of(copy), expected));
}

static void a_warm_start_keeps_what_was_learnt(void) {
    ferrocast_model *model = finish(new_trainer(CONFIG));
    ferrocast_dataset *dataset = new_dataset();
    ferrocast_trainer *trainer;
    OK(ferrocast_trainer_warm(dataset, "{\"train\": {\"steps\": 2, \"learning_rate\": 1e-5}}", model, &trainer));
    ferrocast_model_free(model);
    ferrocast_dataset_free(dataset);
    CHECK(near_truth(forecast_of(finish(trainer))));
    CHECK(!near_truth(forecast_of(finish(new_trainer("{" MODEL ", \"train\": {\"steps\": 2}}")))));
}

static void a_cancelled_fit_can_carry_on(void) {
    ferrocast_trainer *trainer = new_trainer(CONFIG);
    ferrocast_cancel_token *token;
    OK(ferrocast_cancel_token_new(&token));
    OK(ferrocast_trainer_set_cancel_token(trainer, token));
    OK(ferrocast_trainer_advance(trainer, 50, 0, NULL));
    OK(ferrocast_cancel_token_cancel(token));
    FAILS(ferrocast_trainer_fit(trainer, NULL, NULL), CANCELLED, "cancel");
    OK(ferrocast_cancel_token_reset(token));
    ferrocast_cancel_token_free(token);
    CHECK(same_bits(forecast_of(finish(trainer)), expected));
}

typedef struct {
    ferrocast_trainer *trainer;
    int calls;
    ferrocast_progress last;
} listener;

static int32_t stop_on_the_second_call(const ferrocast_progress *progress, void *context) {
    listener *heard = context;
    ferrocast_model *model;
    OK(ferrocast_trainer_model(heard->trainer, &model));
    ferrocast_model_free(model);
    CHECK(progress->size == sizeof *progress && progress->step > heard->last.step);
    heard->last = *progress;
    return ++heard->calls == 2;
}

static void a_callback_may_use_the_trainer_and_stop_it(void) {
    listener heard = {.trainer = new_trainer(ENDLESS)};
    FAILS(ferrocast_trainer_fit(heard.trainer, stop_on_the_second_call, &heard), CANCELLED, "callback");
    ferrocast_progress progress = {.size = sizeof progress};
    OK(ferrocast_trainer_advance(heard.trainer, 1, 0, &progress));
    CHECK(heard.calls == 2 && progress.step == heard.last.step + 1);
    ferrocast_trainer_free(heard.trainer);

    // The last call comes when the work is done, and is too late to stop it.
    heard = (listener){.trainer = new_trainer("{\"train\": {\"steps\": 1, \"learning_rate\": 0.01}}"), .calls = 1};
    OK(ferrocast_trainer_fit(heard.trainer, stop_on_the_second_call, &heard));
    CHECK(heard.last.phase == FERROCAST_PHASE_DONE);
    ferrocast_trainer_free(heard.trainer);
}

static void warnings_and_status_are_data(void) {
    const char csv[] = "ds,y\n2024-01-01,1\n2024-01-02,\n2024-01-03,3\n2024-01-04,4\n2024-01-05,5\n";
    ferrocast_table *table;
    ferrocast_dataset *dataset;
    ferrocast_trainer *trainer;
    OK(ferrocast_table_from_bytes(csv, strlen(csv), NULL, &table));
    OK(ferrocast_dataset_new(table, NULL, &dataset));
    ferrocast_table_free(table);
    OK(ferrocast_trainer_new(dataset, NULL, &trainer));
    SAYS(ferrocast_dataset_describe(dataset, &text), "\"frequency\":\"D\"");
    SAYS(ferrocast_dataset_warnings(dataset, &text), "{\"code\":\"missing_values\",\"message\":");
    SAYS(ferrocast_trainer_warnings(trainer, &text), "missing_values");
    OK(ferrocast_dataset_status(dataset, &table));
    CHECK(*(const int64_t *)column_named(table, "missing").values == 1);
    ferrocast_table_free(table);
    OK(ferrocast_trainer_status(trainer, &table));
    CHECK(rows_with(table, "status") == 1);
    ferrocast_trainer_free(trainer);
    ferrocast_dataset_free(dataset);
}

static void a_fit_reports_its_curves_and_profile(void) {
    ferrocast_trainer *trainer = new_trainer("{" MODEL ", \"train\": {\"epochs\": 3}}");
    ferrocast_table *table;
    char *before, *after;
    OK(ferrocast_trainer_advance(trainer, 1, 0, NULL));
    OK(ferrocast_trainer_profile(trainer, &before));
    OK(ferrocast_trainer_fit(trainer, NULL, NULL));
    OK(ferrocast_trainer_profile(trainer, &after));
    OK(ferrocast_trainer_history(trainer, &table));
    CHECK(rows_with(table, "loss") == 3);
    OK(ferrocast_trainer_range_test(trainer, &table));
    CHECK(rows_with(table, "learning_rate") > 3);
    SAYS(ferrocast_trainer_summary(trainer, &text), "\"steps\"");
    ferrocast_trainer_free(trainer);

    double unchanged, longer;
    SAYS(ferrocast_profile_text(after, &text), "backward");
    SAYS(ferrocast_profile_compare_text(before, after, &text), "backward");
    SAYS(ferrocast_profile_compare(after, after, &unchanged, &text), "{");
    SAYS(ferrocast_profile_compare(before, after, &longer, &text), "backward");
    CHECK(longer > unchanged);
    ferrocast_string_free(before);
    FAILS(ferrocast_profile_compare_text("{}", after, &before), FORMAT, "`before`");
    ferrocast_string_free(after);
}

static void a_backtest_scores_every_origin(int32_t refit) {
    ferrocast_dataset *dataset = new_dataset();
    ferrocast_backtest *backtest;
    ferrocast_cancel_token *token;
    ferrocast_backtest_options options = {sizeof options, 3 * HORIZON, HORIZON, -1};
    FAILS(ferrocast_backtest_new(dataset, CONFIG, &options, &backtest), ARGUMENT, "`refit` is -1");
    options.refit = refit;
    OK(ferrocast_backtest_new(dataset, CONFIG, &options, &backtest));
    ferrocast_dataset_free(dataset);

    ferrocast_progress progress = {.size = sizeof progress};
    OK(ferrocast_cancel_token_new(&token));
    OK(ferrocast_cancel_token_cancel(token));
    OK(ferrocast_backtest_set_cancel_token(backtest, token));
    ferrocast_cancel_token_free(token);
    FAILS(ferrocast_backtest_advance(backtest, 0, 0, &progress), CANCELLED, "cancel");
    OK(ferrocast_backtest_set_cancel_token(backtest, NULL));
    while (progress.phase != FERROCAST_PHASE_DONE) OK(ferrocast_backtest_advance(backtest, 100, 0, &progress));

    ferrocast_table *table;
    OK(ferrocast_backtest_forecasts(backtest, &table));
    const double *actual = column_named(table, "actual").values, *forecast = column_named(table, "forecast").values;
    CHECK(column_named(table, "actual").rows == options.holdout);
    for (size_t row = 0; row < options.holdout; row++) {
        CHECK(actual[row] == truth(ROWS - options.holdout + row) && fabs(forecast[row] - actual[row]) < 1);
    }
    ferrocast_table_free(table);
    OK(ferrocast_backtest_by_step(backtest, &table));
    CHECK(rows_with(table, "mae") == HORIZON);
    OK(ferrocast_backtest_by_series(backtest, &table));
    CHECK(rows_with(table, "mae") == 1);
    SAYS(ferrocast_backtest_summary(backtest, &text), "\"baseline\"");
    SAYS(ferrocast_backtest_warnings(backtest, &text), "[]");
    SAYS(ferrocast_backtest_profile(backtest, &text), "ferrocast-profile");
    ferrocast_backtest_free(backtest);
}

// Makes each handle from the one before. All but the last are then freed in the order that `order` numbers.
static void free_in_order(int order) {
    ferrocast_table *table = new_table();
    ferrocast_dataset *dataset;
    ferrocast_trainer *trainer;
    ferrocast_model *model;
    ferrocast_predictor *predictor;
    ferrocast_forecast *forecast;
    OK(ferrocast_dataset_new(table, NULL, &dataset));
    OK(ferrocast_trainer_new(dataset, CONFIG, &trainer));
    OK(ferrocast_trainer_fit(trainer, NULL, NULL));
    OK(ferrocast_trainer_model(trainer, &model));
    OK(ferrocast_predictor_new(model, NULL, &predictor));
    OK(ferrocast_predictor_predict(predictor, table, NULL, &forecast));

    int handles[] = {0, 1, 2, 3, 4};
    for (int left = 5; left > 0; order /= left--) {
        switch (handles[order % left]) {
        case 0: ferrocast_table_free(table); break;
        case 1: ferrocast_dataset_free(dataset); break;
        case 2: ferrocast_trainer_free(trainer); break;
        case 3: ferrocast_model_free(model); break;
        case 4: ferrocast_predictor_free(predictor); break;
        }
        handles[order % left] = handles[left - 1];
    }
    CHECK(same_bits(points_of(forecast), expected));
}

int main(void) {
    the_forecast_continues_the_series();
    advancing_in_pieces_and_resuming_change_nothing();
    a_model_survives_a_file_and_bytes();
    a_warm_start_keeps_what_was_learnt();
    a_cancelled_fit_can_carry_on();
    a_callback_may_use_the_trainer_and_stop_it();
    warnings_and_status_are_data();
    a_fit_reports_its_curves_and_profile();
    a_backtest_scores_every_origin(FERROCAST_REFIT_NONE);
    a_backtest_scores_every_origin(FERROCAST_REFIT_WARM);
    a_backtest_scores_every_origin(FERROCAST_REFIT_FULL);
    for (int order = 0; order < 5 * 4 * 3 * 2; order++) free_in_order(order);
    return 0;
}
