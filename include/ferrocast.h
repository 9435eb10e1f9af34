// ferrocast: trains neural forecasting models inside any application.
// Generated from src/capi by `make header`. The manual is docs/embedding.md.
//
//   table -> dataset -> trainer -> model -> (predictor) -> forecast -> table
//                    -> source -> loader -> epoch -> batch, for the host's own model
//
// Errors    A call that can fail returns a ferrocast_error, which the caller frees, or NULL on success.
//           After a failure `*out` is NULL.
// Inputs    are borrowed for the call. Text is UTF-8 and ends with a NUL. A NULL pointer is an error
//           unless the function says that it may be NULL.
// Settings  `config` and `changes` are JSON, such as {"model": {"horizon": 24}}. NULL means {}.
// Outputs   Whatever arrives in `*out` is the caller's, to release with the `_free` of its type
//           (ferrocast_string_free for text). Each accepts NULL. Any order of freeing is valid.
// Structs   start with their size: set `size` to the struct's sizeof, and zero what you do not use.
// Threads   Trainers, predictors, parts, preparers, backtests and epochs are exclusive: while a call that takes
//           one as non-const runs, any other call on it gets FERROCAST_ERROR_BUSY. Everything else may be used
//           from many threads at once. No handle may be freed while a call is using it.
// Bugs      A panic comes back as FERROCAST_ERROR_INTERNAL with its message. The exclusive handle that
//           it interrupted, and no other, repeats that error until it is freed.

#ifndef FERROCAST_H
#define FERROCAST_H

#include <stddef.h>
#include <stdint.h>

// From the Arrow C stream interface. Only callers who use Arrow need its definition.
struct ArrowArrayStream;

// From DLPack, likewise.
struct DLManagedTensor;
struct DLManagedTensorVersioned;

// The version of the ABI in this header. It rises when the ABI grows; nothing is ever removed or changed.
#define FERROCAST_ABI_VERSION 1

// A call was made wrongly: a NULL pointer, an index out of range.
#define FERROCAST_ERROR_ARGUMENT 1

// The configuration has an unknown key or a value that cannot be used.
#define FERROCAST_ERROR_CONFIG 2

// The data cannot be read as a table, or cannot be modelled.
#define FERROCAST_ERROR_DATA 3

// A file or folder does not exist.
#define FERROCAST_ERROR_NOT_FOUND 4

// The operating system refused a read or a write.
#define FERROCAST_ERROR_IO 5

// A model file or checkpoint is damaged, foreign or from a newer release.
#define FERROCAST_ERROR_FORMAT 6

// Training made the loss explode. The trainer keeps its last good weights.
#define FERROCAST_ERROR_DIVERGED 7

// The host cancelled the work. The handle can carry on.
#define FERROCAST_ERROR_CANCELLED 8

// Another thread is using an exclusive handle.
#define FERROCAST_ERROR_BUSY 9

// The input is past a stated limit, or memory ran out.
#define FERROCAST_ERROR_LIMIT 10

// The requested device or instruction set is not available.
#define FERROCAST_ERROR_DEVICE 11

// A bug in ferrocast.
#define FERROCAST_ERROR_INTERNAL 12

// The all-reduce of a group failed, or another of its ranks did.
#define FERROCAST_ERROR_GROUP 13

// Column type: `values` is an array of double. NaN is missing.
#define FERROCAST_TYPE_FLOAT64 1

// Column type: `values` is an array of int64_t. INT64_MIN is missing.
#define FERROCAST_TYPE_INT64 2

// Column type: `values` is an array of `const char *`. NULL is missing.
#define FERROCAST_TYPE_TEXT 3

// Column type: `values` is an array of int64_t that counts `unit` from 1970-01-01T00:00. INT64_MIN is missing.
#define FERROCAST_TYPE_TIME 4

// Time unit: dates, which have no zone.
#define FERROCAST_UNIT_DAYS 1

#define FERROCAST_UNIT_SECONDS 2

#define FERROCAST_UNIT_MILLISECONDS 3

#define FERROCAST_UNIT_MICROSECONDS 4

#define FERROCAST_UNIT_NANOSECONDS 5

// Phase: searching for a learning rate.
#define FERROCAST_PHASE_RANGE_TEST 0

// Phase: training.
#define FERROCAST_PHASE_TRAINING 1

// Phase: nothing is left to do.
#define FERROCAST_PHASE_DONE 2

// Refit: one fit serves every origin.
#define FERROCAST_REFIT_NONE 0

// Refit: at each origin, continue from the weights of the one before.
#define FERROCAST_REFIT_WARM 1

// Refit: at each origin, fit from the start.
#define FERROCAST_REFIT_FULL 2

