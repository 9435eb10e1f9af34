// The calls that an input chooses from. They are in C++ so that the compiler holds them to the header.
#include "../../tests/c/arrow.h"
#include "host.hpp"

#define KIND(name)                                                \
    using name = ferrocast_##name;                                \
    template <> struct Kind<name> {                               \
        static inline const auto free = ferrocast_##name##_free; \
        static void make(Host &);                                 \
    }
KIND(backtest);
KIND(batch);
KIND(cancel_token);
KIND(dataset);
KIND(epoch);
KIND(forecast);
KIND(loader);
KIND(model);
KIND(parts);
KIND(predictor);
KIND(preparer);
KIND(source);
KIND(table);
KIND(trainer);

// Every setting is valid for some table, so that most sequences get as far as a model.
#define RUN R"("run": {"threads": 1}})"
#define STEPS R"("train": {"steps": #, "batch_size": #, "learning_rate": 0.01}, )" RUN
static const Texts CONFIGS = {
    R"({"model": {"horizon": #}, )" STEPS,
    R"({"model": {"lags": #, "quantiles": [0.9]}, "train": {"solver": "direct", "validation": #}, )" RUN,
    R"({"data": {"future": "x"}, "model": {"lags": #, "horizon": #}, )" STEPS,
    R"({"data": {"past": "x", "duplicates": "sum"}, "model": {"kind": "tft", "lags": #, "hidden_size": 2}, )" STEPS,
    R"({"data": {"weight": "x"}, "model": {"kind": "deepar", "lags": #, "hidden_size": 2, "samples": #}, )" STEPS,
    R"({"model": {"kind": "lag_llama", "lags": #, "hidden_size": 2, "layers": 1, "lag_steps": #}, )" STEPS,
    R"({"model": {"horizon": #}, "train": {"per_series": true}, )" RUN,
};
static const Texts CHANGES = {"{" RUN, R"({"model": {"horizon": #}, )" RUN, R"({"train": {"seed": #}, )" RUN};
static const Texts WINDOWS = {
    R"({"lags": #, "horizon": #})",
    R"({"lags": #, "min_lags": #, "min_horizon": #, "random_lags": true, "stride": #, "scaling": "robust"})",
    R"({"lags": #, "holdout": #, "split": "holdout", "lag_features": [#, #], "time_features": "auto"})",
};
static const Texts LOADERS = {
    R"({"threads": 0, "batch_size": #})",
    R"({"threads": 0, "sampler": "weighted", "batches_per_epoch": #, "batch_size": #})",
    R"({"threads": 0, "sampler": "by_series", "rank": #, "world_size": #, "drop_last": true})",
    R"({"threads": 1, "sampler": "last", "prefetch": #})",
};
static const Texts SAMPLES = {"{}", R"({"copy": true})"};
static const Texts POSITIONS = {R"({"epoch": #, "batch": #})"};
#define SPANS R"({"split": {"min_past": #, "max_future": #}, "tracks": [{"array": 4, "past": true, "future": true}])"
#define CELL R"({"track": 0, "column": 0})"
static const Texts SPECS = {
    SPANS "}",
    SPANS R"(, "labels": [#], "edits": [{"kind": "line", "output": {"track": 0, "column": #}}]})",
    SPANS R"(, "edits": [{"kind": "set", "output": )" CELL R"(, "values": #, "steps": "gaps"}]})",
    SPANS R"(, "edits": [{"kind": "fit", "input": )" CELL R"(, "scaler": {"centered": true, "center_steps": #,)"
          R"( "method": {"name": "robust", "lower": 0, "middle": 0.5, "upper": #}}},)"
          R"( {"kind": "rescale", "input": )" CELL R"(, "output": )" CELL "}]}",
};

// Relative, for the process works in a temporary folder.
static const char *path(Host &h) { return h.pick({"a", "a", "b.parquet", "c.arrow", "absent/d", "."}); }

static size_t count(Host &h) { return static_cast<size_t>(h.number()); }

template <class Struct> static Struct sized(Host &h) {
    Struct value{};
    value.size = h.rarely() ? h.below(sizeof value) : sizeof value;
    return value;
}

// `len` values that rise by `step`, but for one.
template <class T> static const T *ramp(Host &h, size_t len, uint64_t first, uint64_t step) {
    std::vector<T> values;
    for (size_t at = 0; at < len; at++) values.push_back(static_cast<T>(first + at * step));
    if (len && h.below(4) == 3) {
        values[h.below(len)] = std::is_floating_point_v<T> ? static_cast<T>(h.real()) : static_cast<T>(h.number());
    }
    return h.keep(values);
}

// Copying them lets the sanitizer see whether they are the host's to read.
static void read(const void *data, size_t bytes) {
    if (bytes) std::string(static_cast<const char *>(data), bytes);
}

