// Fitted models and their forecasts. Include ferrocast.hpp, not this file.
#pragma once

#include "ferrocast_table.hpp"

namespace ferrocast {

/// A forecast, with its warnings and the status of each series. Immutable.
class Forecast : public detail::Handle<ferrocast_forecast, ferrocast_forecast_free> {
public:
    using Handle::Handle;

    /// The series columns, the time column under its own name, `forecast`, then `q0.1` and so on. Nothing is copied.
    Table table() const { return detail::receive_table(ferrocast_forecast_table, native_handle()); }

    /// The same rows, with `forecast` and then a column for each term of the model, which sum to it. A trained
    /// `quantile` gives its own column instead, and the terms of its distance from the forecast.
    Table components(std::optional<double> quantile = std::nullopt) const {
        return detail::receive_table(ferrocast_forecast_components, native_handle(), quantile.value_or(std::nan("")));
    }

    /// The forecast's rows, with the sample paths of DeepAR or Lag-Llama that it came from: `path_1`, `path_2` and so
    /// on.
    Table paths() const { return detail::receive_table(ferrocast_forecast_paths, native_handle()); }

    /// How much a TFT relied on each input: the series columns, `role`, `variable`, `importance`. For each series,
    /// those of one role add up to 1.
    Table importances() const { return detail::receive_table(ferrocast_forecast_importances, native_handle()); }

    /// Where a TFT looked: the series columns, `step`, `attended_step`, `attention`. Steps count from the last row of
    /// the history, which is 0. For each series and `step`, attention adds up to 1.
    Table attention() const { return detail::receive_table(ferrocast_forecast_attention, native_handle()); }

    std::vector<Warning> warnings() const {
        return detail::warnings(detail::receive_text(ferrocast_forecast_warnings, native_handle()));
    }

    /// A row for each series, which says how it was forecast.
    Table status() const { return detail::receive_table(ferrocast_forecast_status, native_handle()); }

    /// The history as it was understood, for plots: the series columns, the time column, `actual`.
    Table history() const { return detail::receive_table(ferrocast_forecast_history, native_handle()); }
};

/// A forecast that is made a few whole series at a time, as in `for (Forecast &part : predictor.predict_parts(data))`.
/// The warnings about the history come with the first part, and the rest with the last.
class Parts : public detail::Handle<ferrocast_parts, ferrocast_parts_free>, public detail::Sequence<Parts, Forecast> {
public:
    using Handle::Handle;

    /// Makes the next part, if one remains. None does after an error.
    std::optional<Forecast> next() {
        Forecast part(detail::receive<ferrocast_forecast>(ferrocast_parts_next, native_handle()));
        return part ? std::optional(std::move(part)) : std::nullopt;
    }
};

/// A fitted model. It holds no history. Immutable.
class Model : public detail::Handle<ferrocast_model, ferrocast_model_free> {
public:
    using Handle::Handle;

    /// Reads a model file, saved from any language.
    static Model load(const std::filesystem::path &path) {
        return Model(detail::receive<ferrocast_model>(ferrocast_model_load, detail::c_text(detail::utf8(path))));
    }

    static Model from_bytes(std::string_view bytes) {
        return Model(detail::receive<ferrocast_model>(ferrocast_model_from_bytes, bytes.data(), bytes.size()));
    }

    /// Makes a Lag-Llama from its settings and the contents of a safetensors file with each of its parameters.
    static Model from_tensors(const Config &config, std::string_view bytes) {
        return Model(detail::receive<ferrocast_model>(ferrocast_model_from_tensors,
                                                      detail::c_text(config.json().dump()), bytes.data(), bytes.size()));
    }

    /// A failure leaves an older file whole.
    void save(const std::filesystem::path &path) const {
        detail::call(ferrocast_model_save, native_handle(), detail::c_text(detail::utf8(path)));
    }

    /// The contents of a model file.
    std::string to_bytes() const {
        struct Bytes {
            ~Bytes() { ferrocast_bytes_free(data, size); }
            std::uint8_t *data = nullptr;
            std::size_t size = 0;
        } bytes;
        detail::call(ferrocast_model_to_bytes, native_handle(), &bytes.data, &bytes.size);
        return {bytes.data, bytes.data + bytes.size};
    }

    /// Every setting of the model. It is also the one with which to read newer history.
    Config config() const { return Config(Json(detail::receive_text(ferrocast_model_config, native_handle()))); }

    /// Those settings with `changes` on top, for a dataset of `table` on which to continue or backtest the model. For
    /// Lag-Llama, a column that its own settings name and the table lacks goes back to its default.
    Config config_for(const Table &table, const Config &changes = {}) const {
        return Config(Json(detail::receive_text(ferrocast_model_config_for, native_handle(), table.native_handle(),
                                                detail::c_text(changes.json().dump()))));
    }

