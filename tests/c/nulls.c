// Every export, with NULL for each of its pointers in turn.
#include "check.h"

#include "arrow.h"

#define REFUSES(call, name) FAILS(call, ARGUMENT, "`" #name "` is NULL")

static ferrocast_table *table;
static ferrocast_dataset *dataset;
static ferrocast_cancel_token *token;
static ferrocast_trainer *trainer;
static ferrocast_model *model;
static ferrocast_predictor *predictor;
static ferrocast_forecast *forecast;
static ferrocast_backtest *backtest;
static char *profile;
static const ferrocast_backtest_options options = {sizeof options, 14, 7, FERROCAST_REFIT_NONE};

static union {
    char *text;
    uint8_t *bytes;
    ferrocast_table *table;
    ferrocast_dataset *dataset;
    ferrocast_trainer *trainer;
    ferrocast_model *model;
    ferrocast_predictor *predictor;
    ferrocast_forecast *forecast;
    ferrocast_backtest *backtest;
} out;

static int32_t lone_sum(float *values, size_t count, void *context) {
    (void)values, (void)count, (void)context;
    return 0;
}

static void a_required_pointer_is_named(void) {
    ferrocast_column column = plain("y", FERROCAST_TYPE_FLOAT64, 0, NULL, 0);
    ferrocast_progress progress = {.size = sizeof progress};
    struct ArrowArrayStream stream = {0};
    size_t size;
    double slowdown;

    REFUSES(ferrocast_devices(NULL), out);

    REFUSES(ferrocast_holidays(NULL, 0, 0, &out.table), region);
    REFUSES(ferrocast_holidays("US", 0, 0, NULL), out);
    REFUSES(ferrocast_holiday_regions(NULL), out);

    REFUSES(ferrocast_config_merge(NULL, NULL, NULL), out);
    REFUSES(ferrocast_config_schema(NULL), out);

    REFUSES(ferrocast_table_read(NULL, NULL, &out.table), path);
    REFUSES(ferrocast_table_read("file", NULL, NULL), out);
    REFUSES(ferrocast_table_from_bytes(NULL, 5, NULL, &out.table), bytes);
    REFUSES(ferrocast_table_from_bytes("bytes", 5, NULL, NULL), out);
    REFUSES(ferrocast_table_from_columns(NULL, 1, &out.table), columns);
    REFUSES(ferrocast_table_from_columns(&column, 1, NULL), out);
    REFUSES(ferrocast_table_from_arrow(NULL, &out.table), stream);
    REFUSES(ferrocast_table_from_arrow(&stream, NULL), out);
    REFUSES(ferrocast_table_shape(NULL, &size, &size), table);
    REFUSES(ferrocast_table_shape(table, NULL, &size), rows);
    REFUSES(ferrocast_table_shape(table, &size, NULL), columns);
    REFUSES(ferrocast_table_column(NULL, 0, &column), table);
    REFUSES(ferrocast_table_column(table, 0, NULL), column);
    REFUSES(ferrocast_table_to_arrow(NULL, &stream), table);
    REFUSES(ferrocast_table_to_arrow(table, NULL), stream);
    REFUSES(ferrocast_table_write(NULL, "file"), table);
    REFUSES(ferrocast_table_write(table, NULL), path);
    REFUSES(ferrocast_table_describe(NULL, &out.text), table);
    REFUSES(ferrocast_table_describe(table, NULL), out);
    REFUSES(ferrocast_table_warnings(NULL, &out.text), table);
    REFUSES(ferrocast_table_warnings(table, NULL), out);

    REFUSES(ferrocast_dataset_new(NULL, NULL, &out.dataset), table);
    REFUSES(ferrocast_dataset_new(table, NULL, NULL), out);
    const ferrocast_dataset *parts[] = {dataset, NULL};
    REFUSES(ferrocast_dataset_corpus(NULL, NULL, 1, &out.dataset), datasets);
    REFUSES(ferrocast_dataset_corpus(parts, NULL, 2, &out.dataset), datasets[1]);
    REFUSES(ferrocast_dataset_corpus(parts, NULL, 1, NULL), out);
    REFUSES(ferrocast_dataset_in_group(NULL, 0, 1, lone_sum, NULL, NULL, &out.dataset), dataset);
    REFUSES(ferrocast_dataset_in_group(dataset, 0, 1, NULL, NULL, NULL, &out.dataset), all_reduce);
    REFUSES(ferrocast_dataset_in_group(dataset, 0, 1, lone_sum, NULL, NULL, NULL), out);
    REFUSES(ferrocast_dataset_describe(NULL, &out.text), dataset);
    REFUSES(ferrocast_dataset_describe(dataset, NULL), out);
    REFUSES(ferrocast_dataset_warnings(NULL, &out.text), dataset);
    REFUSES(ferrocast_dataset_warnings(dataset, NULL), out);
    REFUSES(ferrocast_dataset_status(NULL, &out.table), dataset);
    REFUSES(ferrocast_dataset_status(dataset, NULL), out);

    REFUSES(ferrocast_cancel_token_new(NULL), out);
    REFUSES(ferrocast_cancel_token_cancel(NULL), token);
    REFUSES(ferrocast_cancel_token_reset(NULL), token);

    REFUSES(ferrocast_trainer_new(NULL, NULL, &out.trainer), dataset);
    REFUSES(ferrocast_trainer_new(dataset, NULL, NULL), out);
    REFUSES(ferrocast_trainer_warm(NULL, NULL, model, &out.trainer), dataset);
    REFUSES(ferrocast_trainer_warm(dataset, NULL, NULL, &out.trainer), model);
    REFUSES(ferrocast_trainer_warm(dataset, NULL, model, NULL), out);
    REFUSES(ferrocast_trainer_resume(NULL, NULL, "file", &out.trainer), dataset);
    REFUSES(ferrocast_trainer_resume(dataset, NULL, NULL, &out.trainer), path);
    REFUSES(ferrocast_trainer_resume(dataset, NULL, "file", NULL), out);
    REFUSES(ferrocast_trainer_set_cancel_token(NULL, token), trainer);
    REFUSES(ferrocast_trainer_set_validation(NULL, table), trainer);
    REFUSES(ferrocast_trainer_set_validation(trainer, NULL), table);
    REFUSES(ferrocast_trainer_advance(NULL, 1, 0, &progress), trainer);
    REFUSES(ferrocast_trainer_fit(NULL, NULL, NULL), trainer);
    REFUSES(ferrocast_trainer_progress(NULL, &progress), trainer);
    REFUSES(ferrocast_trainer_progress(trainer, NULL), progress);
    REFUSES(ferrocast_trainer_model(NULL, &out.model), trainer);
    REFUSES(ferrocast_trainer_model(trainer, NULL), out);
    REFUSES(ferrocast_trainer_save_checkpoint(NULL, "file"), trainer);
    REFUSES(ferrocast_trainer_save_checkpoint(trainer, NULL), path);
    REFUSES(ferrocast_trainer_warnings(NULL, &out.text), trainer);
    REFUSES(ferrocast_trainer_warnings(trainer, NULL), out);
    REFUSES(ferrocast_trainer_status(NULL, &out.table), trainer);
    REFUSES(ferrocast_trainer_status(trainer, NULL), out);
    REFUSES(ferrocast_trainer_history(NULL, &out.table), trainer);
    REFUSES(ferrocast_trainer_history(trainer, NULL), out);
    REFUSES(ferrocast_trainer_range_test(NULL, &out.table), trainer);
    REFUSES(ferrocast_trainer_range_test(trainer, NULL), out);
    REFUSES(ferrocast_trainer_summary(NULL, &out.text), trainer);
    REFUSES(ferrocast_trainer_summary(trainer, NULL), out);
    REFUSES(ferrocast_trainer_profile(NULL, &out.text), trainer);
    REFUSES(ferrocast_trainer_profile(trainer, NULL), out);

    REFUSES(ferrocast_model_load(NULL, &out.model), path);
    REFUSES(ferrocast_model_load("file", NULL), out);
    REFUSES(ferrocast_model_from_bytes(NULL, 5, &out.model), bytes);
    REFUSES(ferrocast_model_from_bytes("bytes", 5, NULL), out);
    REFUSES(ferrocast_model_from_tensors(NULL, NULL, 5, &out.model), bytes);
    REFUSES(ferrocast_model_from_tensors(NULL, "bytes", 5, NULL), out);
    REFUSES(ferrocast_model_config_for(NULL, table, NULL, &out.text), model);
    REFUSES(ferrocast_model_config_for(model, NULL, NULL, &out.text), table);
    REFUSES(ferrocast_model_config_for(model, table, NULL, NULL), out);
    REFUSES(ferrocast_model_dataset(NULL, table, NULL, &out.dataset), model);
    REFUSES(ferrocast_model_dataset(model, NULL, NULL, &out.dataset), table);
    REFUSES(ferrocast_model_dataset(model, table, NULL, NULL), out);
    REFUSES(ferrocast_model_save(NULL, "file"), model);
    REFUSES(ferrocast_model_save(model, NULL), path);
    REFUSES(ferrocast_model_to_bytes(NULL, &out.bytes, &size), model);
    REFUSES(ferrocast_model_to_bytes(model, NULL, &size), out);
    REFUSES(ferrocast_model_to_bytes(model, &out.bytes, NULL), size);
    REFUSES(ferrocast_model_config(NULL, &out.text), model);
    REFUSES(ferrocast_model_config(model, NULL), out);
    REFUSES(ferrocast_model_evaluate(NULL, table, &out.text), model);
    REFUSES(ferrocast_model_evaluate(model, NULL, &out.text), table);
    REFUSES(ferrocast_model_evaluate(model, table, NULL), out);
    REFUSES(ferrocast_model_describe(NULL, &out.text), model);
    REFUSES(ferrocast_model_describe(model, NULL), out);
    REFUSES(ferrocast_model_parameters(NULL, &out.table), model);
    REFUSES(ferrocast_model_parameters(model, NULL), out);
    REFUSES(ferrocast_model_seasons(NULL, &out.table), model);
    REFUSES(ferrocast_model_seasons(model, NULL), out);
    REFUSES(ferrocast_model_predict(NULL, table, NULL, &out.forecast), model);
    REFUSES(ferrocast_model_predict(model, NULL, NULL, &out.forecast), history);
    REFUSES(ferrocast_model_predict(model, table, NULL, NULL), out);

    REFUSES(ferrocast_predictor_new(NULL, NULL, &out.predictor), model);
    REFUSES(ferrocast_predictor_new(model, NULL, NULL), out);
    REFUSES(ferrocast_predictor_predict(NULL, table, NULL, &out.forecast), predictor);
    REFUSES(ferrocast_predictor_predict(predictor, NULL, NULL, &out.forecast), history);
    REFUSES(ferrocast_predictor_predict(predictor, table, NULL, NULL), out);
    REFUSES(ferrocast_predictor_hindcast(NULL, table, &out.forecast), predictor);
    REFUSES(ferrocast_predictor_hindcast(predictor, NULL, &out.forecast), history);
    REFUSES(ferrocast_predictor_hindcast(predictor, table, NULL), out);
    REFUSES(ferrocast_predictor_config(NULL, &out.text), predictor);
    REFUSES(ferrocast_predictor_config(predictor, NULL), out);

    REFUSES(ferrocast_forecast_table(NULL, &out.table), forecast);
    REFUSES(ferrocast_forecast_table(forecast, NULL), out);
    REFUSES(ferrocast_forecast_components(NULL, NAN, &out.table), forecast);
    REFUSES(ferrocast_forecast_components(forecast, NAN, NULL), out);
    REFUSES(ferrocast_forecast_paths(NULL, &out.table), forecast);
    REFUSES(ferrocast_forecast_paths(forecast, NULL), out);
    REFUSES(ferrocast_forecast_importances(NULL, &out.table), forecast);
    REFUSES(ferrocast_forecast_importances(forecast, NULL), out);
    REFUSES(ferrocast_forecast_attention(NULL, &out.table), forecast);
    REFUSES(ferrocast_forecast_attention(forecast, NULL), out);
    REFUSES(ferrocast_forecast_warnings(NULL, &out.text), forecast);
    REFUSES(ferrocast_forecast_warnings(forecast, NULL), out);
    REFUSES(ferrocast_forecast_status(NULL, &out.table), forecast);
    REFUSES(ferrocast_forecast_status(forecast, NULL), out);
    REFUSES(ferrocast_forecast_history(NULL, &out.table), forecast);
    REFUSES(ferrocast_forecast_history(forecast, NULL), out);

    REFUSES(ferrocast_backtest_new(NULL, NULL, &options, &out.backtest), dataset);
    REFUSES(ferrocast_backtest_new(dataset, NULL, NULL, &out.backtest), options);
    REFUSES(ferrocast_backtest_new(dataset, NULL, &options, NULL), out);
    REFUSES(ferrocast_backtest_from_model(NULL, NULL, &options, model, &out.backtest), dataset);
    REFUSES(ferrocast_backtest_from_model(dataset, NULL, NULL, model, &out.backtest), options);
    REFUSES(ferrocast_backtest_from_model(dataset, NULL, &options, NULL, &out.backtest), model);
    REFUSES(ferrocast_backtest_from_model(dataset, NULL, &options, model, NULL), out);
    REFUSES(ferrocast_backtest_set_cancel_token(NULL, token), backtest);
    REFUSES(ferrocast_backtest_advance(NULL, 1, 0, &progress), backtest);
    REFUSES(ferrocast_backtest_warnings(NULL, &out.text), backtest);
    REFUSES(ferrocast_backtest_warnings(backtest, NULL), out);
    REFUSES(ferrocast_backtest_summary(NULL, &out.text), backtest);
    REFUSES(ferrocast_backtest_summary(backtest, NULL), out);
    REFUSES(ferrocast_backtest_forecasts(NULL, &out.table), backtest);
    REFUSES(ferrocast_backtest_forecasts(backtest, NULL), out);
    REFUSES(ferrocast_backtest_by_series(NULL, &out.table), backtest);
    REFUSES(ferrocast_backtest_by_series(backtest, NULL), out);
    REFUSES(ferrocast_backtest_by_step(NULL, &out.table), backtest);
    REFUSES(ferrocast_backtest_by_step(backtest, NULL), out);
    REFUSES(ferrocast_backtest_profile(NULL, &out.text), backtest);
    REFUSES(ferrocast_backtest_profile(backtest, NULL), out);

    REFUSES(ferrocast_profile_text(NULL, &out.text), profile);
    REFUSES(ferrocast_profile_text(profile, NULL), out);
    REFUSES(ferrocast_profile_compare(NULL, profile, &slowdown, &out.text), before);
    REFUSES(ferrocast_profile_compare(profile, NULL, &slowdown, &out.text), after);
    REFUSES(ferrocast_profile_compare(profile, profile, NULL, &out.text), slowdown);
    REFUSES(ferrocast_profile_compare(profile, profile, &slowdown, NULL), out);
    REFUSES(ferrocast_profile_compare_text(NULL, profile, &out.text), before);
    REFUSES(ferrocast_profile_compare_text(profile, NULL, &out.text), after);
    REFUSES(ferrocast_profile_compare_text(profile, profile, NULL), out);
}