void Kind<table>::make(Host &h) {
    const size_t rows = 24 - h.below(25);
    const auto column = [&](const char *name, int32_t type, const void *values) {
        return ferrocast_column{sized<ferrocast_column>(h).size, name, type, 0, nullptr, values, rows};
    };
    const int64_t *times = ramp<int64_t>(h, rows, count(h), h.below(2) ? 86400 * count(h) : count(h));
    std::vector<const char *> keys(rows, "a");
    for (size_t row = h.below(2) * rows / 2; row > 0; row--) keys[row] = h.rarely() ? h.text({"=c"}) : "b";
    std::vector<ferrocast_column> columns = {
        column("ds", h.pick({FERROCAST_TYPE_TIME, FERROCAST_TYPE_TIME, FERROCAST_TYPE_INT64, 9}), times),
        column("y", FERROCAST_TYPE_FLOAT64, ramp<double>(h, rows, 1, count(h))),
        column("x", h.pick({FERROCAST_TYPE_INT64, FERROCAST_TYPE_FLOAT64}), ramp<int64_t>(h, rows, 0, 1)),
        column("unique_id", FERROCAST_TYPE_TEXT, h.keep(keys)),
    };
    columns[0].unit = 1 + static_cast<int32_t>(h.below(6));
    columns[0].zone = h.pick<const char *>({nullptr, nullptr, "America/Sao_Paulo", "-09:30", "Mars"});
    h.make<table>(ferrocast_table_from_columns, h.keep(columns), h.rarely() ? h.below(4) : 4);
}

static const ferrocast_array *arrays(Host &h) {
    const auto array = [&](const char *name, int32_t dtype, std::vector<int64_t> shape, const void *data) {
        // Less than there is, or an impossible amount.
        if (h.rarely()) shape.back() = h.pick<int64_t>({0, 1, -1, INT64_MAX});
        return ferrocast_array{sizeof(ferrocast_array), name, dtype, shape.size(), h.keep(shape), data};
    };
    return h.keep<ferrocast_array>({
        array("time", FERROCAST_DTYPE_INT64, {8}, ramp<int64_t>(h, 8, count(h), count(h))),
        array("first", FERROCAST_DTYPE_INT32, {2}, ramp<int32_t>(h, 2, 0, count(h))),
        array("last", FERROCAST_DTYPE_INT32, {2}, ramp<int32_t>(h, 2, 6, 1)),
        array("series", FERROCAST_DTYPE_INT32, {2}, ramp<int32_t>(h, 2, 0, 1)),
        array("sales", h.pick({FERROCAST_DTYPE_FLOAT32, FERROCAST_DTYPE_UINT8, 0}), {8, 2}, ramp<float>(h, 16, 0, 1)),
        array("label", FERROCAST_DTYPE_FLOAT32, {2}, ramp<float>(h, 2, 0, 1)),
    });
}

static const ferrocast_backtest_options *origins(Host &h) {
    const auto refit = static_cast<int32_t>(h.below(4));
    return h.keep<ferrocast_backtest_options>({{sized<ferrocast_backtest_options>(h).size, count(h), count(h), refit}});
}

static const table *future(Host &h) { return h.below(2) ? h.handle<table>() : nullptr; }

void Kind<dataset>::make(Host &h) { h.make<dataset>(ferrocast_dataset_new, h.handle<table>(), h.text(CONFIGS)); }
void Kind<trainer>::make(Host &h) { h.make<trainer>(ferrocast_trainer_new, h.handle<dataset>(), h.text(CONFIGS)); }
void Kind<model>::make(Host &h) { h.ask(ferrocast_trainer_model); }
void Kind<predictor>::make(Host &h) { h.make<predictor>(ferrocast_predictor_new, h.handle<model>(), h.text(CHANGES)); }
void Kind<cancel_token>::make(Host &h) { h.make<cancel_token>(ferrocast_cancel_token_new); }
void Kind<epoch>::make(Host &h) { h.ask(h.pick({ferrocast_loader_begin, ferrocast_loader_begin_chosen})); }
void Kind<batch>::make(Host &h) { h.make<batch>(ferrocast_epoch_next, h.handle<epoch>(), h.below(3)); }

void Kind<forecast>::make(Host &h) {
    h.make<forecast>(ferrocast_predictor_predict, h.handle<predictor>(), h.handle<table>(), future(h));
}

void Kind<parts>::make(Host &h) {
    h.make<parts>(ferrocast_predictor_predict_parts, h.handle<predictor>(), h.handle<dataset>(), future(h), count(h));
}

void Kind<preparer>::make(Host &h) {
    h.make<preparer>(h.pick({ferrocast_preparer_new, ferrocast_preparer_append}), path(h), h.text(CONFIGS));
    h.succeeds(ferrocast_preparer_add_table(h.handle_at_hand<preparer>(), h.handle<table>()));
}