// Element type: a byte that is 0 or 1.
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

// Fits and forecasts over rolling origins, which the host advances. Exclusive.
typedef struct ferrocast_backtest ferrocast_backtest;

// An array for each field of the loader, with the items along its first axis. The loader never touches it again.
typedef struct ferrocast_batch ferrocast_batch;

// A flag by which any thread stops the trainers and backtests that watch it.
typedef struct ferrocast_cancel_token ferrocast_cancel_token;

// Series sorted onto their calendar, ready to train on. Immutable.
typedef struct ferrocast_dataset ferrocast_dataset;

// One iteration over a loader. Exclusive, but a loader can have several at once.
typedef struct ferrocast_epoch ferrocast_epoch;

// A failure: a code for programs and a message for people.
typedef struct ferrocast_error ferrocast_error;

// A forecast, with its warnings and the status of each series. Immutable.
typedef struct ferrocast_forecast ferrocast_forecast;

// Batches for the host's own model, gathered ahead on threads.
typedef struct ferrocast_loader ferrocast_loader;

// A fitted model. It holds no history. Immutable.
typedef struct ferrocast_model ferrocast_model;

// A forecast that is made a few whole series at a time. Exclusive.
typedef struct ferrocast_parts ferrocast_parts;

// A model made ready to forecast with no set-up in each call. Exclusive: keep one for each thread.
typedef struct ferrocast_predictor ferrocast_predictor;

// Sorts any number of rows, in any order, into a dataset on disk. Exclusive.
typedef struct ferrocast_preparer ferrocast_preparer;

// Numbered items, such as windows, for loaders to put into batches. Immutable.
typedef struct ferrocast_source ferrocast_source;

// Named, typed columns of equal length. Immutable.
typedef struct ferrocast_table ferrocast_table;

// A fit in progress, which the host advances. Exclusive.
typedef struct ferrocast_trainer ferrocast_trainer;

// A column as a plain array.
typedef struct {
    // sizeof(ferrocast_column)
    size_t size;
    const char *name;
    // One of FERROCAST_TYPE_.
    int32_t type;
    // For times, one of FERROCAST_UNIT_. Otherwise 0.
    int32_t unit;
    // For times, an IANA zone or an offset such as "+01:00": the values then count from midnight UTC.
    // NULL for wall-clock times, and for other types.
    const char *zone;
    // `rows` items of the column's type.
    const void *values;
    size_t rows;
} ferrocast_column;

// Replaces each of `count` floats with its sum over all ranks, which must all get the same bits. It runs on the thread
// that called the library. Returns 0, or anything else for a failure, after which it is not called again. It should
// fail rather than wait for ever for a rank that is gone. It must not throw or longjmp.
typedef int32_t (*ferrocast_all_reduce)(float *values, size_t count, void *context);

// Frees a context of the host's, on any thread.
typedef void (*ferrocast_release)(void *context);

// How far training has come.
typedef struct {
    // sizeof(ferrocast_progress), set by the caller.
    size_t size;
    // One of FERROCAST_PHASE_.
    int32_t phase;
    uint64_t step;
    uint64_t total_steps;
    uint64_t epoch;
    uint64_t total_epochs;
    double loss;
    // NaN until there has been a validation.
    double validation_loss;
    double learning_rate;
    // The time spent so far.
    double seconds;
} ferrocast_progress;

// Hears of progress on the thread that called `fit`, and may use the handle but not free it. Returns 0 to
// carry on, or anything else to stop. It must not throw or longjmp.
typedef int32_t (*ferrocast_callback)(const ferrocast_progress *progress, void *context);

// Which origins a backtest forecasts from.
typedef struct {
    // sizeof(ferrocast_backtest_options)
    size_t size;
    // The steps held out at the end of each series.
    size_t holdout;
    // The steps from one origin to the next, from 1 up.
    size_t stride;
    // One of FERROCAST_REFIT_.
    int32_t refit;
} ferrocast_backtest_options;

// A contiguous, row-major array in the machine's byte order.
typedef struct {
    // sizeof(ferrocast_array)
    size_t size;
    const char *name;
    // One of FERROCAST_DTYPE_.
    int32_t dtype;
    // The number of axes.
    size_t rank;
    // The length of each axis.
    const int64_t *shape;
    const void *data;
} ferrocast_array;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The ABI version of the loaded library. A host needs at least the FERROCAST_ABI_VERSION that it was built with.
uint32_t ferrocast_abi_version(void);

// The release of the loaded library, such as "1.2.3". The text is static.
const char *ferrocast_version(void);

// The devices that can train, as a JSON array of {name, description, instruction_set, threads, auto}. A GPU also has
// memory_bytes.
ferrocast_error *ferrocast_devices(char **out);