static void a_loader_names_its_pointers_too(void) {
    ferrocast_source *source;
    ferrocast_loader *loader;
    ferrocast_epoch *epoch;
    ferrocast_batch *batch;
    ferrocast_array array = {.size = sizeof array};
    struct DLManagedTensorVersioned *tensor;
    struct DLManagedTensor *legacy;
    const int64_t item = 0;
    uint64_t remaining;

    REFUSES(ferrocast_source_from_dataset(NULL, NULL, &source), dataset);
    REFUSES(ferrocast_source_from_dataset(dataset, NULL, NULL), out);
    REFUSES(ferrocast_source_from_spans(NULL, 1, "{}", &source), arrays);
    REFUSES(ferrocast_source_from_spans(NULL, 0, NULL, &source), spec);
    REFUSES(ferrocast_source_from_spans(NULL, 0, "{}", NULL), out);
    REFUSES(ferrocast_source_from_samples(NULL, 1, NULL, &source), arrays);
    REFUSES(ferrocast_source_from_samples(NULL, 0, NULL, NULL), out);
    OK(ferrocast_source_from_dataset(dataset, NULL, &source));

    REFUSES(ferrocast_loader_new(NULL, NULL, NULL, 0, &loader), source);
    REFUSES(ferrocast_loader_new(source, NULL, NULL, 1, &loader), weights);
    REFUSES(ferrocast_loader_new(source, NULL, NULL, 0, NULL), out);
    OK(ferrocast_loader_new(source, NULL, NULL, 0, &loader));
    REFUSES(ferrocast_loader_describe(NULL, &out.text), loader);
    REFUSES(ferrocast_loader_describe(loader, NULL), out);
    REFUSES(ferrocast_loader_set_epoch(NULL, 0), loader);
    REFUSES(ferrocast_loader_position(NULL, &out.text), loader);
    REFUSES(ferrocast_loader_position(loader, NULL), out);
    REFUSES(ferrocast_loader_restore(NULL, "{}"), loader);
    REFUSES(ferrocast_loader_restore(loader, NULL), position);
    REFUSES(ferrocast_loader_begin(NULL, &epoch), loader);
    REFUSES(ferrocast_loader_begin(loader, NULL), out);
    REFUSES(ferrocast_loader_begin_chosen(NULL, &epoch), loader);
    REFUSES(ferrocast_loader_begin_chosen(loader, NULL), out);
    OK(ferrocast_loader_begin(loader, &epoch));

    REFUSES(ferrocast_epoch_remaining(NULL, &remaining), epoch);
    REFUSES(ferrocast_epoch_remaining(epoch, NULL), out);
    REFUSES(ferrocast_epoch_submit(NULL, &item, 1, NULL), epoch);
    REFUSES(ferrocast_epoch_submit(epoch, NULL, 1, NULL), items);
    REFUSES(ferrocast_epoch_next(NULL, 0, &batch), epoch);
    REFUSES(ferrocast_epoch_next(epoch, 0, NULL), out);
    OK(ferrocast_epoch_next(epoch, 0, &batch));

    REFUSES(ferrocast_batch_array(NULL, 0, &array), batch);
    REFUSES(ferrocast_batch_array(batch, 0, NULL), array);
    CHECK(ferrocast_batch_gpu(NULL) == -1 && ferrocast_batch_gpu(batch) == -1);
    REFUSES(ferrocast_batch_use_on(NULL, NULL), batch);
    REFUSES(ferrocast_batch_to_dlpack(NULL, 0, &tensor), batch);
    REFUSES(ferrocast_batch_to_dlpack(batch, 0, NULL), out);
    REFUSES(ferrocast_batch_to_legacy_dlpack(NULL, 0, &legacy), batch);
    REFUSES(ferrocast_batch_to_legacy_dlpack(batch, 0, NULL), out);

    ferrocast_source_free(source);
    ferrocast_loader_free(loader);
    ferrocast_epoch_free(epoch);
    ferrocast_batch_free(batch);
}

