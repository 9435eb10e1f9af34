// A dataset on disk: preparing it, appending to it, and forecasting from it at once and in parts.
#include "check.h"

static ferrocast_dataset *prepare(void) {
    ferrocast_table *table = new_table();
    ferrocast_preparer *preparer, *second;
    ferrocast_dataset *dataset, *again;
    OK(ferrocast_preparer_new("sales", NULL, &preparer));
    FAILS(ferrocast_preparer_new("sales", NULL, &second), BUSY, "");
    SAYS(ferrocast_preparer_progress(preparer, &text), "reading");
    OK(ferrocast_preparer_add_table(preparer, table));
    FAILS(ferrocast_dataset_open("sales", &dataset), NOT_FOUND, "");
    OK(ferrocast_preparer_finish(preparer, &dataset));
    FAILS(ferrocast_preparer_finish(preparer, &again), ARGUMENT, "has finished");
    FAILS(ferrocast_preparer_add_table(preparer, table), ARGUMENT, "has finished");
    ferrocast_preparer_free(preparer);
    ferrocast_table_free(table);
    return dataset;
}

static void append(int cancel) {
    FILE *file = fopen("more.csv", "w");
    CHECK(file && fputs("ds,y\n2024-10-07,114\n", file) >= 0 && fclose(file) == 0);
    ferrocast_cancel_token *token;
    ferrocast_preparer *preparer;
    ferrocast_dataset *dataset;
    OK(ferrocast_cancel_token_new(&token));
    OK(ferrocast_preparer_append("sales", NULL, &preparer));
    OK(ferrocast_preparer_set_cancel_token(preparer, token));
    OK(ferrocast_preparer_add_path(preparer, "more.csv"));
    if (cancel) {
        OK(ferrocast_cancel_token_cancel(token));
        FAILS(ferrocast_preparer_finish(preparer, &dataset), CANCELLED, "");
    } else {
        OK(ferrocast_preparer_finish(preparer, &dataset));
    }
    ferrocast_dataset_free(dataset);
    ferrocast_preparer_free(preparer);
    ferrocast_cancel_token_free(token);
    OK(ferrocast_dataset_open("sales", &dataset));
    SAYS(ferrocast_dataset_describe(dataset, &text), cancel ? "\"rows\":280" : "\"rows\":281");
    ferrocast_dataset_free(dataset);
}

int main(void) {
    ferrocast_dataset *dataset = prepare();
    append(1);
    append(0);

    ferrocast_trainer *trainer;
    ferrocast_predictor *predictor;
    ferrocast_parts *parts;
    ferrocast_forecast *forecast;
    OK(ferrocast_trainer_new(dataset, CONFIG, &trainer));
    ferrocast_model *model = finish(trainer);
    OK(ferrocast_predictor_new(model, NULL, &predictor));
    const points expected = forecast_of(model);
    CHECK(near_truth(expected));
    OK(ferrocast_predictor_predict_dataset(predictor, dataset, NULL, &forecast));
    CHECK(same_bits(points_of(forecast), expected));

    OK(ferrocast_predictor_predict_parts(predictor, dataset, NULL, 0, &parts));
    ferrocast_predictor_free(predictor);
    ferrocast_dataset_free(dataset);
    OK(ferrocast_parts_next(parts, &forecast));
    CHECK(same_bits(points_of(forecast), expected));
    OK(ferrocast_parts_next(parts, &forecast));
    CHECK(forecast == NULL);
    ferrocast_parts_free(parts);
    return 0;
}
