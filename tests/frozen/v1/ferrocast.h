// The first release's header, without its comments.
#ifndef FERROCAST_H
#define FERROCAST_H
#include <stddef.h>
#include <stdint.h>
struct ArrowArrayStream;
struct DLManagedTensor;
struct DLManagedTensorVersioned;
#define FERROCAST_ABI_VERSION 1
#define FERROCAST_ERROR_ARGUMENT 1
#define FERROCAST_ERROR_CONFIG 2
#define FERROCAST_ERROR_DATA 3
#define FERROCAST_ERROR_NOT_FOUND 4
#define FERROCAST_ERROR_IO 5
#define FERROCAST_ERROR_FORMAT 6
#define FERROCAST_ERROR_DIVERGED 7
#define FERROCAST_ERROR_CANCELLED 8
#define FERROCAST_ERROR_BUSY 9
#define FERROCAST_ERROR_LIMIT 10
#define FERROCAST_ERROR_DEVICE 11
#define FERROCAST_ERROR_INTERNAL 12
#define FERROCAST_ERROR_GROUP 13
#define FERROCAST_TYPE_FLOAT64 1
#define FERROCAST_TYPE_INT64 2
#define FERROCAST_TYPE_TEXT 3
#define FERROCAST_TYPE_TIME 4
#define FERROCAST_UNIT_DAYS 1
#define FERROCAST_UNIT_SECONDS 2
#define FERROCAST_UNIT_MILLISECONDS 3
#define FERROCAST_UNIT_MICROSECONDS 4
#define FERROCAST_UNIT_NANOSECONDS 5
#define FERROCAST_PHASE_RANGE_TEST 0
#define FERROCAST_PHASE_TRAINING 1
#define FERROCAST_PHASE_DONE 2
#define FERROCAST_REFIT_NONE 0
#define FERROCAST_REFIT_WARM 1
#define FERROCAST_REFIT_FULL 2
#define FERROCAST_DTYPE_BOOL 1
#define FERROCAST_DTYPE_INT8 2
#define FERROCAST_DTYPE_INT16 3
#define FERROCAST_DTYPE_INT32 4
#define FERROCAST_DTYPE_INT64 5
#define FERROCAST_DTYPE_UINT8 6
#define FERROCAST_DTYPE_UINT16 7
#define FERROCAST_DTYPE_UINT32 8
#define FERROCAST_DTYPE_UINT64 9
#define FERROCAST_DTYPE_FLOAT16 10
#define FERROCAST_DTYPE_FLOAT32 11
#define FERROCAST_DTYPE_FLOAT64 12
typedef struct ferrocast_backtest ferrocast_backtest;
typedef struct ferrocast_batch ferrocast_batch;
typedef struct ferrocast_cancel_token ferrocast_cancel_token;
typedef struct ferrocast_dataset ferrocast_dataset;
typedef struct ferrocast_epoch ferrocast_epoch;
typedef struct ferrocast_error ferrocast_error;
typedef struct ferrocast_forecast ferrocast_forecast;
typedef struct ferrocast_loader ferrocast_loader;
typedef struct ferrocast_model ferrocast_model;
typedef struct ferrocast_parts ferrocast_parts;
typedef struct ferrocast_predictor ferrocast_predictor;
typedef struct ferrocast_preparer ferrocast_preparer;
typedef struct ferrocast_source ferrocast_source;
typedef struct ferrocast_table ferrocast_table;
typedef struct ferrocast_trainer ferrocast_trainer;
typedef struct {
    size_t size;
    const char *name;
    int32_t type;
    int32_t unit;
    const char *zone;
    const void *values;
    size_t rows;
} ferrocast_column;
typedef int32_t (*ferrocast_all_reduce)(float *values, size_t count, void *context);
typedef void (*ferrocast_release)(void *context);
typedef struct {
    size_t size;
    int32_t phase;
    uint64_t step;
    uint64_t total_steps;
    uint64_t epoch;
    uint64_t total_epochs;
    double loss;
    double validation_loss;
    double learning_rate;
    double seconds;
} ferrocast_progress;
typedef int32_t (*ferrocast_callback)(const ferrocast_progress *progress, void *context);
typedef struct {
    size_t size;
    size_t holdout;
    size_t stride;
    int32_t refit;
} ferrocast_backtest_options;
typedef struct {
    size_t size;
    const char *name;
    int32_t dtype;
    size_t rank;
    const int64_t *shape;
    const void *data;
} ferrocast_array;
#ifdef __cplusplus
extern "C" {
#endif
uint32_t ferrocast_abi_version(void);
const char *ferrocast_version(void);
ferrocast_error *ferrocast_devices(char **out);
void ferrocast_string_free(char *string);
void ferrocast_bytes_free(uint8_t *bytes, size_t size);
int32_t ferrocast_error_code(const ferrocast_error *error);
const char *ferrocast_error_message(const ferrocast_error *error);
void ferrocast_error_free(ferrocast_error *error);
ferrocast_error *ferrocast_config_check(const char *config);
ferrocast_error *ferrocast_config_merge(const char *config, const char *changes, char **out);
ferrocast_error *ferrocast_config_schema(char **out);
ferrocast_error *ferrocast_table_read(const char *path, const char *config, ferrocast_table **out);
ferrocast_error *ferrocast_table_from_bytes(const void *bytes, size_t size, const char *config, ferrocast_table **out);
ferrocast_error *ferrocast_table_from_columns(const ferrocast_column *columns, size_t count, ferrocast_table **out);
ferrocast_error *ferrocast_table_from_arrow(struct ArrowArrayStream *stream, ferrocast_table **out);
ferrocast_error *ferrocast_table_shape(const ferrocast_table *table, size_t *rows, size_t *columns);
ferrocast_error *ferrocast_table_column(const ferrocast_table *table, size_t index, ferrocast_column *column);
ferrocast_error *ferrocast_table_to_arrow(const ferrocast_table *table, struct ArrowArrayStream *stream);
ferrocast_error *ferrocast_table_write(const ferrocast_table *table, const char *path);
ferrocast_error *ferrocast_table_describe(const ferrocast_table *table, char **out);
ferrocast_error *ferrocast_table_warnings(const ferrocast_table *table, char **out);
void ferrocast_table_free(ferrocast_table *table);
ferrocast_error *ferrocast_dataset_new(const ferrocast_table *table, const char *config, ferrocast_dataset **out);
ferrocast_error *ferrocast_dataset_open(const char *path, ferrocast_dataset **out);
ferrocast_error *ferrocast_dataset_corpus(const ferrocast_dataset *const *datasets, const double *weights, size_t count,
    ferrocast_dataset **out);
ferrocast_error *ferrocast_dataset_describe(const ferrocast_dataset *dataset, char **out);
ferrocast_error *ferrocast_dataset_warnings(const ferrocast_dataset *dataset, char **out);
ferrocast_error *ferrocast_dataset_status(const ferrocast_dataset *dataset, ferrocast_table **out);
void ferrocast_dataset_free(ferrocast_dataset *dataset);
ferrocast_error *ferrocast_dataset_in_group(const ferrocast_dataset *dataset, size_t rank, size_t world_size,
    ferrocast_all_reduce all_reduce, ferrocast_release release, void *context, ferrocast_dataset **out);
ferrocast_error *ferrocast_cancel_token_new(ferrocast_cancel_token **out);
ferrocast_error *ferrocast_cancel_token_cancel(const ferrocast_cancel_token *token);
ferrocast_error *ferrocast_cancel_token_reset(const ferrocast_cancel_token *token);
void ferrocast_cancel_token_free(ferrocast_cancel_token *token);
ferrocast_error *ferrocast_trainer_new(const ferrocast_dataset *dataset, const char *config, ferrocast_trainer **out);
ferrocast_error *ferrocast_trainer_warm(const ferrocast_dataset *dataset, const char *changes, const ferrocast_model
    *model, ferrocast_trainer **out);
ferrocast_error *ferrocast_trainer_resume(const ferrocast_dataset *dataset, const char *config, const char *path,
    ferrocast_trainer **out);
ferrocast_error *ferrocast_trainer_set_cancel_token(ferrocast_trainer *trainer, const ferrocast_cancel_token *token);
ferrocast_error *ferrocast_trainer_set_validation(ferrocast_trainer *trainer, const ferrocast_table *table);
ferrocast_error *ferrocast_trainer_advance(ferrocast_trainer *trainer, uint64_t max_steps, uint64_t max_ms,
    ferrocast_progress *progress);
ferrocast_error *ferrocast_trainer_fit(ferrocast_trainer *trainer, ferrocast_callback callback, void *context);
ferrocast_error *ferrocast_trainer_progress(const ferrocast_trainer *trainer, ferrocast_progress *progress);
ferrocast_error *ferrocast_trainer_model(const ferrocast_trainer *trainer, ferrocast_model **out);
ferrocast_error *ferrocast_trainer_save_checkpoint(ferrocast_trainer *trainer, const char *path);
ferrocast_error *ferrocast_trainer_warnings(const ferrocast_trainer *trainer, char **out);
ferrocast_error *ferrocast_trainer_status(const ferrocast_trainer *trainer, ferrocast_table **out);
ferrocast_error *ferrocast_trainer_history(const ferrocast_trainer *trainer, ferrocast_table **out);
ferrocast_error *ferrocast_trainer_range_test(const ferrocast_trainer *trainer, ferrocast_table **out);
ferrocast_error *ferrocast_trainer_summary(const ferrocast_trainer *trainer, char **out);
ferrocast_error *ferrocast_trainer_profile(const ferrocast_trainer *trainer, char **out);
void ferrocast_trainer_free(ferrocast_trainer *trainer);
ferrocast_error *ferrocast_preparer_new(const char *path, const char *config, ferrocast_preparer **out);
ferrocast_error *ferrocast_preparer_append(const char *path, const char *config, ferrocast_preparer **out);
ferrocast_error *ferrocast_preparer_set_cancel_token(ferrocast_preparer *preparer, const ferrocast_cancel_token *token);
ferrocast_error *ferrocast_preparer_add_path(ferrocast_preparer *preparer, const char *path);
ferrocast_error *ferrocast_preparer_add_table(ferrocast_preparer *preparer, const ferrocast_table *table);
ferrocast_error *ferrocast_preparer_finish(ferrocast_preparer *preparer, ferrocast_dataset **out);
ferrocast_error *ferrocast_preparer_progress(const ferrocast_preparer *preparer, char **out);
void ferrocast_preparer_free(ferrocast_preparer *preparer);
ferrocast_error *ferrocast_model_load(const char *path, ferrocast_model **out);
ferrocast_error *ferrocast_model_from_bytes(const void *bytes, size_t size, ferrocast_model **out);
ferrocast_error *ferrocast_model_from_tensors(const char *config, const void *bytes, size_t size, ferrocast_model
    **out);
ferrocast_error *ferrocast_model_save(const ferrocast_model *model, const char *path);
ferrocast_error *ferrocast_model_to_bytes(const ferrocast_model *model, uint8_t **out, size_t *size);
ferrocast_error *ferrocast_model_config(const ferrocast_model *model, char **out);
ferrocast_error *ferrocast_model_config_for(const ferrocast_model *model, const ferrocast_table *table, const char
    *changes, char **out);
ferrocast_error *ferrocast_model_dataset(const ferrocast_model *model, const ferrocast_table *table, const char
    *changes, ferrocast_dataset **out);
ferrocast_error *ferrocast_model_describe(const ferrocast_model *model, char **out);
ferrocast_error *ferrocast_model_parameters(const ferrocast_model *model, ferrocast_table **out);
ferrocast_error *ferrocast_model_seasons(const ferrocast_model *model, ferrocast_table **out);
ferrocast_error *ferrocast_model_predict(const ferrocast_model *model, const ferrocast_table *history, const
    ferrocast_table *future, ferrocast_forecast **out);
ferrocast_error *ferrocast_model_evaluate(const ferrocast_model *model, const ferrocast_table *table, char **out);
void ferrocast_model_free(ferrocast_model *model);
ferrocast_error *ferrocast_predictor_new(const ferrocast_model *model, const char *changes, ferrocast_predictor **out);
ferrocast_error *ferrocast_predictor_predict(ferrocast_predictor *predictor, const ferrocast_table *history, const
    ferrocast_table *future, ferrocast_forecast **out);
ferrocast_error *ferrocast_predictor_hindcast(ferrocast_predictor *predictor, const ferrocast_table *history,
    ferrocast_forecast **out);
ferrocast_error *ferrocast_predictor_predict_dataset(ferrocast_predictor *predictor, const ferrocast_dataset *history,
    const ferrocast_table *future, ferrocast_forecast **out);
ferrocast_error *ferrocast_predictor_hindcast_dataset(ferrocast_predictor *predictor, const ferrocast_dataset *history,
    ferrocast_forecast **out);
ferrocast_error *ferrocast_predictor_dataset(const ferrocast_predictor *predictor, const ferrocast_table *history,
    ferrocast_dataset **out);
ferrocast_error *ferrocast_predictor_config(const ferrocast_predictor *predictor, char **out);
void ferrocast_predictor_free(ferrocast_predictor *predictor);
ferrocast_error *ferrocast_forecast_table(const ferrocast_forecast *forecast, ferrocast_table **out);
ferrocast_error *ferrocast_forecast_components(const ferrocast_forecast *forecast, double quantile, ferrocast_table
    **out);
ferrocast_error *ferrocast_forecast_paths(const ferrocast_forecast *forecast, ferrocast_table **out);
ferrocast_error *ferrocast_forecast_importances(const ferrocast_forecast *forecast, ferrocast_table **out);
ferrocast_error *ferrocast_forecast_attention(const ferrocast_forecast *forecast, ferrocast_table **out);
ferrocast_error *ferrocast_forecast_warnings(const ferrocast_forecast *forecast, char **out);
ferrocast_error *ferrocast_forecast_status(const ferrocast_forecast *forecast, ferrocast_table **out);
ferrocast_error *ferrocast_forecast_history(const ferrocast_forecast *forecast, ferrocast_table **out);
void ferrocast_forecast_free(ferrocast_forecast *forecast);
ferrocast_error *ferrocast_predictor_predict_parts(const ferrocast_predictor *predictor, const ferrocast_dataset
    *history, const ferrocast_table *future, size_t rows, ferrocast_parts **out);
ferrocast_error *ferrocast_predictor_hindcast_parts(const ferrocast_predictor *predictor, const ferrocast_dataset
    *history, size_t rows, ferrocast_parts **out);
ferrocast_error *ferrocast_parts_next(ferrocast_parts *parts, ferrocast_forecast **out);
void ferrocast_parts_free(ferrocast_parts *parts);
ferrocast_error *ferrocast_backtest_new(const ferrocast_dataset *dataset, const char *config, const
    ferrocast_backtest_options *options, ferrocast_backtest **out);
ferrocast_error *ferrocast_backtest_from_model(const ferrocast_dataset *dataset, const char *changes, const
    ferrocast_backtest_options *options, const ferrocast_model *model, ferrocast_backtest **out);
ferrocast_error *ferrocast_backtest_set_cancel_token(ferrocast_backtest *backtest, const ferrocast_cancel_token *token);
ferrocast_error *ferrocast_backtest_advance(ferrocast_backtest *backtest, uint64_t max_steps, uint64_t max_ms,
    ferrocast_progress *progress);
ferrocast_error *ferrocast_backtest_warnings(const ferrocast_backtest *backtest, char **out);
ferrocast_error *ferrocast_backtest_summary(const ferrocast_backtest *backtest, char **out);
ferrocast_error *ferrocast_backtest_forecasts(const ferrocast_backtest *backtest, ferrocast_table **out);
ferrocast_error *ferrocast_backtest_by_series(const ferrocast_backtest *backtest, ferrocast_table **out);
ferrocast_error *ferrocast_backtest_by_step(const ferrocast_backtest *backtest, ferrocast_table **out);
ferrocast_error *ferrocast_backtest_profile(const ferrocast_backtest *backtest, char **out);
void ferrocast_backtest_free(ferrocast_backtest *backtest);
ferrocast_error *ferrocast_profile_text(const char *profile, char **out);
ferrocast_error *ferrocast_profile_compare(const char *before, const char *after, double *slowdown, char **out);
ferrocast_error *ferrocast_profile_compare_text(const char *before, const char *after, char **out);
ferrocast_error *ferrocast_source_from_dataset(const ferrocast_dataset *dataset, const char *options, ferrocast_source
    **out);
void ferrocast_source_free(ferrocast_source *source);
ferrocast_error *ferrocast_source_from_samples(const ferrocast_array *arrays, size_t count, const char *options,
    ferrocast_source **out);
ferrocast_error *ferrocast_source_from_spans(const ferrocast_array *arrays, size_t count, const char *spec,
    ferrocast_source **out);
ferrocast_error *ferrocast_loader_new(const ferrocast_source *source, const char *options, const double *weights, size_t
    weight_count, ferrocast_loader **out);
ferrocast_error *ferrocast_loader_describe(const ferrocast_loader *loader, char **out);
ferrocast_error *ferrocast_loader_begin(const ferrocast_loader *loader, ferrocast_epoch **out);
ferrocast_error *ferrocast_loader_begin_chosen(const ferrocast_loader *loader, ferrocast_epoch **out);
ferrocast_error *ferrocast_loader_set_epoch(const ferrocast_loader *loader, uint64_t epoch);
ferrocast_error *ferrocast_loader_position(const ferrocast_loader *loader, char **out);
ferrocast_error *ferrocast_loader_restore(const ferrocast_loader *loader, const char *position);
void ferrocast_loader_free(ferrocast_loader *loader);
ferrocast_error *ferrocast_epoch_remaining(const ferrocast_epoch *epoch, uint64_t *out);
ferrocast_error *ferrocast_epoch_next(ferrocast_epoch *epoch, uint64_t max_ms, ferrocast_batch **out);
ferrocast_error *ferrocast_epoch_submit(ferrocast_epoch *epoch, const int64_t *items, size_t count, const float *draws);
void ferrocast_epoch_free(ferrocast_epoch *epoch);
size_t ferrocast_batch_fields(const ferrocast_batch *batch);
int32_t ferrocast_batch_gpu(const ferrocast_batch *batch);
ferrocast_error *ferrocast_batch_use_on(const ferrocast_batch *batch, void *stream);
ferrocast_error *ferrocast_batch_array(const ferrocast_batch *batch, size_t index, ferrocast_array *array);
ferrocast_error *ferrocast_batch_to_dlpack(const ferrocast_batch *batch, size_t index, struct DLManagedTensorVersioned
    **out);
ferrocast_error *ferrocast_batch_to_legacy_dlpack(const ferrocast_batch *batch, size_t index, struct DLManagedTensor
    **out);
void ferrocast_batch_free(ferrocast_batch *batch);
ferrocast_error *ferrocast_holidays(const char *region, int64_t first_year, int64_t last_year, ferrocast_table **out);
ferrocast_error *ferrocast_holiday_regions(ferrocast_table **out);
#ifdef __cplusplus
}
#endif
#endif  /* FERROCAST_H */