// Frees text that arrived in a `char **out`.
void ferrocast_string_free(char *string);

// Frees bytes that arrived in a `uint8_t **out`, with the size that came with them.
void ferrocast_bytes_free(uint8_t *bytes, size_t size);

// One of the FERROCAST_ERROR_ codes, or 0 for NULL.
int32_t ferrocast_error_code(const ferrocast_error *error);

// What was wrong, where, and what to do; "" for NULL. The text lives as long as the error.
const char *ferrocast_error_message(const ferrocast_error *error);

void ferrocast_error_free(ferrocast_error *error);

// Fails if a configuration has an unknown key or a value that cannot be used.
ferrocast_error *ferrocast_config_check(const char *config);

// Every setting as JSON: the defaults, then `config`, then `changes`. A null puts a key back to its default.
ferrocast_error *ferrocast_config_merge(const char *config, const char *changes, char **out);

// The JSON Schema of a configuration, with each key's description and default.
ferrocast_error *ferrocast_config_schema(char **out);

// Reads a CSV, Parquet, Arrow or HDF5 file. The `data` section of `config` settles what
// the file leaves ambiguous.
ferrocast_error *ferrocast_table_read(const char *path, const char *config, ferrocast_table **out);

// Like ferrocast_table_read, from the contents of such a file.
ferrocast_error *ferrocast_table_from_bytes(const void *bytes, size_t size, const char *config, ferrocast_table **out);

// Copies an array of `count` plain columns.
ferrocast_error *ferrocast_table_from_columns(const ferrocast_column *columns, size_t count, ferrocast_table **out);

// Reads an Arrow C stream to its end. As is Arrow's custom, the stream is consumed: whether or not the
// call succeeds, it is left released. The table may keep the stream's arrays until it is freed.
ferrocast_error *ferrocast_table_from_arrow(struct ArrowArrayStream *stream, ferrocast_table **out);

// Counts the rows and the columns.
ferrocast_error *ferrocast_table_shape(const ferrocast_table *table, size_t *rows, size_t *columns);

// Shows the column at `index` as a plain array. Set `column->size` first. The pointers in it belong to
// the table, and are valid until the table is freed.
ferrocast_error *ferrocast_table_column(const ferrocast_table *table, size_t index, ferrocast_column *column);

// Fills `stream`, which need not be initialised, with the table in its original Arrow types. The caller
// releases the stream, which may outlive the table.
ferrocast_error *ferrocast_table_to_arrow(const ferrocast_table *table, struct ArrowArrayStream *stream);

// Writes CSV, Parquet or Arrow, by the extension of `path`. A failure leaves an older file whole.
ferrocast_error *ferrocast_table_write(const ferrocast_table *table, const char *path);

// How the table was understood, as JSON: format, dialect and column types.
ferrocast_error *ferrocast_table_describe(const ferrocast_table *table, char **out);

// The warnings from reading, as a JSON array of {code, message}.
ferrocast_error *ferrocast_table_warnings(const ferrocast_table *table, char **out);

void ferrocast_table_free(ferrocast_table *table);

// Prepares a table by the `data` section of `config`.
ferrocast_error *ferrocast_dataset_new(const ferrocast_table *table, const char *config, ferrocast_dataset **out);

// Opens the dataset that a preparer wrote to the folder at `path`. Its rows stay on disk, and later appends do not
// change what it shows. It keeps its own `data` section, which a fit's settings may repeat but not contradict.
ferrocast_error *ferrocast_dataset_open(const char *path, ferrocast_dataset **out);

// Joins `count` datasets into one on which to train Lag-Llama. They may differ in columns, frequency and length, and
// may be freed afterwards. Training draws from each in proportion to its weight. If `weights` is NULL, that is its
// number of series.
ferrocast_error *ferrocast_dataset_corpus(const ferrocast_dataset *const *datasets,
                                          const double *weights,
                                          size_t count,
                                          ferrocast_dataset **out);

// How the data was understood, as JSON: column roles, frequency, series and gaps.
ferrocast_error *ferrocast_dataset_describe(const ferrocast_dataset *dataset, char **out);

// The warnings about the data, as a JSON array of {code, message}.
ferrocast_error *ferrocast_dataset_warnings(const ferrocast_dataset *dataset, char **out);

// A row for each series: the series columns, rows, missing, status.
ferrocast_error *ferrocast_dataset_status(const ferrocast_dataset *dataset, ferrocast_table **out);

void ferrocast_dataset_free(ferrocast_dataset *dataset);

