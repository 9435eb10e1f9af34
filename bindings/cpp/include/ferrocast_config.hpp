// Every setting, as a typed setter. Include ferrocast.hpp, not this file.
// Generated from src/config by `make options`.
#pragma once

#include "ferrocast_settings.hpp"

namespace ferrocast {

enum class Duplicates { error, sum, mean };

constexpr const char *to_string(Duplicates value) {
    switch (value) {
    case Duplicates::error: return "error";
    case Duplicates::sum: return "sum";
    case Duplicates::mean: return "mean";
    }
    return "";
}

enum class Kind { additive };

constexpr const char *to_string(Kind value) {
    switch (value) {
    case Kind::additive: return "additive";
    }
    return "";
}

enum class Intervals { quantile, conformal };

constexpr const char *to_string(Intervals value) {
    switch (value) {
    case Intervals::quantile: return "quantile";
    case Intervals::conformal: return "conformal";
    }
    return "";
}

enum class Growth { linear, off };

constexpr const char *to_string(Growth value) {
    switch (value) {
    case Growth::linear: return "linear";
    case Growth::off: return "off";
    }
    return "";
}

enum class TrendSharing { auto_, local, global };

constexpr const char *to_string(TrendSharing value) {
    switch (value) {
    case TrendSharing::auto_: return "auto";
    case TrendSharing::local: return "local";
    case TrendSharing::global: return "global";
    }
    return "";
}

enum class SeasonSharing { auto_, local, global };

constexpr const char *to_string(SeasonSharing value) {
    switch (value) {
    case SeasonSharing::auto_: return "auto";
    case SeasonSharing::local: return "local";
    case SeasonSharing::global: return "global";
    }
    return "";
}

enum class Solver { auto_, gradient };

constexpr const char *to_string(Solver value) {
    switch (value) {
    case Solver::auto_: return "auto";
    case Solver::gradient: return "gradient";
    }
    return "";
}

enum class Optimizer { adamw, adam, sgd };

constexpr const char *to_string(Optimizer value) {
    switch (value) {
    case Optimizer::adamw: return "adamw";
    case Optimizer::adam: return "adam";
    case Optimizer::sgd: return "sgd";
    }
    return "";
}

enum class Schedule { one_cycle, cosine, exponential, plateau, constant };

constexpr const char *to_string(Schedule value) {
    switch (value) {
    case Schedule::one_cycle: return "one_cycle";
    case Schedule::cosine: return "cosine";
    case Schedule::exponential: return "exponential";
    case Schedule::plateau: return "plateau";
    case Schedule::constant: return "constant";
    }
    return "";
}

enum class Loss { huber, mse, mae, pinball };

constexpr const char *to_string(Loss value) {
    switch (value) {
    case Loss::huber: return "huber";
    case Loss::mse: return "mse";
    case Loss::mae: return "mae";
    case Loss::pinball: return "pinball";
    }
    return "";
}

enum class Precision { f32 };

constexpr const char *to_string(Precision value) {
    switch (value) {
    case Precision::f32: return "f32";
    }
    return "";
}

/// The settings of a job, as in `Config().horizon(24).lags(72)`. Everything has a default.
class Config : public detail::Settings {
public:
    using Settings::Settings;

    // The data section. Which column plays which role, and how the file is read.

    /// The column of times. By default `ds`, else the one column of dates. Default: null.
    Config &time(const std::string &value) { return with("data", "time", value); }
    Config &time(std::nullopt_t value) { return with("data", "time", value); }

    /// The column to forecast. By default `y`, else the one numeric column left. A list makes each column a series.
    /// Default: [].
    Config &target(const List<std::string> &value) { return with("data", "target", value); }

    /// The columns that tell series apart. By default `unique_id` or `ID` if present, else there is one series.
    /// Default: null.
    Config &series(const List<std::string> &value) { return with("data", "series", value); }
    Config &series(std::nullopt_t value) { return with("data", "series", value); }

    /// Covariates that are constant within a series. Default: [].
    Config &static_(const List<std::string> &value) { return with("data", "static", value); }

    /// Covariates known up to the forecast origin. Default: [].
    Config &past(const List<std::string> &value) { return with("data", "past", value); }