void Kind<backtest>::make(Host &h) {
    h.make<backtest>(ferrocast_backtest_new, h.handle<dataset>(), h.text(CONFIGS), origins(h));
}

void Kind<source>::make(Host &h) {
    switch (h.below(3)) {
    case 0: return h.make<source>(ferrocast_source_from_dataset, h.handle<dataset>(), h.text(WINDOWS));
    case 1: return h.make<source>(ferrocast_source_from_spans, arrays(h), 6 - h.below(2), h.text(SPECS));
    default: h.make<source>(ferrocast_source_from_samples, arrays(h) + 1, h.below(6), h.text(SAMPLES));
    }
}

void Kind<loader>::make(Host &h) {
    const size_t len = h.below(3);
    const double *weights = len ? ramp<double>(h, len, 1, 1) : nullptr;
    h.make<loader>(ferrocast_loader_new, h.handle<source>(), h.text(LOADERS), weights, len);
}

static void read_column(Host &h) {
    auto column = sized<ferrocast_column>(h);
    if (!h.succeeds(ferrocast_table_column(h.handle<table>(), count(h) - 1, &column))) return;
    read(column.values, 8 * column.rows);
    h.make<table>(ferrocast_table_from_columns, &column, 1u);
}

static void through_arrow(Host &h) {
    auto stream = std::make_shared<ArrowArrayStream>();
    if (!h.succeeds(ferrocast_table_to_arrow(h.handle<table>(), stream.get()))) return;
    for (size_t tries = h.below(3); tries > 0; tries--) h.make<table>(ferrocast_table_from_arrow, stream.get());
    h.defer([stream] { stream->release ? stream->release(stream.get()) : void(); });
}

static void through_bytes(Host &h) {
    uint8_t *bytes;
    size_t size;
    if (!h.succeeds(ferrocast_model_to_bytes(h.handle<model>(), &bytes, &size))) return;
    h.make<model>(ferrocast_model_from_bytes, bytes, size - h.rarely());
    h.make<model>(ferrocast_model_from_tensors, h.text(CONFIGS), bytes, size);
    ferrocast_bytes_free(bytes, size);
}

static void read_field(Host &h) {
    auto array = sized<ferrocast_array>(h);
    if (!h.succeeds(ferrocast_batch_array(h.handle<batch>(), h.below(12), &array))) return;
    size_t bytes = std::vector<size_t>{0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8}.at(static_cast<size_t>(array.dtype));
    for (size_t axis = 0; axis < array.rank; axis++) bytes *= static_cast<size_t>(array.shape[axis]);
    read(array.data, bytes);
}

// As much of it as releasing needs.
struct DLManagedTensorVersioned {
    uint32_t version[2];
    void *context;
    void (*deleter)(DLManagedTensorVersioned *);
};

static void share_field(Host &h) {
    DLManagedTensorVersioned *tensor;
    if (!h.succeeds(ferrocast_batch_to_dlpack(h.handle<batch>(), h.below(12), &tensor))) return;
    h.defer([tensor] { tensor->deleter(tensor); });
}

static void submit(Host &h) {
    const size_t len = h.below(4);
    const float *draws = h.below(2) ? ramp<float>(h, len, 0, 0) : nullptr;
    h.succeeds(ferrocast_epoch_submit(h.handle<epoch>(), ramp<int64_t>(h, len, 0, 1), len, draws));
}

static void join(Host &h) {
    const dataset *both[] = {h.handle<dataset>(), h.handle<dataset>()};
    h.make<dataset>(ferrocast_dataset_corpus, both, h.below(2) ? ramp<double>(h, 2, 1, 1) : nullptr, 2 - h.below(3));
}

template <class Handle>
static void advance(Host &h, ferrocast_error *(*call)(Handle *, uint64_t, uint64_t, ferrocast_progress *)) {
    auto progress = sized<ferrocast_progress>(h);
    h.succeeds(call(h.handle<Handle>(), 1 + h.below(12), h.pick<uint64_t>({0, UINT64_MAX}), &progress));
}