// Makes `dataset` rank `rank` of `world_size` that train one model together. Each rank has whole series of its own, or
// all have the same dataset. Every rank must make this call, and then in the same order each call that starts a
// trainer on `*out`, sets its validation or advances it.
//
// `release`, which may be NULL, gets `context` exactly once: when `*out` and its trainers have all been freed, or
// before this call fails.
ferrocast_error *ferrocast_dataset_in_group(const ferrocast_dataset *dataset,
                                            size_t rank,
                                            size_t world_size,
                                            ferrocast_all_reduce all_reduce,
                                            ferrocast_release release,
                                            void *context,
                                            ferrocast_dataset **out);

// Makes a token that is not cancelled.
ferrocast_error *ferrocast_cancel_token_new(ferrocast_cancel_token **out);

// Makes running and later calls to `advance` and `fit` return FERROCAST_ERROR_CANCELLED. With a token that
// is not NULL, it is safe in a signal handler.
ferrocast_error *ferrocast_cancel_token_cancel(const ferrocast_cancel_token *token);

// Clears the flag, so that the work can carry on from where it stopped.
ferrocast_error *ferrocast_cancel_token_reset(const ferrocast_cancel_token *token);

void ferrocast_cancel_token_free(ferrocast_cancel_token *token);

// Starts a fit. It returns quickly: all the work is done in ferrocast_trainer_advance.
ferrocast_error *ferrocast_trainer_new(const ferrocast_dataset *dataset, const char *config, ferrocast_trainer **out);

// Starts a fit from the weights of `model`, with its configuration and `changes` on top. Make the dataset
// with ferrocast_model_dataset.
ferrocast_error *ferrocast_trainer_warm(const ferrocast_dataset *dataset,
                                        const char *changes,
                                        const ferrocast_model *model,
                                        ferrocast_trainer **out);

// Carries on exactly from the checkpoint at `path`, which must come from the same data and configuration.
ferrocast_error *ferrocast_trainer_resume(const ferrocast_dataset *dataset,
                                          const char *config,
                                          const char *path,
                                          ferrocast_trainer **out);

// Makes the trainer watch `token`, or no token if it is NULL. The token's handle may be freed afterwards.
ferrocast_error *ferrocast_trainer_set_cancel_token(ferrocast_trainer *trainer, const ferrocast_cancel_token *token);

// Validates on every window of `table` after each epoch, in place of steps that train.validation holds out. Call it
// before the first advance, and again with the same table after ferrocast_trainer_resume.
ferrocast_error *ferrocast_trainer_set_validation(ferrocast_trainer *trainer, const ferrocast_table *table);

// Trains for at most `max_steps` steps and about `max_ms` milliseconds; 0 is no limit. Call it until the phase
// is FERROCAST_PHASE_DONE. `progress` may be NULL; otherwise set its `size`, and a success fills the rest.
ferrocast_error *ferrocast_trainer_advance(ferrocast_trainer *trainer,
                                           uint64_t max_steps,
                                           uint64_t max_ms,
                                           ferrocast_progress *progress);

// Trains to the end. `callback`, which may be NULL, gets `context` ten times a second and once at the end.
// If it stops the fit early, the result is FERROCAST_ERROR_CANCELLED and the trainer can carry on.
ferrocast_error *ferrocast_trainer_fit(ferrocast_trainer *trainer, ferrocast_callback callback, void *context);

// How far training has come. Set `progress->size` first.
ferrocast_error *ferrocast_trainer_progress(const ferrocast_trainer *trainer, ferrocast_progress *progress);

// A copy of the model as it stands, at any point in the fit. After FERROCAST_ERROR_DIVERGED it has the last
// good weights.
ferrocast_error *ferrocast_trainer_model(const ferrocast_trainer *trainer, ferrocast_model **out);

// Writes all that ferrocast_trainer_resume needs. A failure leaves an older file whole.
ferrocast_error *ferrocast_trainer_save_checkpoint(ferrocast_trainer *trainer, const char *path);

// The warnings so far, the dataset's included, as a JSON array of {code, message}.
ferrocast_error *ferrocast_trainer_warnings(const ferrocast_trainer *trainer, char **out);

// A row for each series, which says how the fit treats it.
ferrocast_error *ferrocast_trainer_status(const ferrocast_trainer *trainer, ferrocast_table **out);

// A row for each epoch: epoch, step, seconds, learning_rate, loss, validation_loss, and the errors that were measured.
ferrocast_error *ferrocast_trainer_history(const ferrocast_trainer *trainer, ferrocast_table **out);

// The range test's curve: learning_rate, loss, smoothed. It has no rows if the learning rate was given.
ferrocast_error *ferrocast_trainer_range_test(const ferrocast_trainer *trainer, ferrocast_table **out);

// The fit so far, as a JSON object.
ferrocast_error *ferrocast_trainer_summary(const ferrocast_trainer *trainer, char **out);