    /// Covariates known ahead. Default: [].
    Config &future(const List<std::string> &value) { return with("data", "future", value); }

    /// Which covariates are categories. Text always is. Default: [].
    Config &categorical(const List<std::string> &value) { return with("data", "categorical", value); }

    /// The column of each row's weight in the loss. Default: null.
    Config &weight(const std::string &value) { return with("data", "weight", value); }
    Config &weight(std::nullopt_t value) { return with("data", "weight", value); }

    /// The step between rows, such as `15min`, `h`, `D`, `B`, `W`, `MS`, `ME`, `QS` or `YS`. Default: "auto".
    Config &frequency(const std::string &value) { return with("data", "frequency", value); }
    Config &frequency(Automatic value) { return with("data", "frequency", value); }

    /// The IANA time zone of the calendar. By default the time column's own. Default: null.
    Config &timezone(const std::string &value) { return with("data", "timezone", value); }
    Config &timezone(std::nullopt_t value) { return with("data", "timezone", value); }

    /// What to do with rows of one series that have the same time. Default: "error".
    Config &duplicates(Duplicates value) { return with("data", "duplicates", value); }

    /// How dates are spelled: strftime notation such as `%d/%m/%Y`, or `excel` for a spreadsheet's serial numbers.
    /// Default: "auto".
    Config &date_format(const std::string &value) { return with("data", "date_format", value); }
    Config &date_format(Automatic value) { return with("data", "date_format", value); }

    /// The character between a CSV file's fields. Default: "auto".
    Config &separator(const std::string &value) { return with("data", "separator", value); }
    Config &separator(Automatic value) { return with("data", "separator", value); }

    /// The decimal mark of a CSV file's numbers: `.` or `,`. Default: "auto".
    Config &decimal(const std::string &value) { return with("data", "decimal", value); }
    Config &decimal(Automatic value) { return with("data", "decimal", value); }

    // The model section. What is fitted.

    /// The family of model. Default: "additive".
    Config &kind(Kind value) { return with("model", "kind", value); }

    /// How many steps ahead to forecast. Default: 1.
    Config &horizon(std::int64_t value) { return with("model", "horizon", value); }

    /// How many past steps the model looks at. With 0 the forecast comes from trend, seasons and future covariates
    /// alone. Default: 0.
    Config &lags(std::int64_t value) { return with("model", "lags", value); }

    /// Quantiles to forecast beside the point forecast, each between 0 and 1. Default: [].
    Config &quantiles(const List<double> &value) { return with("model", "quantiles", value); }

    /// Where quantiles come from: `quantile` trains them with the pinball loss, and `conformal` takes them from the
    /// errors on the validation steps. Default: "quantile".
    Config &intervals(Intervals value) { return with("model", "intervals", value); }

    /// The shape of the trend. With `off` it is a constant level. Default: "linear".
    Config &growth(Growth value) { return with("model", "growth", value); }

    /// How many times the trend may change its slope. `auto` is 10, and fewer on short histories. Default: "auto".
    Config &changepoints(std::int64_t value) { return with("model", "changepoints", value); }
    Config &changepoints(Automatic value) { return with("model", "changepoints", value); }

    /// The share of the history, from its start, over which changepoints are spread. Default: 0.8.
    Config &changepoints_range(double value) { return with("model", "changepoints_range", value); }

    /// Harmonics of the yearly season. `true` is 6. `auto` is that, given two years of history. Default: "auto".
    Config &yearly_seasonality(bool value) { return with("model", "yearly_seasonality", value); }
    Config &yearly_seasonality(int value) { return with("model", "yearly_seasonality", value); }
    Config &yearly_seasonality(Automatic value) { return with("model", "yearly_seasonality", value); }

    /// Harmonics of the weekly season. `true` is 3. `auto` is that, given two weeks of history in steps shorter than a
    /// week. Default: "auto".
    Config &weekly_seasonality(bool value) { return with("model", "weekly_seasonality", value); }
    Config &weekly_seasonality(int value) { return with("model", "weekly_seasonality", value); }
    Config &weekly_seasonality(Automatic value) { return with("model", "weekly_seasonality", value); }