#define DO(call) [](Host &h) { h.call; }
#define ASK(...) DO(ask(h.pick({__VA_ARGS__})))
static void (*const CALLS[])(Host &) = {
    Kind<table>::make, Kind<dataset>::make, Kind<trainer>::make, Kind<model>::make, Kind<predictor>::make,
    Kind<forecast>::make, Kind<backtest>::make, Kind<source>::make, Kind<loader>::make, Kind<epoch>::make,
    Kind<batch>::make, read_column, through_arrow, through_bytes, read_field, share_field, submit, join,
    Kind<preparer>::make, DO(drop_any()),
    DO(succeeds(ferrocast_preparer_add_table(h.handle<preparer>(), h.handle<table>()))),
    DO(succeeds(ferrocast_preparer_add_path(h.handle<preparer>(), path(h)))),
    DO(succeeds(ferrocast_preparer_set_cancel_token(h.handle<preparer>(), h.handle<cancel_token>()))),
    DO(make<dataset>(ferrocast_preparer_finish, h.handle<preparer>())),
    DO(make<dataset>(ferrocast_dataset_open, path(h))),
    DO(make<forecast>(ferrocast_predictor_hindcast_dataset, h.handle<predictor>(), h.handle<dataset>())),
    DO(make<forecast>(ferrocast_parts_next, h.handle<parts>())),
    DO(succeeds(ferrocast_table_write(h.handle<table>(), path(h)))),
    DO(make<table>(ferrocast_table_read, path(h), h.text(CONFIGS))),
    DO(make<table>(ferrocast_holidays, h.text({"US", "DE-BY", "#"}), 2020 ^ h.number(), 2024 ^ h.number())),
    ASK(ferrocast_table_describe, ferrocast_table_warnings),
    ASK(ferrocast_dataset_describe, ferrocast_dataset_warnings),
    ASK(ferrocast_dataset_status),
    DO(succeeds(h.pick({ferrocast_cancel_token_cancel, ferrocast_cancel_token_reset})(h.handle<cancel_token>()))),
    [](Host &h) { advance(h, ferrocast_trainer_advance); },
    DO(make<trainer>(ferrocast_trainer_warm, h.handle<dataset>(), h.text(CHANGES), h.handle<model>())),
    DO(make<trainer>(ferrocast_trainer_resume, h.handle<dataset>(), h.text(CONFIGS), path(h))),
    DO(succeeds(ferrocast_trainer_set_cancel_token(h.handle<trainer>(), h.handle<cancel_token>()))),
    DO(succeeds(ferrocast_trainer_set_validation(h.handle<trainer>(), h.handle<table>()))),
    DO(succeeds(ferrocast_trainer_save_checkpoint(h.handle<trainer>(), path(h)))),
    ASK(ferrocast_trainer_warnings, ferrocast_trainer_summary, ferrocast_trainer_profile),
    ASK(ferrocast_trainer_status, ferrocast_trainer_history, ferrocast_trainer_range_test),
    DO(make<char>(ferrocast_profile_compare_text, h.last_text.c_str(), h.last_text.c_str())),
    DO(make<char>(ferrocast_profile_text, h.last_text.c_str())),
    DO(succeeds(ferrocast_model_save(h.handle<model>(), path(h)))),
    DO(make<model>(ferrocast_model_load, path(h))),
    DO(make<char>(ferrocast_model_config_for, h.handle<model>(), h.handle<table>(), h.text(CONFIGS))),
    DO(make<dataset>(ferrocast_model_dataset, h.handle<model>(), h.handle<table>(), h.text(CONFIGS))),
    DO(make<char>(ferrocast_model_evaluate, h.handle<model>(), h.handle<table>())),
    DO(make<forecast>(ferrocast_model_predict, h.handle<model>(), h.handle<table>(), future(h))),
    ASK(ferrocast_model_config, ferrocast_model_describe),
    ASK(ferrocast_model_parameters, ferrocast_model_seasons),
    DO(make<forecast>(ferrocast_predictor_hindcast, h.handle<predictor>(), h.handle<table>())),
    DO(make<table>(ferrocast_forecast_components, h.handle<forecast>(), h.real())),
    ASK(ferrocast_forecast_table, ferrocast_forecast_paths, ferrocast_forecast_importances,
        ferrocast_forecast_attention, ferrocast_forecast_status, ferrocast_forecast_history),
    DO(make<backtest>(ferrocast_backtest_from_model, h.handle<dataset>(), h.text(CHANGES), origins(h),
                      h.handle<model>())),
    DO(succeeds(ferrocast_backtest_set_cancel_token(h.handle<backtest>(), h.handle<cancel_token>()))),
    [](Host &h) { advance(h, ferrocast_backtest_advance); },
    ASK(ferrocast_backtest_warnings, ferrocast_backtest_summary, ferrocast_backtest_profile),
    ASK(ferrocast_backtest_forecasts, ferrocast_backtest_by_series, ferrocast_backtest_by_step),
    ASK(ferrocast_loader_describe, ferrocast_loader_position),
    DO(succeeds(ferrocast_loader_set_epoch(h.handle<loader>(), count(h)))),
    DO(succeeds(ferrocast_loader_restore(h.handle<loader>(), h.below(2) ? h.text(POSITIONS) : h.last_text.c_str()))),
};

extern "C" void run_calls(const uint8_t *input, size_t size) {
    for (Host host(input, size); host.has_input();) CALLS[host.below(std::size(CALLS))](host);
}