// Where the time went, as JSON that Perfetto also opens as a trace. See ferrocast_profile_text.
ferrocast_error *ferrocast_trainer_profile(const ferrocast_trainer *trainer, char **out);

void ferrocast_trainer_free(ferrocast_trainer *trainer);

// Starts a dataset in the folder at `path`, by the `data` section of `config`. One that is there stays whole until
// ferrocast_preparer_finish. Until then, or until this is freed, another preparer there gets FERROCAST_ERROR_BUSY.
ferrocast_error *ferrocast_preparer_new(const char *path, const char *config, ferrocast_preparer **out);

// Starts to add rows to the dataset at `path`, which keeps its roles and calendar. `config` may say how the new files
// are spelled.
ferrocast_error *ferrocast_preparer_append(const char *path, const char *config, ferrocast_preparer **out);

// Makes the preparer watch `token`, or no token if it is NULL. Work that was cancelled cannot carry on.
ferrocast_error *ferrocast_preparer_set_cancel_token(ferrocast_preparer *preparer, const ferrocast_cancel_token *token);

// Takes in a file, or the files of a folder.
ferrocast_error *ferrocast_preparer_add_path(ferrocast_preparer *preparer, const char *path);

// Takes in a table, which may be freed afterwards.
ferrocast_error *ferrocast_preparer_add_table(ferrocast_preparer *preparer, const ferrocast_table *table);

// Writes the dataset, and opens it. It fails if adding did, and a failure leaves an older dataset whole.
ferrocast_error *ferrocast_preparer_finish(ferrocast_preparer *preparer, ferrocast_dataset **out);

// How far it has come, as JSON: the `stage` (reading, sorting or writing), and so much `done` of a `total`, which is 0
// where it is not known. Any thread may ask, even while another call runs.
ferrocast_error *ferrocast_preparer_progress(const ferrocast_preparer *preparer, char **out);

// Unless it has finished, the rows that it took are discarded.
void ferrocast_preparer_free(ferrocast_preparer *preparer);

// Reads a model file.
ferrocast_error *ferrocast_model_load(const char *path, ferrocast_model **out);

// Reads the contents of a model file.
ferrocast_error *ferrocast_model_from_bytes(const void *bytes, size_t size, ferrocast_model **out);

// Makes a Lag-Llama from its settings and the contents of a safetensors file, which holds each parameter as an f32
// matrix under the name that it has in a model file. Missing, misshapen and unexpected tensors are refused by name.
ferrocast_error *ferrocast_model_from_tensors(const char *config,
                                              const void *bytes,
                                              size_t size,
                                              ferrocast_model **out);

// Writes a model file. A failure leaves an older file whole.
ferrocast_error *ferrocast_model_save(const ferrocast_model *model, const char *path);

// The contents of a model file, for ferrocast_bytes_free to release.
ferrocast_error *ferrocast_model_to_bytes(const ferrocast_model *model, uint8_t **out, size_t *size);

// Every setting of the model as JSON. It is also the `config` with which to read newer history.
ferrocast_error *ferrocast_model_config(const ferrocast_model *model, char **out);

// The model's settings with `changes` on top, for a dataset of `table` on which to continue or backtest it. For
// Lag-Llama, a column that its own settings name and the table lacks goes back to its default.
ferrocast_error *ferrocast_model_config_for(const ferrocast_model *model,
                                            const ferrocast_table *table,
                                            const char *changes,
                                            char **out);

// A dataset of `table` on which to continue or backtest the model, with the settings of ferrocast_model_config_for.
// The rows are read on the model's calendar, so they may be too few to show it.
ferrocast_error *ferrocast_model_dataset(const ferrocast_model *model,
                                         const ferrocast_table *table,
                                         const char *changes,
                                         ferrocast_dataset **out);

// What the model holds, as JSON.
ferrocast_error *ferrocast_model_describe(const ferrocast_model *model, char **out);

// A row for each fitted number: output, component, series, feature, step, value, and effect in the data's units.
ferrocast_error *ferrocast_model_parameters(const ferrocast_model *model, ferrocast_table **out);

// The curve of each season over one period: output, component, series, position, value, effect.
ferrocast_error *ferrocast_model_seasons(const ferrocast_model *model, ferrocast_table **out);

// Forecasts from one step after the last row of each series in `history`. `future` holds the covariates that
// are known ahead, and may be NULL. For repeated calls, a predictor is quicker.
ferrocast_error *ferrocast_model_predict(const ferrocast_model *model,
                                         const ferrocast_table *history,
                                         const ferrocast_table *future,
                                         ferrocast_forecast **out);