    /// Harmonics of the daily season. `true` is 6. `auto` is that, given two days of history in steps shorter than a
    /// day. Default: "auto".
    Config &daily_seasonality(bool value) { return with("model", "daily_seasonality", value); }
    Config &daily_seasonality(int value) { return with("model", "daily_seasonality", value); }
    Config &daily_seasonality(Automatic value) { return with("model", "daily_seasonality", value); }

    /// With many series, whether each has a trend of its own (`local`) or all share one (`global`). `auto` is `local`
    /// without lags and `global` with them. Default: "auto".
    Config &trend_sharing(TrendSharing value) { return with("model", "trend_sharing", value); }

    /// With many series, whether each has seasons of its own (`local`) or all share them (`global`). `auto` is `local`
    /// without lags and `global` with them. Default: "auto".
    Config &season_sharing(SeasonSharing value) { return with("model", "season_sharing", value); }

    /// The widths of the auto-regression's hidden layers. With none it is linear. Default: [].
    Config &ar_layers(const List<std::int64_t> &value) { return with("model", "ar_layers", value); }

    // The train section. How the model is fitted.

    /// How the parameters are found. Both choices mean gradient descent. Default: "auto".
    Config &solver(Solver value) { return with("train", "solver", value); }

    /// Passes over the training windows. `auto` gives small data more of them. Default: "auto".
    Config &epochs(std::int64_t value) { return with("train", "epochs", value); }
    Config &epochs(Automatic value) { return with("train", "epochs", value); }

    /// The number of gradient steps. If `epochs` is given too, the shorter fit wins. Default: null.
    Config &steps(std::int64_t value) { return with("train", "steps", value); }
    Config &steps(std::nullopt_t value) { return with("train", "steps", value); }

    /// Stops the fit after this many seconds, wherever the schedule has got to. Default: null.
    Config &max_seconds(double value) { return with("train", "max_seconds", value); }
    Config &max_seconds(std::nullopt_t value) { return with("train", "max_seconds", value); }

    /// Windows in a batch. `auto` grows with the data, from 8 to 2048. Default: "auto".
    Config &batch_size(std::int64_t value) { return with("train", "batch_size", value); }
    Config &batch_size(Automatic value) { return with("train", "batch_size", value); }

    /// Batches whose gradients are averaged into one step. Default: 1.
    Config &accumulate(std::int64_t value) { return with("train", "accumulate", value); }

    /// The rule that updates the weights. Default: "adamw".
    Config &optimizer(Optimizer value) { return with("train", "optimizer", value); }

    /// The peak learning rate. `auto` finds it with a range test. Default: "auto".
    Config &learning_rate(double value) { return with("train", "learning_rate", value); }
    Config &learning_rate(Automatic value) { return with("train", "learning_rate", value); }

    /// How the learning rate changes during the fit. Default: "one_cycle".
    Config &schedule(Schedule value) { return with("train", "schedule", value); }

    /// The steps over which the `cosine` schedule rises to its peak. `auto` is a twentieth of the fit. Default: "auto".
    Config &warmup_steps(std::int64_t value) { return with("train", "warmup_steps", value); }
    Config &warmup_steps(Automatic value) { return with("train", "warmup_steps", value); }

    /// What the learning rate is multiplied by: each epoch under `exponential` (`auto` ends at a hundredth), and at
    /// each plateau under `plateau` (`auto` is 0.1). Default: "auto".
    Config &rate_decay(double value) { return with("train", "rate_decay", value); }
    Config &rate_decay(Automatic value) { return with("train", "rate_decay", value); }

    /// Epochs without improvement that the `plateau` schedule lets pass. `auto` is 5. Default: "auto".
    Config &plateau_patience(std::int64_t value) { return with("train", "plateau_patience", value); }
    Config &plateau_patience(Automatic value) { return with("train", "plateau_patience", value); }

    /// SGD's momentum, or Adam's first beta. `auto` is 0.9, and under `one_cycle` swings between 0.95 and 0.85.
    /// Default: "auto".
    Config &momentum(double value) { return with("train", "momentum", value); }
    Config &momentum(Automatic value) { return with("train", "momentum", value); }

