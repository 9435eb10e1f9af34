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

enum class Kind { additive, dlinear, nhits, deepar, tft, lag_llama };

constexpr const char *to_string(Kind value) {
    switch (value) {
    case Kind::additive: return "additive";
    case Kind::dlinear: return "dlinear";
    case Kind::nhits: return "nhits";
    case Kind::deepar: return "deepar";
    case Kind::tft: return "tft";
    case Kind::lag_llama: return "lag_llama";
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

enum class Normalization { auto_, soft, soft1, minmax, standardize, absolute, off };

constexpr const char *to_string(Normalization value) {
    switch (value) {
    case Normalization::auto_: return "auto";
    case Normalization::soft: return "soft";
    case Normalization::soft1: return "soft1";
    case Normalization::minmax: return "minmax";
    case Normalization::standardize: return "standardize";
    case Normalization::absolute: return "absolute";
    case Normalization::off: return "off";
    }
    return "";
}

enum class Sharing { auto_, local, global };

constexpr const char *to_string(Sharing value) {
    switch (value) {
    case Sharing::auto_: return "auto";
    case Sharing::local: return "local";
    case Sharing::global: return "global";
    }
    return "";
}

enum class Growth { auto_, linear, discontinuous, off };

constexpr const char *to_string(Growth value) {
    switch (value) {
    case Growth::auto_: return "auto";
    case Growth::linear: return "linear";
    case Growth::discontinuous: return "discontinuous";
    case Growth::off: return "off";
    }
    return "";
}

enum class TimeAxis { auto_, panel, series };

constexpr const char *to_string(TimeAxis value) {
    switch (value) {
    case TimeAxis::auto_: return "auto";
    case TimeAxis::panel: return "panel";
    case TimeAxis::series: return "series";
    }
    return "";
}

enum class Mode { additive, multiplicative };

constexpr const char *to_string(Mode value) {
    switch (value) {
    case Mode::additive: return "additive";
    case Mode::multiplicative: return "multiplicative";
    }
    return "";
}

enum class FutureNetwork { separate, shared, coefficients };

constexpr const char *to_string(FutureNetwork value) {
    switch (value) {
    case FutureNetwork::separate: return "separate";
    case FutureNetwork::shared: return "shared";
    case FutureNetwork::coefficients: return "coefficients";
    }
    return "";
}

enum class Scaling { none, standard, robust, mean, interquartile };

constexpr const char *to_string(Scaling value) {
    switch (value) {
    case Scaling::none: return "none";
    case Scaling::standard: return "standard";
    case Scaling::robust: return "robust";
    case Scaling::mean: return "mean";
    case Scaling::interquartile: return "interquartile";
    }
    return "";
}

enum class Head { point, quantile, normal, student_t, negative_binomial };

constexpr const char *to_string(Head value) {
    switch (value) {
    case Head::point: return "point";
    case Head::quantile: return "quantile";
    case Head::normal: return "normal";
    case Head::student_t: return "student_t";
    case Head::negative_binomial: return "negative_binomial";
    }
    return "";
}

enum class TimeFeature { auto_, second_of_minute, minute_of_hour, hour_of_day, day_of_week, day_of_month, day_of_year, week_of_year, month_of_year };

constexpr const char *to_string(TimeFeature value) {
    switch (value) {
    case TimeFeature::auto_: return "auto";
    case TimeFeature::second_of_minute: return "second_of_minute";
    case TimeFeature::minute_of_hour: return "minute_of_hour";
    case TimeFeature::hour_of_day: return "hour_of_day";
    case TimeFeature::day_of_week: return "day_of_week";
    case TimeFeature::day_of_month: return "day_of_month";
    case TimeFeature::day_of_year: return "day_of_year";
    case TimeFeature::week_of_year: return "week_of_year";
    case TimeFeature::month_of_year: return "month_of_year";
    }
    return "";
}

enum class Padding { level, zero };

constexpr const char *to_string(Padding value) {
    switch (value) {
    case Padding::level: return "level";
    case Padding::zero: return "zero";
    }
    return "";
}

enum class Solver { auto_, gradient, direct };

constexpr const char *to_string(Solver value) {
    switch (value) {
    case Solver::auto_: return "auto";
    case Solver::gradient: return "gradient";
    case Solver::direct: return "direct";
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

enum class Precision { f32, bf16 };

constexpr const char *to_string(Precision value) {
    switch (value) {
    case Precision::f32: return "f32";
    case Precision::bf16: return "bf16";
    }
    return "";
}

/// A season of any period.
class Seasonality : public detail::FlatSettings<Seasonality> {
public:
    /// Its name in the components. `yearly`, `weekly` and `daily` adjust those seasons.
    explicit Seasonality(const std::string &name) { with("name", name); }

    /// Its length in days, or in the times' own unit if they are plain numbers. Default: null.
    Seasonality &period(double value) { return with("period", value); }
    Seasonality &period(std::nullopt_t value) { return with("period", value); }

    /// How many sines and cosines give it its shape. Default: null.
    Seasonality &harmonics(std::int64_t value) { return with("harmonics", value); }
    Seasonality &harmonics(std::nullopt_t value) { return with("harmonics", value); }

    /// A column of `data.future`, from 0 to 1, that says how far the season applies to each row. Default: null.
    Seasonality &condition(const std::string &value) { return with("condition", value); }
    Seasonality &condition(std::nullopt_t value) { return with("condition", value); }

    /// By default `seasonality_mode`. Default: null.
    Seasonality &mode(Mode value) { return with("mode", value); }
    Seasonality &mode(std::nullopt_t value) { return with("mode", value); }

    /// By default `seasonality_sharing`. Default: null.
    Seasonality &sharing(Sharing value) { return with("sharing", value); }
    Seasonality &sharing(std::nullopt_t value) { return with("sharing", value); }
};

/// Something that happens at known times, with an effect on each step around them.
class Event : public detail::FlatSettings<Event> {
public:
    /// Its name in the components.
    explicit Event(const std::string &name) { with("name", name); }

    /// When it happens, in the past and the future. With none, the column of `data.future` that has its name says.
    /// Default: [].
    Event &dates(const List<std::string> &value) { return with("dates", value); }

    /// How many steps before it have effects of their own. Around a date these are days, unless steps are longer.
    /// Default: 0.
    Event &before(std::int64_t value) { return with("before", value); }

    /// How many steps after it have effects of their own. Default: 0.
    Event &after(std::int64_t value) { return with("after", value); }

    /// Whether its effects are amounts, or shares of the trend. Default: "additive".
    Event &mode(Mode value) { return with("mode", value); }

    /// The cost of the summed size of its effects. Default: 0.0.
    Event &penalty(double value) { return with("penalty", value); }
};

/// How one covariate is used.
class Covariate : public detail::FlatSettings<Covariate> {
public:
    /// A column of `data.static`, `data.past` or `data.future`.
    explicit Covariate(const std::string &name) { with("name", name); }

    /// How many values of a past covariate are read. By default `model.lags`. Default: null.
    Covariate &lags(std::int64_t value) { return with("lags", value); }
    Covariate &lags(std::nullopt_t value) { return with("lags", value); }

    /// Whether the effect of a future or static covariate is an amount, or a share of the trend. Default: "additive".
    Covariate &mode(Mode value) { return with("mode", value); }

    /// The cost of the mean size of its weights. Default: 0.0.
    Covariate &penalty(double value) { return with("penalty", value); }

    /// How a number is scaled. `auto` centres it on its median. Default: "auto".
    Covariate &normalization(Normalization value) { return with("normalization", value); }
};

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

    /// The group or dataset of an HDF5 file that holds the table. By default the only one. Default: null.
    Config &table(const std::string &value) { return with("data", "table", value); }
    Config &table(std::nullopt_t value) { return with("data", "table", value); }

    // The model section. What is fitted.

    /// The family of model. Default: "additive".
    Config &kind(Kind value) { return with("model", "kind", value); }

    /// How many steps ahead to forecast. Default: 1.
    Config &horizon(std::int64_t value) { return with("model", "horizon", value); }

    /// How many past steps the model looks at. `auto` is 0 for the additive model, whose forecast then comes from
    /// trend, seasons and future covariates alone. The others choose from the horizon, the season and the series'
    /// lengths. Default: "auto".
    Config &lags(std::int64_t value) { return with("model", "lags", value); }
    Config &lags(Automatic value) { return with("model", "lags", value); }

    /// Quantiles to forecast beside the point forecast, each between 0 and 1. Default: [].
    Config &quantiles(const List<double> &value) { return with("model", "quantiles", value); }

    /// Where quantiles come from: `quantile` trains them with the pinball loss, and `conformal` takes them from the
    /// errors on the validation steps. Default: "quantile". For additive, dlinear, nhits, tft.
    Config &intervals(Intervals value) { return with("model", "intervals", value); }

    /// How the target is scaled. `auto` resists spikes, and `absolute` also keeps 0 where it is. The others are
    /// NeuralProphet's. Default: "auto".
    Config &normalization(Normalization value) { return with("model", "normalization", value); }

    /// Whether each series has scales of its own (`local`) or all share them (`global`). `auto` is `local` for the
    /// target and `global` for covariates. Default: "auto". For additive, dlinear, nhits, deepar, tft.
    Config &normalization_sharing(Sharing value) { return with("model", "normalization_sharing", value); }

    /// The shape of the trend. With `discontinuous` it may jump at changepoints, and with `off` it is a constant level.
    /// `auto` is `linear`, but `discontinuous` for a fleet's series of up to 365 steps, given no lags and no other
    /// setting of the trend. Default: "auto". For additive.
    Config &growth(Growth value) { return with("model", "growth", value); }

    /// How many times the trend may change its slope. `auto` is 10, and fewer on short histories. A trend that jumps
    /// gets at most one for each period of the longest season. Default: "auto". For additive.
    Config &changepoints(std::int64_t value) { return with("model", "changepoints", value); }
    Config &changepoints(Automatic value) { return with("model", "changepoints", value); }

    /// The share of the history, from its start, over which changepoints are spread. `auto` is 0.8, and 1 where
    /// `growth: auto` makes the trend discontinuous. Default: "auto". For additive.
    Config &changepoint_range(double value) { return with("model", "changepoint_range", value); }
    Config &changepoint_range(Automatic value) { return with("model", "changepoint_range", value); }

    /// The times at which the trend may change, in place of evenly spread ones. Default: []. For additive.
    Config &changepoint_times(const List<std::string> &value) { return with("model", "changepoint_times", value); }

    /// The cost of the summed size of the trend's changes. It sets needless ones to zero. Default: 0.0. For additive.
    Config &trend_penalty(double value) { return with("model", "trend_penalty", value); }

    /// The size up to which a change of the trend costs nothing. Default: 0.0. For additive.
    Config &trend_penalty_threshold(double value) { return with("model", "trend_penalty_threshold", value); }

    /// With many series, whether each has a trend of its own (`local`) or all share one (`global`). `auto` is `local`
    /// without lags or with a sharing penalty, and otherwise `global`. Default: "auto". For additive.
    Config &trend_sharing(Sharing value) { return with("model", "trend_sharing", value); }

    /// The cost of the mean squared departure of local trends from the shared one. Default: 0.0. For additive.
    Config &trend_sharing_penalty(double value) { return with("model", "trend_sharing_penalty", value); }

    /// Whether the trend's time spans the whole `panel`, or each `series`' own history. With `auto`, local trends line
    /// up at their series' ends. Default: "auto". For additive.
    Config &time_axis(TimeAxis value) { return with("model", "time_axis", value); }

    /// Harmonics of the yearly season. `true` is 6. `auto` is that, given two years of history. Default: "auto". For
    /// additive.
    Config &yearly_seasonality(bool value) { return with("model", "yearly_seasonality", value); }
    Config &yearly_seasonality(int value) { return with("model", "yearly_seasonality", value); }
    Config &yearly_seasonality(Automatic value) { return with("model", "yearly_seasonality", value); }

    /// Harmonics of the weekly season. `true` is 3. `auto` is that, given two weeks of history in steps shorter than a
    /// week. Default: "auto". For additive.
    Config &weekly_seasonality(bool value) { return with("model", "weekly_seasonality", value); }
    Config &weekly_seasonality(int value) { return with("model", "weekly_seasonality", value); }
    Config &weekly_seasonality(Automatic value) { return with("model", "weekly_seasonality", value); }

    /// Harmonics of the daily season. `true` is 6. `auto` is that, given two days of history in steps shorter than a
    /// day. Default: "auto". For additive.
    Config &daily_seasonality(bool value) { return with("model", "daily_seasonality", value); }
    Config &daily_seasonality(int value) { return with("model", "daily_seasonality", value); }
    Config &daily_seasonality(Automatic value) { return with("model", "daily_seasonality", value); }

    /// Seasons of other periods, and seasons that hold only under a condition. Default: []. For additive.
    Config &seasonalities(const List<Seasonality> &value) { return with("model", "seasonalities", value); }

    /// Whether seasons are amounts, or shares of the trend. Default: "additive". For additive.
    Config &seasonality_mode(Mode value) { return with("model", "seasonality_mode", value); }

    /// The cost of the mean size of each season's weights. Default: 0.0. For additive.
    Config &seasonality_penalty(double value) { return with("model", "seasonality_penalty", value); }

    /// With many series, whether each has seasons of its own (`local`) or all share them (`global`). `auto` chooses as
    /// for the trend. Default: "auto". For additive.
    Config &seasonality_sharing(Sharing value) { return with("model", "seasonality_sharing", value); }

    /// The cost of the mean squared departure of local seasons from the shared ones. Default: 0.0. For additive.
    Config &seasonality_sharing_penalty(double value) { return with("model", "seasonality_sharing_penalty", value); }

    /// Events, each with an effect on the steps around it. Default: []. For additive.
    Config &events(const List<Event> &value) { return with("model", "events", value); }

    /// The countries or regions whose public holidays are events, such as `US` or `DE-BY`. Default: []. For additive.
    Config &holidays(const List<std::string> &value) { return with("model", "holidays", value); }

    /// How many days before each holiday have effects of their own. Steps, if those are longer. Default: 0. For
    /// additive.
    Config &holiday_before(std::int64_t value) { return with("model", "holiday_before", value); }

    /// How many days after each holiday have effects of their own. Steps, if those are longer. Default: 0. For
    /// additive.
    Config &holiday_after(std::int64_t value) { return with("model", "holiday_after", value); }

    /// Whether holidays' effects are amounts, or shares of the trend. Default: "additive". For additive.
    Config &holiday_mode(Mode value) { return with("model", "holiday_mode", value); }

    /// The cost of the summed size of the holidays' effects. Default: 0.0. For additive.
    Config &holiday_penalty(double value) { return with("model", "holiday_penalty", value); }

    /// The widths of the auto-regression's hidden layers. With none it is linear. Default: []. For additive.
    Config &ar_layers(const List<std::int64_t> &value) { return with("model", "ar_layers", value); }

    /// The cost of the auto-regression's weights. It sets those of needless lags to zero. Default: 0.0. For additive.
    Config &ar_penalty(double value) { return with("model", "ar_penalty", value); }

    /// Settings for single covariates. Default: []. For additive.
    Config &covariates(const List<Covariate> &value) { return with("model", "covariates", value); }

    /// The widths of the hidden layers that read all past covariates. With none, each is linear. Default: []. For
    /// additive.
    Config &past_layers(const List<std::int64_t> &value) { return with("model", "past_layers", value); }

    /// The widths of the hidden layers that read numeric future covariates. With none, each is linear. Default: []. For
    /// additive.
    Config &future_layers(const List<std::int64_t> &value) { return with("model", "future_layers", value); }

    /// Whether future covariates have `separate` networks, a `shared` one, or a shared one that gives their
    /// `coefficients`. Default: "separate". For additive.
    Config &future_network(FutureNetwork value) { return with("model", "future_network", value); }

    /// How each window is scaled by its own look-back. `auto` is `mean` for counts and for DeepAR, unless the series
    /// hardly vary, `interquartile` for Lag-Llama, and otherwise `standard`. Default: "auto". For dlinear, nhits,
    /// deepar, tft, lag_llama.
    Config &scaling(Scaling value) { return with("model", "scaling", value); }
    Config &scaling(Automatic value) { return with("model", "scaling", value); }

    /// What the network forecasts: a `point`, that and each `quantile`, or a distribution, whose median is the point
    /// forecast. `auto` is `student_t` for DeepAR and Lag-Llama, but `negative_binomial` for DeepAR on counts that are
    /// often 0, and otherwise `quantile` if there are quantiles to train. Default: "auto". For dlinear, nhits, deepar,
    /// tft, lag_llama.
    Config &head(Head value) { return with("model", "head", value); }
    Config &head(Automatic value) { return with("model", "head", value); }

    /// The fewest past steps that a training window has. The rest are masked. `auto` is a third of `lags`, and 1 for
    /// DeepAR and Lag-Llama. Default: "auto". For dlinear, nhits, deepar, tft, lag_llama.
    Config &min_lags(std::int64_t value) { return with("model", "min_lags", value); }
    Config &min_lags(Automatic value) { return with("model", "min_lags", value); }

    /// The width of the hidden layers. `auto` is 256 for N-HiTS, 40 for DeepAR, 16 for the TFT and 144 for Lag-Llama.
    /// Default: "auto". For nhits, deepar, tft, lag_llama.
    Config &hidden_size(std::int64_t value) { return with("model", "hidden_size", value); }
    Config &hidden_size(Automatic value) { return with("model", "hidden_size", value); }

    /// The hidden layers of an N-HiTS block (`auto` is 2), the LSTM layers of DeepAR (2) or the TFT (1), or Lag-Llama's
    /// blocks (8). Default: "auto". For nhits, deepar, tft, lag_llama.
    Config &layers(std::int64_t value) { return with("model", "layers", value); }
    Config &layers(Automatic value) { return with("model", "layers", value); }

    /// The share of hidden values that are dropped in training. `auto` is 0.1 for the TFT, and otherwise 0. Default:
    /// "auto". For nhits, deepar, tft, lag_llama.
    Config &dropout(double value) { return with("model", "dropout", value); }
    Config &dropout(Automatic value) { return with("model", "dropout", value); }

    /// Places in the calendar that are read as future covariates. `auto` is none for N-HiTS, the six from
    /// `second_of_minute` to `day_of_year` for Lag-Llama, and otherwise `[auto]`: those that suit the frequency.
    /// Default: "auto". For nhits, deepar, tft, lag_llama.
    Config &time_features(const List<TimeFeature> &value) { return with("model", "time_features", value); }
    Config &time_features(Automatic value) { return with("model", "time_features", value); }

    /// The width of each category's embedding, and in the TFT of each number's. `auto` grows with the number of
    /// categories, and is 8 for numbers. Default: "auto". For nhits, deepar, tft.
    Config &embedding_size(std::int64_t value) { return with("model", "embedding_size", value); }
    Config &embedding_size(Automatic value) { return with("model", "embedding_size", value); }

    /// Whether each series has an embedding of its own, as if its key were a static category. Default: false. For
    /// nhits, deepar, tft.
    Config &series_embedding(bool value) { return with("model", "series_embedding", value); }

    /// The share of training windows in which a category counts as unknown. That trains the embedding which unseen ones
    /// get. Default: 0.02. For nhits, deepar, tft.
    Config &category_dropout(double value) { return with("model", "category_dropout", value); }

    /// The steps over which DLinear averages to find the trend. It is odd. Default: 25. For dlinear.
    Config &moving_average(std::int64_t value) { return with("model", "moving_average", value); }

    /// For each stack of N-HiTS, how many past steps are pooled into one input. Default: [2,2,1]. For nhits.
    Config &pooling(const List<std::int64_t> &value) { return with("model", "pooling", value); }

    /// For each stack of N-HiTS, how many steps ahead are interpolated from one output. Default: [4,2,1]. For nhits.
    Config &downsampling(const List<std::int64_t> &value) { return with("model", "downsampling", value); }

    /// The blocks in each stack of N-HiTS. Default: 1. For nhits.
    Config &blocks(std::int64_t value) { return with("model", "blocks", value); }

    /// How far back the values lie that each step reads. `auto` is, for DeepAR, the last 7 and those around whole
    /// seasons, for the TFT one season, and for Lag-Llama its published 84. Default: "auto". For deepar, tft,
    /// lag_llama.
    Config &lag_steps(const List<std::int64_t> &value) { return with("model", "lag_steps", value); }
    Config &lag_steps(Automatic value) { return with("model", "lag_steps", value); }

    /// The sample paths that a forecast draws. The point forecast and the quantiles come from them. Default: 100. For
    /// deepar, lag_llama.
    Config &samples(std::int64_t value) { return with("model", "samples", value); }

    /// The heads of attention, which share `hidden_size` evenly. `auto` is 2 for the TFT, and for Lag-Llama one for
    /// every 16. Default: "auto". For tft, lag_llama.
    Config &attention_heads(std::int64_t value) { return with("model", "attention_heads", value); }
    Config &attention_heads(Automatic value) { return with("model", "attention_heads", value); }

    /// What Lag-Llama's positions are divided by. `auto` squeezes a longer context into the one that it was first
    /// trained on. Default: "auto". For lag_llama.
    Config &rotary_scaling(double value) { return with("model", "rotary_scaling", value); }
    Config &rotary_scaling(Automatic value) { return with("model", "rotary_scaling", value); }

    /// What Lag-Llama reads for a missing value: the window's `level`, or `zero`, as the published model did. Default:
    /// "level". For lag_llama.
    Config &padding(Padding value) { return with("model", "padding", value); }

    /// The share of Lag-Llama's training windows whose frequencies are masked and mixed. `auto` is 0.5 on a corpus, and
    /// 0 on one table. Default: "auto". For lag_llama.
    Config &augmentation(double value) { return with("model", "augmentation", value); }
    Config &augmentation(Automatic value) { return with("model", "augmentation", value); }

    /// The share of an augmented window's own frequencies that are removed. Default: 0.5. For lag_llama.
    Config &frequency_mask(double value) { return with("model", "frequency_mask", value); }

    /// The share of an augmented window's frequencies that come from another window. Default: 0.25. For lag_llama.
    Config &frequency_mix(double value) { return with("model", "frequency_mix", value); }

    // The train section. How the model is fitted.

    /// How the parameters are found. `direct` is reweighted least squares, for models that are linear in their
    /// parameters. `auto` takes it where it applies and is quicker, unless a setting of gradient descent is given.
    /// Default: "auto".
    Config &solver(Solver value) { return with("train", "solver", value); }

    /// Passes over the training windows. `auto` gives small data more of them. Default: "auto".
    Config &epochs(std::int64_t value) { return with("train", "epochs", value); }
    Config &epochs(Automatic value) { return with("train", "epochs", value); }

    /// The number of gradient steps. If `epochs` is given too, the shorter fit wins. Default: null.
    Config &steps(std::int64_t value) { return with("train", "steps", value); }
    Config &steps(std::nullopt_t value) { return with("train", "steps", value); }

    /// The steps from one validation to the next, if an epoch is not to be one pass. `auto` is a pass for the additive
    /// model or if `epochs` is given, and otherwise a fiftieth of the fit, from 10 to 100. Default: "auto".
    Config &epoch_steps(std::int64_t value) { return with("train", "epoch_steps", value); }
    Config &epoch_steps(Automatic value) { return with("train", "epoch_steps", value); }

    /// Stops the fit after this many seconds, wherever the schedule has got to. Default: null.
    Config &max_seconds(double value) { return with("train", "max_seconds", value); }
    Config &max_seconds(std::nullopt_t value) { return with("train", "max_seconds", value); }

    /// Windows in a batch. `auto` grows with the data for the additive model, from 8 to 2048. Each deep model has its
    /// own. Default: "auto".
    Config &batch_size(std::int64_t value) { return with("train", "batch_size", value); }
    Config &batch_size(Automatic value) { return with("train", "batch_size", value); }

    /// Batches whose gradients are averaged into one step. Default: 1.
    Config &accumulate(std::int64_t value) { return with("train", "accumulate", value); }

    /// The most rows that are scaled and held at once. More are shuffled in blocks and taken a page at a time. `auto`
    /// is all of a table, and about 48 MB of a large dataset on disk. Default: "auto".
    Config &page_rows(std::int64_t value) { return with("train", "page_rows", value); }
    Config &page_rows(Automatic value) { return with("train", "page_rows", value); }

    /// The rule that updates the weights. Default: "adamw".
    Config &optimizer(Optimizer value) { return with("train", "optimizer", value); }

    /// The peak learning rate. `auto` finds it with a range test for the additive model. Each deep model has its own.
    /// Default: "auto".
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

    /// The strength of weight decay. The direct solver takes it as a prior on the weights. Default: 0.001.
    Config &weight_decay(double value) { return with("train", "weight_decay", value); }

    /// The largest norm of the gradient. A larger one is scaled down. By default there is none for the additive model,
    /// and it is 1 for the others. Default: null.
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

    /// Steps at the end of each series that are held out to validate on. `auto` is a fifth of the typical series, or
    /// for a deep model a tenth, if early stopping or conformal intervals need them, and otherwise none. Set it to 0 to
    /// validate on a table of your own. Default: "auto".
    Config &validation(std::int64_t value) { return with("train", "validation", value); }
    Config &validation(Automatic value) { return with("train", "validation", value); }

    /// Stops after this many epochs without a better validation loss, and restores the best weights. A deep model does
    /// so by default, unless `epochs` or `steps` is given or `validation` is 0. Default: null.
    Config &patience(std::int64_t value) { return with("train", "patience", value); }
    Config &patience(std::nullopt_t value) { return with("train", "patience", value); }

    /// Above 0, the model is a running average of each epoch's weights, which keeps this share of itself. `auto` is 0.8
    /// for a deep model that stops early, and otherwise 0. Default: "auto".
    Config &averaging(double value) { return with("train", "averaging", value); }
    Config &averaging(Automatic value) { return with("train", "averaging", value); }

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

    /// Whether each series gets a model of its own. Such a fleet is fitted in parallel, kept in one file, and a series
    /// that fails does so alone. Default: false.
    Config &per_series(bool value) { return with("train", "per_series", value); }

    /// Seeds the initial weights and the order of the windows. Default: 0.
    Config &seed(std::int64_t value) { return with("train", "seed", value); }

    // The run section. Where the work runs.

    /// The device that trains and forecasts: `cpu`, `cuda`, or `cuda:N` for GPU number N. `auto` leaves small work on
    /// the CPU; otherwise it times the CPU and the first GPU, and takes the quicker. Default: "auto".
    Config &device(const std::string &value) { return with("run", "device", value); }

    /// The most CPU threads to use. `auto` allows one for each core. Small models use one, which is quicker. Default:
    /// "auto".
    Config &threads(std::int64_t value) { return with("run", "threads", value); }
    Config &threads(Automatic value) { return with("run", "threads", value); }

    /// The precision of large matrix products in training. `bf16` rounds their factors, and keeps sums, weights and
    /// forecasts in f32. It needs a CPU with AVX512-BF16, or with Arm's BF16. Default: "f32".
    Config &precision(Precision value) { return with("run", "precision", value); }

private:
    template <class T> Config &with(const char *section, const char *key, const T &value) {
        set(section, key, value);
        return *this;
    }
};

} // namespace ferrocast
