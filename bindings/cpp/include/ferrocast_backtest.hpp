// Backtests. Include ferrocast.hpp, not this file.
#pragma once

#include "ferrocast_model.hpp"
#include "ferrocast_progress.hpp"

namespace ferrocast {

/// The training at each origin after the first.
enum class Refit : std::int32_t {
    none = FERROCAST_REFIT_NONE, ///< One fit serves every origin.
    warm = FERROCAST_REFIT_WARM, ///< Continue from the weights of the origin before.
    full = FERROCAST_REFIT_FULL, ///< Fit from the start.
};

/// Which origins a backtest forecasts from.
struct BacktestOptions {
    std::size_t holdout = 0; ///< The steps held out at the end of each series.
    std::size_t stride = 1;  ///< The steps from one origin to the next.
    Refit refit = Refit::none;
};

/// Fits and forecasts over rolling origins. Its results are ready once it is done.
class Backtest : public detail::Work<ferrocast_backtest, ferrocast_backtest_free, ferrocast_backtest_advance,
                                     ferrocast_backtest_set_cancel_token> {
public:
    using Work::Work;

    Backtest(const Dataset &dataset, const BacktestOptions &options, const Config &config = {})
        : Work(start(ferrocast_backtest_new, dataset, options, config)) {}

    /// Starts from a model's weights and settings, with `changes` on top. With Refit::none nothing is trained.
    /// Otherwise the model is continued before each origin, the first included.
    static Backtest from_model(const Dataset &dataset, const BacktestOptions &options, const Model &model,
                               const Config &changes = {}) {
        return Backtest(start(ferrocast_backtest_from_model, dataset, options, changes, model.native_handle()));
    }

    /// Works to the end.
    void run(const Callback &callback = {}) { finish(callback); }

    std::vector<Warning> warnings() const {
        return detail::warnings(detail::receive_text(ferrocast_backtest_warnings, native_handle()));
    }

    /// The overall metrics: mae, mse, rmse, smape, mase, baseline, fit_seconds and more.
    Json summary() const { return Json(detail::receive_text(ferrocast_backtest_summary, native_handle())); }

    /// Every forecast: the series columns, origin, the time column, step, actual, forecast, then the quantiles.
    Table forecasts() const { return detail::receive_table(ferrocast_backtest_forecasts, native_handle()); }

    /// The metrics of each series.
    Table by_series() const { return detail::receive_table(ferrocast_backtest_by_series, native_handle()); }

    /// The metrics of each step ahead.
    Table by_step() const { return detail::receive_table(ferrocast_backtest_by_step, native_handle()); }

    Profile profile() const { return Profile(Json(detail::receive_text(ferrocast_backtest_profile, native_handle()))); }

private:
    template <class Function, class... Rest>
    static ferrocast_backtest *start(Function function, const Dataset &dataset, const BacktestOptions &options,
                                     const Config &config, Rest... rest) {
        const ferrocast_backtest_options plain{sizeof plain, options.holdout, options.stride,
                                               static_cast<std::int32_t>(options.refit)};
        return detail::receive<ferrocast_backtest>(function, dataset.native_handle(),
                                                   detail::c_text(config.json().dump()), &plain, rest...);
    }
};

} // namespace ferrocast