    /// A dataset of `table` on which to continue or backtest the model, with the settings of config_for. The rows are
    /// read on the model's calendar, so they may be too few to show it.
    Dataset dataset(const Table &table, const Config &changes = {}) const {
        const std::string json = changes.json().dump();
        return Dataset(detail::receive<ferrocast_dataset>(ferrocast_model_dataset, native_handle(),
                                                          table.native_handle(), detail::c_text(json)));
    }

    /// What the model holds.
    Json describe() const { return Json(detail::receive_text(ferrocast_model_describe, native_handle())); }

    /// A row for each fitted number: output, component, series, feature, step, value, and effect in the data's units.
    Table parameters() const { return detail::receive_table(ferrocast_model_parameters, native_handle()); }

    /// The curve of each season over one period: output, component, series, position, value, effect.
    Table seasons() const { return detail::receive_table(ferrocast_model_seasons, native_handle()); }

    /// Scores every window of `table`: windows, loss, penalty, mae, rmse, scaled_mae, scaled_rmse, warnings.
    Json evaluate(const Table &table) const {
        return Json(detail::receive_text(ferrocast_model_evaluate, native_handle(), table.native_handle()));
    }

    /// Forecasts from one step after the last row of each series. For repeated calls, a Predictor is quicker.
    Forecast predict(const Table &history) const { return run(history, nullptr); }

    /// `future` holds the covariates that are known ahead.
    Forecast predict(const Table &history, const Table &future) const { return run(history, future.native_handle()); }

private:
    Forecast run(const Table &history, const ferrocast_table *future) const {
        return Forecast(detail::receive<ferrocast_forecast>(ferrocast_model_predict, native_handle(),
                                                            history.native_handle(), future));
    }
};

/// A model made ready to forecast with no set-up in each call. Keep one for each thread.
class Predictor : public detail::Handle<ferrocast_predictor, ferrocast_predictor_free> {
public:
    using Handle::Handle;

    /// `changes` may set the run section, how files are read, and what needs no new fit: the horizon where the model
    /// allows it, the dates of events, a distribution's quantiles, and the number and seed of sample paths.
    explicit Predictor(const Model &model, const Config &changes = {})
        : Handle(detail::receive<ferrocast_predictor>(ferrocast_predictor_new, model.native_handle(),
                                                      detail::c_text(changes.json().dump()))) {}

    Forecast predict(const Table &history) { return run(history, nullptr); }
    Forecast predict(const Table &history, const Table &future) { return run(history, future.native_handle()); }

    /// Forecasts `history` itself, from every origin whose lags and horizon lie inside it. The table has the series
    /// columns, `origin`, the time column, `step`, `actual`, `forecast`, then the quantiles.
    Forecast hindcast(const Table &history) {
        return Forecast(detail::receive<ferrocast_forecast>(ferrocast_predictor_hindcast, native_handle(),
                                                            history.native_handle()));
    }

    /// From a dataset, on disk or not, that has the model's calendar and columns.
    Forecast predict(const Dataset &history) { return run(history, nullptr); }
    Forecast predict(const Dataset &history, const Table &future) { return run(history, future.native_handle()); }

    Forecast hindcast(const Dataset &history) {
        return Forecast(detail::receive<ferrocast_forecast>(ferrocast_predictor_hindcast_dataset, native_handle(),
                                                            history.native_handle()));
    }

    /// The same in parts of at most so many `rows`, by default 65,536, unless one series has more.
    Parts predict_parts(const Dataset &history, std::size_t rows = 0) const { return start(history, nullptr, rows); }

    Parts predict_parts(const Dataset &history, const Table &future, std::size_t rows = 0) const {
        return start(history, future.native_handle(), rows);
    }

    Parts hindcast_parts(const Dataset &history, std::size_t rows = 0) const {
        return Parts(detail::receive<ferrocast_parts>(ferrocast_predictor_hindcast_parts, native_handle(),
                                                      history.native_handle(), rows));
    }

    /// A table as `predict` reads it, to forecast in parts.
    Dataset dataset(const Table &history) const {
        return Dataset(
            detail::receive<ferrocast_dataset>(ferrocast_predictor_dataset, native_handle(), history.native_handle()));
    }

    /// Every setting: the model's, with the changes.
    Config config() const { return Config(Json(detail::receive_text(ferrocast_predictor_config, native_handle()))); }

private:
    Forecast run(const Table &history, const ferrocast_table *future) {
        return Forecast(detail::receive<ferrocast_forecast>(ferrocast_predictor_predict, native_handle(),
                                                            history.native_handle(), future));
    }

    Forecast run(const Dataset &history, const ferrocast_table *future) {
        return Forecast(detail::receive<ferrocast_forecast>(ferrocast_predictor_predict_dataset, native_handle(),
                                                            history.native_handle(), future));
    }

    Parts start(const Dataset &history, const ferrocast_table *future, std::size_t rows) const {
        return Parts(detail::receive<ferrocast_parts>(ferrocast_predictor_predict_parts, native_handle(),
                                                      history.native_handle(), future, rows));
    }
};

} // namespace ferrocast