    /// The strength of weight decay. Default: 0.001.
    Config &weight_decay(double value) { return with("train", "weight_decay", value); }

    /// The largest norm of the gradient. A larger one is scaled down. Default: null.
    Config &clip_norm(double value) { return with("train", "clip_norm", value); }
    Config &clip_norm(std::nullopt_t value) { return with("train", "clip_norm", value); }

    /// The loss of the point forecast. With `pinball` it is the median's. Default: "huber".
    Config &loss(Loss value) { return with("train", "loss", value); }

    /// Where the Huber loss turns from squared to absolute error, in units of the scaled target. Default: 0.3.
    Config &huber_delta(double value) { return with("train", "huber_delta", value); }

    /// How many times more the newest row weighs than the oldest. Default: 2.0.
    Config &recent_weight(double value) { return with("train", "recent_weight", value); }

    /// The share of each series after which the weight starts to rise towards `recent_weight`. Default: 0.0.
    Config &recent_start(double value) { return with("train", "recent_start", value); }

    /// Steps at the end of each series that are held out to validate on. `auto` is a fifth of the typical series if
    /// `patience` or conformal intervals need them, and otherwise none. Set it to 0 to validate on a table of your own.
    /// Default: "auto".
    Config &validation(std::int64_t value) { return with("train", "validation", value); }
    Config &validation(Automatic value) { return with("train", "validation", value); }

    /// Stops after this many epochs without a better validation loss, and restores the best weights. Default: null.
    Config &patience(std::int64_t value) { return with("train", "patience", value); }
    Config &patience(std::nullopt_t value) { return with("train", "patience", value); }

    /// Whether the history also gets each epoch's MAE and RMSE on the training windows. Default: false.
    Config &metrics(bool value) { return with("train", "metrics", value); }

    /// The file that checkpoints are written to, during the fit and at its end. Default: null.
    Config &checkpoint(const std::string &value) { return with("train", "checkpoint", value); }
    Config &checkpoint(std::nullopt_t value) { return with("train", "checkpoint", value); }

    /// Steps between checkpoints. Default: null.
    Config &checkpoint_steps(std::int64_t value) { return with("train", "checkpoint_steps", value); }
    Config &checkpoint_steps(std::nullopt_t value) { return with("train", "checkpoint_steps", value); }

    /// Seconds between checkpoints. If neither interval is given, it is 60. Default: null.
    Config &checkpoint_seconds(double value) { return with("train", "checkpoint_seconds", value); }
    Config &checkpoint_seconds(std::nullopt_t value) { return with("train", "checkpoint_seconds", value); }

    /// A file that gets a line of JSON for each epoch. Default: null.
    Config &log(const std::string &value) { return with("train", "log", value); }
    Config &log(std::nullopt_t value) { return with("train", "log", value); }

    /// A folder that gets TensorBoard event files. Default: null.
    Config &tensorboard(const std::string &value) { return with("train", "tensorboard", value); }
    Config &tensorboard(std::nullopt_t value) { return with("train", "tensorboard", value); }

    /// Whether each series gets a model of its own. Only `false` is supported. Default: false.
    Config &per_series(bool value) { return with("train", "per_series", value); }

    /// Seeds the initial weights and the order of the windows. Default: 0.
    Config &seed(std::int64_t value) { return with("train", "seed", value); }

    // The run section. Where the work runs.

    /// The device that trains and forecasts: `auto` or `cpu`. Default: "auto".
    Config &device(const std::string &value) { return with("run", "device", value); }

    /// The most CPU threads to use. `auto` allows one for each core. Small models use one, which is quicker. Default:
    /// "auto".
    Config &threads(std::int64_t value) { return with("run", "threads", value); }
    Config &threads(Automatic value) { return with("run", "threads", value); }

    /// The precision of the arithmetic. Default: "f32".
    Config &precision(Precision value) { return with("run", "precision", value); }

private:
    template <class T> Config &with(const char *section, const char *key, const T &value) {
        set(section, key, value);
        return *this;
    }
};

} // namespace ferrocast