static void so_do_a_preparer_and_a_forecast_in_parts(void) {
    ferrocast_preparer *preparer;
    ferrocast_parts *parts;
    REFUSES(ferrocast_dataset_open(NULL, &out.dataset), path);
    REFUSES(ferrocast_dataset_open("folder", NULL), out);
    REFUSES(ferrocast_preparer_new(NULL, NULL, &preparer), path);
    REFUSES(ferrocast_preparer_new("folder", NULL, NULL), out);
    REFUSES(ferrocast_preparer_append(NULL, NULL, &preparer), path);
    REFUSES(ferrocast_preparer_append("folder", NULL, NULL), out);
    OK(ferrocast_preparer_new("folder", NULL, &preparer));
    REFUSES(ferrocast_preparer_set_cancel_token(NULL, token), preparer);
    OK(ferrocast_preparer_set_cancel_token(preparer, NULL));
    REFUSES(ferrocast_preparer_add_path(NULL, "file"), preparer);
    REFUSES(ferrocast_preparer_add_path(preparer, NULL), path);
    REFUSES(ferrocast_preparer_add_table(NULL, table), preparer);
    REFUSES(ferrocast_preparer_add_table(preparer, NULL), table);
    REFUSES(ferrocast_preparer_finish(NULL, &out.dataset), preparer);
    REFUSES(ferrocast_preparer_finish(preparer, NULL), out);
    REFUSES(ferrocast_preparer_progress(NULL, &out.text), preparer);
    REFUSES(ferrocast_preparer_progress(preparer, NULL), out);
    ferrocast_preparer_free(preparer);
    ferrocast_preparer_free(NULL);

    REFUSES(ferrocast_predictor_dataset(NULL, table, &out.dataset), predictor);
    REFUSES(ferrocast_predictor_dataset(predictor, NULL, &out.dataset), history);
    REFUSES(ferrocast_predictor_dataset(predictor, table, NULL), out);
    REFUSES(ferrocast_predictor_predict_dataset(NULL, dataset, NULL, &out.forecast), predictor);
    REFUSES(ferrocast_predictor_predict_dataset(predictor, NULL, NULL, &out.forecast), history);
    REFUSES(ferrocast_predictor_predict_dataset(predictor, dataset, NULL, NULL), out);
    REFUSES(ferrocast_predictor_hindcast_dataset(NULL, dataset, &out.forecast), predictor);
    REFUSES(ferrocast_predictor_hindcast_dataset(predictor, NULL, &out.forecast), history);
    REFUSES(ferrocast_predictor_hindcast_dataset(predictor, dataset, NULL), out);
    REFUSES(ferrocast_predictor_predict_parts(NULL, dataset, NULL, 0, &parts), predictor);
    REFUSES(ferrocast_predictor_predict_parts(predictor, NULL, NULL, 0, &parts), history);
    REFUSES(ferrocast_predictor_predict_parts(predictor, dataset, NULL, 0, NULL), out);
    REFUSES(ferrocast_predictor_hindcast_parts(NULL, dataset, 0, &parts), predictor);
    REFUSES(ferrocast_predictor_hindcast_parts(predictor, NULL, 0, &parts), history);
    REFUSES(ferrocast_predictor_hindcast_parts(predictor, dataset, 0, NULL), out);
    OK(ferrocast_predictor_hindcast_parts(predictor, dataset, 0, &parts));
    REFUSES(ferrocast_parts_next(NULL, &out.forecast), parts);
    REFUSES(ferrocast_parts_next(parts, NULL), out);
    ferrocast_parts_free(parts);
    ferrocast_parts_free(NULL);
}