// The model's loss and errors over every window of `table`, as a JSON object.
ferrocast_error *ferrocast_model_evaluate(const ferrocast_model *model, const ferrocast_table *table, char **out);

void ferrocast_model_free(ferrocast_model *model);

// `changes` may set the `run` section, how files are read, and what needs no new fit: model.horizon where the model
// allows it, the dates of events, a distribution's model.quantiles, and model.samples and train.seed for sample paths.
ferrocast_error *ferrocast_predictor_new(const ferrocast_model *model, const char *changes, ferrocast_predictor **out);

// Like ferrocast_model_predict. `future` may be NULL.
ferrocast_error *ferrocast_predictor_predict(ferrocast_predictor *predictor,
                                             const ferrocast_table *history,
                                             const ferrocast_table *future,
                                             ferrocast_forecast **out);

// Forecasts `history` itself, from every origin whose lags and horizon lie inside it. The table has the series
// columns, `origin`, the time column, `step`, `actual`, `forecast`, then the quantiles.
ferrocast_error *ferrocast_predictor_hindcast(ferrocast_predictor *predictor,
                                              const ferrocast_table *history,
                                              ferrocast_forecast **out);

// Like ferrocast_predictor_predict, from a dataset that has the model's calendar and columns. It may have more
// covariates.
ferrocast_error *ferrocast_predictor_predict_dataset(ferrocast_predictor *predictor,
                                                     const ferrocast_dataset *history,
                                                     const ferrocast_table *future,
                                                     ferrocast_forecast **out);

// Like ferrocast_predictor_hindcast, from such a dataset.
ferrocast_error *ferrocast_predictor_hindcast_dataset(ferrocast_predictor *predictor,
                                                      const ferrocast_dataset *history,
                                                      ferrocast_forecast **out);

// A table as ferrocast_predictor_predict reads it, on the model's calendar, to forecast it in parts.
ferrocast_error *ferrocast_predictor_dataset(const ferrocast_predictor *predictor,
                                             const ferrocast_table *history,
                                             ferrocast_dataset **out);

// Every setting as JSON: the model's, with the changes.
ferrocast_error *ferrocast_predictor_config(const ferrocast_predictor *predictor, char **out);

void ferrocast_predictor_free(ferrocast_predictor *predictor);

// The series columns, the time column under its own name, `forecast`, then `q0.1` and so on. Nothing is copied.
ferrocast_error *ferrocast_forecast_table(const ferrocast_forecast *forecast, ferrocast_table **out);

// The forecast's rows, with `forecast` and then a column for each term of the model, which sum to it. `quantile` is
// NAN for the point forecast; a trained quantile gives its column, and the terms of its distance from the forecast.
// Of the deep models, DLinear and N-HiTS have terms, for the point forecast.
ferrocast_error *ferrocast_forecast_components(const ferrocast_forecast *forecast,
                                               double quantile,
                                               ferrocast_table **out);

// The forecast's rows, with the sample paths of DeepAR or Lag-Llama that it came from: `path_1`, `path_2` and so on.
ferrocast_error *ferrocast_forecast_paths(const ferrocast_forecast *forecast, ferrocast_table **out);

// How much a TFT relied on each input: the series columns, `role`, `variable`, `importance`. For each series, those of
// one role add up to 1.
ferrocast_error *ferrocast_forecast_importances(const ferrocast_forecast *forecast, ferrocast_table **out);

// Where a TFT looked: the series columns, `step`, `attended_step`, `attention`. Steps count from the last row of the
// history, which is 0. For each series and `step`, attention adds up to 1.
ferrocast_error *ferrocast_forecast_attention(const ferrocast_forecast *forecast, ferrocast_table **out);

// The warnings about the history and the forecast, as a JSON array of {code, message}.
ferrocast_error *ferrocast_forecast_warnings(const ferrocast_forecast *forecast, char **out);

// A row for each series, which says how it was forecast.
ferrocast_error *ferrocast_forecast_status(const ferrocast_forecast *forecast, ferrocast_table **out);

// The history as it was understood, for plots: the series columns, the time column, `actual`.
ferrocast_error *ferrocast_forecast_history(const ferrocast_forecast *forecast, ferrocast_table **out);

void ferrocast_forecast_free(ferrocast_forecast *forecast);

// Starts the forecast of ferrocast_predictor_predict_dataset in parts. Each has at most so many `rows`, or 65,536 for
// 0, unless one series has more. `future` may be NULL.
ferrocast_error *ferrocast_predictor_predict_parts(const ferrocast_predictor *predictor,
                                                   const ferrocast_dataset *history,
                                                   const ferrocast_table *future,
                                                   size_t rows,
                                                   ferrocast_parts **out);