static void a_failure_clears_the_output(void) {
    out.table = table;
    REFUSES(ferrocast_table_read(NULL, NULL, &out.table), path);
    CHECK(out.table == NULL);
}

static void an_optional_pointer_may_be_null(void) {
    OK(ferrocast_config_check(NULL));
    OK(ferrocast_trainer_set_cancel_token(trainer, NULL));
    OK(ferrocast_trainer_advance(trainer, 1, 0, NULL));
    OK(ferrocast_backtest_set_cancel_token(backtest, NULL));
    OK(ferrocast_backtest_advance(backtest, 1, 0, NULL));
    CHECK(ferrocast_error_code(NULL) == 0);
    CHECK(strcmp(ferrocast_error_message(NULL), "") == 0);
    ferrocast_bytes_free(NULL, 0);
    ferrocast_error_free(NULL);
    ferrocast_string_free(NULL);
    ferrocast_table_free(NULL);
    ferrocast_dataset_free(NULL);
    ferrocast_cancel_token_free(NULL);
    ferrocast_trainer_free(NULL);
    ferrocast_model_free(NULL);
    ferrocast_predictor_free(NULL);
    ferrocast_forecast_free(NULL);
    ferrocast_backtest_free(NULL);
    CHECK(ferrocast_batch_fields(NULL) == 0);
    ferrocast_source_free(NULL);
    ferrocast_loader_free(NULL);
    ferrocast_epoch_free(NULL);
    ferrocast_batch_free(NULL);
}

int main(void) {
    CHECK(ferrocast_abi_version() == FERROCAST_ABI_VERSION);
    CHECK(strchr(ferrocast_version(), '.'));

    table = new_table();
    dataset = new_dataset();
    trainer = new_trainer(CONFIG);
    model = finish(new_trainer(CONFIG));
    OK(ferrocast_cancel_token_new(&token));
    OK(ferrocast_predictor_new(model, NULL, &predictor));
    OK(ferrocast_model_predict(model, table, NULL, &forecast));
    OK(ferrocast_backtest_new(dataset, CONFIG, &options, &backtest));
    OK(ferrocast_trainer_profile(trainer, &profile));

    a_required_pointer_is_named();
    a_loader_names_its_pointers_too();
    so_do_a_preparer_and_a_forecast_in_parts();
    a_failure_clears_the_output();
    an_optional_pointer_may_be_null();

    ferrocast_string_free(profile);
    ferrocast_backtest_free(backtest);
    ferrocast_forecast_free(forecast);
    ferrocast_predictor_free(predictor);
    ferrocast_cancel_token_free(token);
    ferrocast_model_free(model);
    ferrocast_trainer_free(trainer);
    ferrocast_dataset_free(dataset);
    ferrocast_table_free(table);
    return 0;
}