// Starts that of ferrocast_predictor_hindcast_dataset likewise.
ferrocast_error *ferrocast_predictor_hindcast_parts(const ferrocast_predictor *predictor,
                                                    const ferrocast_dataset *history,
                                                    size_t rows,
                                                    ferrocast_parts **out);

// Makes the next part. `*out` is NULL if none remains, as after an error. The warnings about the history come with the
// first part, and the rest with the last.
ferrocast_error *ferrocast_parts_next(ferrocast_parts *parts, ferrocast_forecast **out);

void ferrocast_parts_free(ferrocast_parts *parts);

// Starts a backtest. It returns quickly: all the work is done in ferrocast_backtest_advance.
ferrocast_error *ferrocast_backtest_new(const ferrocast_dataset *dataset,
                                        const char *config,
                                        const ferrocast_backtest_options *options,
                                        ferrocast_backtest **out);

// Starts a backtest of `model`, with its configuration and `changes` on top as for ferrocast_trainer_warm. With
// FERROCAST_REFIT_NONE nothing is trained. Otherwise the model is continued before each origin, the first included.
ferrocast_error *ferrocast_backtest_from_model(const ferrocast_dataset *dataset,
                                               const char *changes,
                                               const ferrocast_backtest_options *options,
                                               const ferrocast_model *model,
                                               ferrocast_backtest **out);

// Makes the backtest watch `token`, or no token if it is NULL. The token's handle may be freed afterwards.
ferrocast_error *ferrocast_backtest_set_cancel_token(ferrocast_backtest *backtest, const ferrocast_cancel_token *token);

// Like ferrocast_trainer_advance. The results below are ready once the phase is FERROCAST_PHASE_DONE.
ferrocast_error *ferrocast_backtest_advance(ferrocast_backtest *backtest,
                                            uint64_t max_steps,
                                            uint64_t max_ms,
                                            ferrocast_progress *progress);

// The warnings so far, as a JSON array of {code, message}.
ferrocast_error *ferrocast_backtest_warnings(const ferrocast_backtest *backtest, char **out);

// The overall metrics, as a JSON object: mae, mse, rmse, smape, mase, baseline, fit_seconds and more.
ferrocast_error *ferrocast_backtest_summary(const ferrocast_backtest *backtest, char **out);

// Every forecast: the series columns, origin, the time column, step, actual, forecast, then the quantiles.
ferrocast_error *ferrocast_backtest_forecasts(const ferrocast_backtest *backtest, ferrocast_table **out);

// The metrics of each series.
ferrocast_error *ferrocast_backtest_by_series(const ferrocast_backtest *backtest, ferrocast_table **out);

// The metrics of each step ahead.
ferrocast_error *ferrocast_backtest_by_step(const ferrocast_backtest *backtest, ferrocast_table **out);

// Like ferrocast_trainer_profile.
ferrocast_error *ferrocast_backtest_profile(const ferrocast_backtest *backtest, char **out);

void ferrocast_backtest_free(ferrocast_backtest *backtest);

// The JSON of a profile as tables for people.
ferrocast_error *ferrocast_profile_text(const char *profile, char **out);

// Where the time of two profiles differs, largest first, as JSON. `*slowdown` is the relative change of wall
// time: 0.25 if `after` took a quarter longer.
ferrocast_error *ferrocast_profile_compare(const char *before, const char *after, double *slowdown, char **out);

// The same comparison as tables for people.
ferrocast_error *ferrocast_profile_compare_text(const char *before, const char *after, char **out);

// The windows of a dataset. `options` is JSON such as {"lags": 96, "horizon": 24}, or NULL.
ferrocast_error *ferrocast_source_from_dataset(const ferrocast_dataset *dataset,
                                               const char *options,
                                               ferrocast_source **out);

void ferrocast_source_free(ferrocast_source *source);

// Samples that are the rows of several equally long arrays: first `count` in memory, which may be none, and then
// those in the .npy and HDF5 files that `options` lists. `options` is NULL, or JSON such as
// {"files": [{"name": "x", "path": "train.h5", "dataset": "images"}, {"path": "y.npy"}], "cache_mb": 512}.
//
// The arrays' data must stay valid until the source, and every loader and epoch of it, is freed. With
// {"copy": true} it is copied instead.
ferrocast_error *ferrocast_source_from_samples(const ferrocast_array *arrays,
                                               size_t count,
                                               const char *options,
                                               ferrocast_source **out);

// Windows at spans of rows that the host has chosen and encoded. `spec` is JSON that gives each array its part; see
// docs/loaders.md. The arrays' data is borrowed until the source and every loader and epoch made from it are freed.
ferrocast_error *ferrocast_source_from_spans(const ferrocast_array *arrays,
                                             size_t count,
                                             const char *spec,
                                             ferrocast_source **out);

// `options` is JSON such as {"batch_size": 512}, or NULL. `weights` is NULL unless the sampler is `weighted`: then it
// may hold one for each item or for each series.
ferrocast_error *ferrocast_loader_new(const ferrocast_source *source,
                                      const char *options,
                                      const double *weights,
                                      size_t weight_count,
                                      ferrocast_loader **out);

// A JSON object: `items`, `batches` in an epoch, `fields` with the name, dtype and shape of one item, `options`, and
// what the source adds.
ferrocast_error *ferrocast_loader_describe(const ferrocast_loader *loader, char **out);

// Begins the next epoch, or the rest of the one whose position was restored.
ferrocast_error *ferrocast_loader_begin(const ferrocast_loader *loader, ferrocast_epoch **out);

// Begins an epoch for a host with its own sampler. It has only the batches of ferrocast_epoch_submit.
ferrocast_error *ferrocast_loader_begin_chosen(const ferrocast_loader *loader, ferrocast_epoch **out);

// Sets the number of the next epoch to begin. A position that was restored within that epoch is kept.
ferrocast_error *ferrocast_loader_set_epoch(const ferrocast_loader *loader, uint64_t epoch);

// The position after the last batch that the newest epoch gave, as a JSON object with `epoch` and `batch`.
ferrocast_error *ferrocast_loader_position(const ferrocast_loader *loader, char **out);

// Makes the next epoch begin at `position`, which must come from the same data and options, on any rank.
ferrocast_error *ferrocast_loader_restore(const ferrocast_loader *loader, const char *position);

// Its epochs and batches stay valid.
void ferrocast_loader_free(ferrocast_loader *loader);

// The number of batches that are still to come.
ferrocast_error *ferrocast_epoch_remaining(const ferrocast_epoch *epoch, uint64_t *out);

// Waits for the next batch for at most `max_ms` milliseconds; 0 is no limit. `*out` is NULL if no batch remains, or if
// the time ran out. A batch that cannot be read gives its error, and the next call goes on to the one after.
ferrocast_error *ferrocast_epoch_next(ferrocast_epoch *epoch, uint64_t max_ms, ferrocast_batch **out);

// Adds one batch to an epoch from ferrocast_loader_begin_chosen. `draws` is NULL, or holds a number from 0 to 1 for
// each item, which then makes the source's random choice for it in place of the loader's seed.
ferrocast_error *ferrocast_epoch_submit(ferrocast_epoch *epoch, const int64_t *items, size_t count, const float *draws);

// It need not be finished. Its batches stay valid.
void ferrocast_epoch_free(ferrocast_epoch *epoch);

// The number of fields, or 0 for NULL.
size_t ferrocast_batch_fields(const ferrocast_batch *batch);

// The number of the GPU that holds the batch. It is -1 in the host's memory, and for NULL.
int32_t ferrocast_batch_gpu(const ferrocast_batch *batch);

// Makes a CUDA stream wait for a batch on a GPU. Name each stream that is to use it; NULL is the legacy default stream.
// The batch and its tensors may then be freed while that work is still queued, but must be freed before the stream is.
// It does nothing for a batch in the host's memory.
ferrocast_error *ferrocast_batch_use_on(const ferrocast_batch *batch, void *stream);

// Field `index`, whose pointers live as long as the batch. Its data starts on a multiple of 64 bytes, in the
// GPU's memory if the batch is there. Set `array->size` first.
ferrocast_error *ferrocast_batch_array(const ferrocast_batch *batch, size_t index, ferrocast_array *array);

// Field `index` as a writable DLPack tensor that shares the batch's memory. Its deleter releases it, from any thread,
// and may outlive every handle. On a GPU, the legacy default stream is taken to use it unless another has been named.
ferrocast_error *ferrocast_batch_to_dlpack(const ferrocast_batch *batch,
                                           size_t index,
                                           struct DLManagedTensorVersioned **out);

// Like ferrocast_batch_to_dlpack, for consumers of DLPack before 1.0.
ferrocast_error *ferrocast_batch_to_legacy_dlpack(const ferrocast_batch *batch,
                                                  size_t index,
                                                  struct DLManagedTensor **out);

void ferrocast_batch_free(ferrocast_batch *batch);

// The public holidays of a region such as "US" or "DE-BY": `date` and `holiday`. Both years 0 mean every year that
// is covered.
ferrocast_error *ferrocast_holidays(const char *region, int64_t first_year, int64_t last_year, ferrocast_table **out);

// Every region whose holidays are known: `region`, `country`, `first_year` and `last_year`.
ferrocast_error *ferrocast_holiday_regions(ferrocast_table **out);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* FERROCAST_H */
