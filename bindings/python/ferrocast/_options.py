# Generated from src/config by `make options`.
"""Every setting, as a keyword argument."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict

if TYPE_CHECKING:
    from datetime import date

    from numpy import datetime64

Time: TypeAlias = "str | int | date | datetime64"

SECTIONS = {
    "time": "data",
    "target": "data",
    "series": "data",
    "static": "data",
    "past": "data",
    "future": "data",
    "categorical": "data",
    "weight": "data",
    "frequency": "data",
    "timezone": "data",
    "duplicates": "data",
    "date_format": "data",
    "separator": "data",
    "decimal": "data",
    "table": "data",
    "horizon": "model",
    "lags": "model",
    "quantiles": "model",
    "intervals": "model",
    "normalization": "model",
    "normalization_sharing": "model",
    "growth": "model",
    "changepoints": "model",
    "changepoint_range": "model",
    "changepoint_times": "model",
    "trend_penalty": "model",
    "trend_penalty_threshold": "model",
    "trend_sharing": "model",
    "trend_sharing_penalty": "model",
    "time_axis": "model",
    "yearly_seasonality": "model",
    "weekly_seasonality": "model",
    "daily_seasonality": "model",
    "seasonalities": "model",
    "seasonality_mode": "model",
    "seasonality_penalty": "model",
    "seasonality_sharing": "model",
    "seasonality_sharing_penalty": "model",
    "events": "model",
    "holidays": "model",
    "holiday_before": "model",
    "holiday_after": "model",
    "holiday_mode": "model",
    "holiday_penalty": "model",
    "ar_layers": "model",
    "ar_penalty": "model",
    "covariates": "model",
    "past_layers": "model",
    "future_layers": "model",
    "future_network": "model",
    "scaling": "model",
    "head": "model",
    "min_lags": "model",
    "hidden_size": "model",
    "layers": "model",
    "dropout": "model",
    "time_features": "model",
    "embedding_size": "model",
    "series_embedding": "model",
    "category_dropout": "model",
    "moving_average": "model",
    "pooling": "model",
    "downsampling": "model",
    "blocks": "model",
    "lag_steps": "model",
    "samples": "model",
    "attention_heads": "model",
    "rotary_scaling": "model",
    "padding": "model",
    "augmentation": "model",
    "frequency_mask": "model",
    "frequency_mix": "model",
    "solver": "train",
    "epochs": "train",
    "steps": "train",
    "epoch_steps": "train",
    "max_seconds": "train",
    "batch_size": "train",
    "accumulate": "train",
    "page_rows": "train",
    "optimizer": "train",
    "learning_rate": "train",
    "schedule": "train",
    "warmup_steps": "train",
    "rate_decay": "train",
    "plateau_patience": "train",
    "momentum": "train",
    "weight_decay": "train",
    "clip_norm": "train",
    "loss": "train",
    "huber_delta": "train",
    "recent_weight": "train",
    "recent_start": "train",
    "validation": "train",
    "patience": "train",
    "averaging": "train",
    "metrics": "train",
    "checkpoint": "train",
    "checkpoint_steps": "train",
    "checkpoint_seconds": "train",
    "log": "train",
    "tensorboard": "train",
    "per_series": "train",
    "seed": "train",
    "device": "run",
    "threads": "run",
    "precision": "run",
}


class _Named(TypedDict):
    name: str


class Seasonality(_Named, total=False):
    """A season of any period.

    Attributes
    ----------
    name
        Its name in the components. `yearly`, `weekly` and `daily` adjust those seasons.
    period
        Its length in days, or in the times' own unit if they are plain numbers.
    harmonics
        How many sines and cosines give it its shape.
    condition
        A column of `data.future`, from 0 to 1, that says how far the season applies to each row.
    mode
        By default `seasonality_mode`.
    sharing
        By default `seasonality_sharing`.
    """

    period: float | None
    harmonics: int | None
    condition: str | None
    mode: Literal["additive", "multiplicative"] | None
    sharing: Literal["auto", "local", "global"] | None


class Event(_Named, total=False):
    """Something that happens at known times, with an effect on each step around them.

    Attributes
    ----------
    name
        Its name in the components.
    dates
        When it happens, in the past and the future. With none, the column of `data.future` that has
        its name says.
    before
        How many steps before it have effects of their own. Around a date these are days, unless
        steps are longer.
    after
        How many steps after it have effects of their own.
    mode
        Whether its effects are amounts, or shares of the trend.
    penalty
        The cost of the summed size of its effects.
    """

    dates: Time | Collection[Time]
    before: int
    after: int
    mode: Literal["additive", "multiplicative"]
    penalty: float


class Covariate(_Named, total=False):
    """How one covariate is used.

    Attributes
    ----------
    name
        A column of `data.static`, `data.past` or `data.future`.
    lags
        How many values of a past covariate are read. By default `model.lags`.
    mode
        Whether the effect of a future or static covariate is an amount, or a share of the trend.
    penalty
        The cost of the mean size of its weights.
    normalization
        How a number is scaled. `auto` centres it on its median.
    """

    lags: int | None
    mode: Literal["additive", "multiplicative"]
    penalty: float
    normalization: Literal["auto", "soft", "soft1", "minmax", "standardize", "absolute", "off"]


@dataclass(kw_only=True, eq=False, repr=False)
class Options:
    """The settings of every forecaster, each kept as it was given.

    Parameters
    ----------
    time
        The column of times. By default `ds`, else the one column of dates.
    target
        The column to forecast. By default `y`, else the one numeric column left. A list makes each
        column a series.
    series
        The columns that tell series apart. By default `unique_id` or `ID` if present, else there is
        one series.
    static
        Covariates that are constant within a series.
    past
        Covariates known up to the forecast origin.
    future
        Covariates known ahead.
    categorical
        Which covariates are categories. Text always is.
    weight
        The column of each row's weight in the loss.
    frequency
        The step between rows, such as `15min`, `h`, `D`, `B`, `W`, `MS`, `ME`, `QS` or `YS`.
    timezone
        The IANA time zone of the calendar. By default the time column's own.
    duplicates
        What to do with rows of one series that have the same time.
    date_format
        How dates are spelled: strftime notation such as `%d/%m/%Y`, or `excel` for a spreadsheet's
        serial numbers.
    separator
        The character between a CSV file's fields.
    decimal
        The decimal mark of a CSV file's numbers: `.` or `,`.
    table
        The group or dataset of an HDF5 file that holds the table. By default the only one.
    horizon
        How many steps ahead to forecast.
    lags
        How many past steps the model looks at. `auto` is 0 for the additive model, whose forecast
        then comes from trend, seasons and future covariates alone. The others choose from the
        horizon, the season and the series' lengths.
    quantiles
        Quantiles to forecast beside the point forecast, each between 0 and 1.
    normalization
        How the target is scaled. `auto` resists spikes, and `absolute` also keeps 0 where it is.
        The others are NeuralProphet's.
    solver
        How the parameters are found. `direct` is reweighted least squares, for models that are
        linear in their parameters. `auto` takes it where it applies and is quicker, unless a
        setting of gradient descent is given.
    epochs
        Passes over the training windows. `auto` gives small data more of them.
    steps
        The number of gradient steps. If `epochs` is given too, the shorter fit wins.
    epoch_steps
        The steps from one validation to the next, if an epoch is not to be one pass. `auto` is a
        pass for the additive model or if `epochs` is given, and otherwise a fiftieth of the fit,
        from 10 to 100.
    max_seconds
        Stops the fit after this many seconds, wherever the schedule has got to.
    batch_size
        Windows in a batch. `auto` grows with the data for the additive model, from 8 to 2048. Each
        deep model has its own.
    accumulate
        Batches whose gradients are averaged into one step.
    page_rows
        The most rows that are scaled and held at once. More are shuffled in blocks and taken a page
        at a time. `auto` is all of a table, and about 48 MB of a large dataset on disk.
    optimizer
        The rule that updates the weights.
    learning_rate
        The peak learning rate. `auto` finds it with a range test for the additive model. Each deep
        model has its own.
    schedule
        How the learning rate changes during the fit.
    warmup_steps
        The steps over which the `cosine` schedule rises to its peak. `auto` is a twentieth of the
        fit.
    rate_decay
        What the learning rate is multiplied by: each epoch under `exponential` (`auto` ends at a
        hundredth), and at each plateau under `plateau` (`auto` is 0.1).
    plateau_patience
        Epochs without improvement that the `plateau` schedule lets pass. `auto` is 5.
    momentum
        SGD's momentum, or Adam's first beta. `auto` is 0.9, and under `one_cycle` swings between
        0.95 and 0.85.
    weight_decay
        The strength of weight decay. The direct solver takes it as a prior on the weights.
    clip_norm
        The largest norm of the gradient. A larger one is scaled down. By default there is none for
        the additive model, and it is 1 for the others.
    loss
        The loss of the point forecast. With `pinball` it is the median's.
    huber_delta
        Where the Huber loss turns from squared to absolute error, in units of the scaled target.
    recent_weight
        How many times more the newest row weighs than the oldest.
    recent_start
        The share of each series after which the weight starts to rise towards `recent_weight`.
    validation
        Steps at the end of each series that are held out to validate on. `auto` is a fifth of the
        typical series, or for a deep model a tenth, if early stopping or conformal intervals need
        them, and otherwise none. Set it to 0 to validate on a table of your own.
    patience
        Stops after this many epochs without a better validation loss, and restores the best
        weights. A deep model does so by default, unless `epochs` or `steps` is given or
        `validation` is 0.
    averaging
        Above 0, the model is a running average of each epoch's weights, which keeps this share of
        itself. `auto` is 0.8 for a deep model that stops early, and otherwise 0.
    metrics
        Whether the history also gets each epoch's MAE and RMSE on the training windows.
    checkpoint
        The file that checkpoints are written to, during the fit and at its end.
    checkpoint_steps
        Steps between checkpoints.
    checkpoint_seconds
        Seconds between checkpoints. If neither interval is given, it is 60.
    log
        A file that gets a line of JSON for each epoch.
    tensorboard
        A folder that gets TensorBoard event files.
    per_series
        Whether each series gets a model of its own. Such a fleet is fitted in parallel, kept in one
        file, and a series that fails does so alone.
    seed
        Seeds the initial weights and the order of the windows.
    device
        The device that trains and forecasts: `cpu`, `cuda`, or `cuda:N` for GPU number N. `auto`
        leaves small work on the CPU; otherwise it times the CPU and the first GPU, and takes the
        quicker.
    threads
        The most CPU threads to use. `auto` allows one for each core. Small models use one, which is
        quicker.
    precision
        The precision of large matrix products in training. `bf16` rounds their factors, and keeps
        sums, weights and forecasts in f32. It needs a CPU with AVX512-BF16, or with Arm's BF16.
    """

    time: str | None = None
    target: str | Sequence[str] = ()
    series: str | Sequence[str] | None = None
    static: str | Sequence[str] = ()
    past: str | Sequence[str] = ()
    future: str | Sequence[str] = ()
    categorical: str | Sequence[str] = ()
    weight: str | None = None
    frequency: str = "auto"
    timezone: str | None = None
    duplicates: Literal["error", "sum", "mean"] = "error"
    date_format: str = "auto"
    separator: str = "auto"
    decimal: str = "auto"
    table: str | None = None
    horizon: int = 1
    lags: int | Literal["auto"] = "auto"
    quantiles: float | Sequence[float] = ()
    normalization: Literal["auto", "soft", "soft1", "minmax", "standardize", "absolute", "off"] = "auto"
    solver: Literal["auto", "gradient", "direct"] = "auto"
    epochs: int | Literal["auto"] = "auto"
    steps: int | None = None
    epoch_steps: int | Literal["auto"] = "auto"
    max_seconds: float | None = None
    batch_size: int | Literal["auto"] = "auto"
    accumulate: int = 1
    page_rows: int | Literal["auto"] = "auto"
    optimizer: Literal["adamw", "adam", "sgd"] = "adamw"
    learning_rate: float | Literal["auto"] = "auto"
    schedule: Literal["one_cycle", "cosine", "exponential", "plateau", "constant"] = "one_cycle"
    warmup_steps: int | Literal["auto"] = "auto"
    rate_decay: float | Literal["auto"] = "auto"
    plateau_patience: int | Literal["auto"] = "auto"
    momentum: float | Literal["auto"] = "auto"
    weight_decay: float = 0.001
    clip_norm: float | None = None
    loss: Literal["huber", "mse", "mae", "pinball"] = "huber"
    huber_delta: float = 0.3
    recent_weight: float = 2.0
    recent_start: float = 0.0
    validation: int | Literal["auto"] = "auto"
    patience: int | None = None
    averaging: float | Literal["auto"] = "auto"
    metrics: bool = False
    checkpoint: str | PathLike[str] | None = None
    checkpoint_steps: int | None = None
    checkpoint_seconds: float | None = None
    log: str | PathLike[str] | None = None
    tensorboard: str | PathLike[str] | None = None
    per_series: bool = False
    seed: int = 0
    device: str = "auto"
    threads: int | Literal["auto"] = "auto"
    precision: Literal["f32", "bf16"] = "f32"

    def __post_init__(self) -> None:
        """Check the settings. A dataclass calls an override of this only if it has the method itself."""


@dataclass(kw_only=True, eq=False, repr=False)
class AdditiveOptions(Options):
    """The settings of `Additive`.

    Parameters
    ----------
    intervals
        Where quantiles come from: `quantile` trains them with the pinball loss, and `conformal`
        takes them from the errors on the validation steps.
    normalization_sharing
        Whether each series has scales of its own (`local`) or all share them (`global`). `auto` is
        `local` for the target and `global` for covariates.
    growth
        The shape of the trend. With `discontinuous` it may jump at changepoints, and with `off` it
        is a constant level. `auto` is `linear`, but `discontinuous` for a fleet's series of up to
        365 steps, given no lags and no other setting of the trend.
    changepoints
        How many times the trend may change its slope. `auto` is 10, and fewer on short histories. A
        trend that jumps gets at most one for each period of the longest season.
    changepoint_range
        The share of the history, from its start, over which changepoints are spread. `auto` is 0.8,
        and 1 where `growth: auto` makes the trend discontinuous.
    changepoint_times
        The times at which the trend may change, in place of evenly spread ones.
    trend_penalty
        The cost of the summed size of the trend's changes. It sets needless ones to zero.
    trend_penalty_threshold
        The size up to which a change of the trend costs nothing.
    trend_sharing
        With many series, whether each has a trend of its own (`local`) or all share one (`global`).
        `auto` is `local` without lags or with a sharing penalty, and otherwise `global`.
    trend_sharing_penalty
        The cost of the mean squared departure of local trends from the shared one.
    time_axis
        Whether the trend's time spans the whole `panel`, or each `series`' own history. With
        `auto`, local trends line up at their series' ends.
    yearly_seasonality
        Harmonics of the yearly season. `true` is 6. `auto` is that, given two years of history.
    weekly_seasonality
        Harmonics of the weekly season. `true` is 3. `auto` is that, given two weeks of history in
        steps shorter than a week.
    daily_seasonality
        Harmonics of the daily season. `true` is 6. `auto` is that, given two days of history in
        steps shorter than a day.
    seasonalities
        Seasons of other periods, and seasons that hold only under a condition.
    seasonality_mode
        Whether seasons are amounts, or shares of the trend.
    seasonality_penalty
        The cost of the mean size of each season's weights.
    seasonality_sharing
        With many series, whether each has seasons of its own (`local`) or all share them
        (`global`). `auto` chooses as for the trend.
    seasonality_sharing_penalty
        The cost of the mean squared departure of local seasons from the shared ones.
    events
        Events, each with an effect on the steps around it.
    holidays
        The countries or regions whose public holidays are events, such as `US` or `DE-BY`.
    holiday_before
        How many days before each holiday have effects of their own. Steps, if those are longer.
    holiday_after
        How many days after each holiday have effects of their own. Steps, if those are longer.
    holiday_mode
        Whether holidays' effects are amounts, or shares of the trend.
    holiday_penalty
        The cost of the summed size of the holidays' effects.
    ar_layers
        The widths of the auto-regression's hidden layers. With none it is linear.
    ar_penalty
        The cost of the auto-regression's weights. It sets those of needless lags to zero.
    covariates
        Settings for single covariates.
    past_layers
        The widths of the hidden layers that read all past covariates. With none, each is linear.
    future_layers
        The widths of the hidden layers that read numeric future covariates. With none, each is
        linear.
    future_network
        Whether future covariates have `separate` networks, a `shared` one, or a shared one that
        gives their `coefficients`.
    """

    intervals: Literal["quantile", "conformal"] = "quantile"
    normalization_sharing: Literal["auto", "local", "global"] = "auto"
    growth: Literal["auto", "linear", "discontinuous", "off"] = "auto"
    changepoints: int | Literal["auto"] = "auto"
    changepoint_range: float | Literal["auto"] = "auto"
    changepoint_times: Time | Collection[Time] = ()
    trend_penalty: float = 0.0
    trend_penalty_threshold: float = 0.0
    trend_sharing: Literal["auto", "local", "global"] = "auto"
    trend_sharing_penalty: float = 0.0
    time_axis: Literal["auto", "panel", "series"] = "auto"
    yearly_seasonality: bool | int | Literal["auto"] = "auto"
    weekly_seasonality: bool | int | Literal["auto"] = "auto"
    daily_seasonality: bool | int | Literal["auto"] = "auto"
    seasonalities: Seasonality | Sequence[Seasonality] = ()
    seasonality_mode: Literal["additive", "multiplicative"] = "additive"
    seasonality_penalty: float = 0.0
    seasonality_sharing: Literal["auto", "local", "global"] = "auto"
    seasonality_sharing_penalty: float = 0.0
    events: Event | Sequence[Event] = ()
    holidays: str | Sequence[str] = ()
    holiday_before: int = 0
    holiday_after: int = 0
    holiday_mode: Literal["additive", "multiplicative"] = "additive"
    holiday_penalty: float = 0.0
    ar_layers: int | Sequence[int] = ()
    ar_penalty: float = 0.0
    covariates: Covariate | Sequence[Covariate] = ()
    past_layers: int | Sequence[int] = ()
    future_layers: int | Sequence[int] = ()
    future_network: Literal["separate", "shared", "coefficients"] = "separate"

    _kind = "additive"


@dataclass(kw_only=True, eq=False, repr=False)
class DLinearOptions(Options):
    """The settings of `DLinear`.

    Parameters
    ----------
    intervals
        Where quantiles come from: `quantile` trains them with the pinball loss, and `conformal`
        takes them from the errors on the validation steps.
    normalization_sharing
        Whether each series has scales of its own (`local`) or all share them (`global`). `auto` is
        `local` for the target and `global` for covariates.
    scaling
        How each window is scaled by its own look-back. `auto` is `mean` for counts and for DeepAR,
        unless the series hardly vary, `interquartile` for Lag-Llama, and otherwise `standard`.
    head
        What the network forecasts: a `point`, that and each `quantile`, or a distribution, whose
        median is the point forecast. `auto` is `student_t` for DeepAR and Lag-Llama, but
        `negative_binomial` for DeepAR on counts that are often 0, and otherwise `quantile` if there
        are quantiles to train.
    min_lags
        The fewest past steps that a training window has. The rest are masked. `auto` is a third of
        `lags`, and 1 for DeepAR and Lag-Llama.
    moving_average
        The steps over which DLinear averages to find the trend. It is odd.
    """

    intervals: Literal["quantile", "conformal"] = "quantile"
    normalization_sharing: Literal["auto", "local", "global"] = "auto"
    scaling: Literal["auto", "none", "standard", "robust", "mean", "interquartile"] = "auto"
    head: Literal["auto", "point", "quantile", "normal", "student_t", "negative_binomial"] = "auto"
    min_lags: int | Literal["auto"] = "auto"
    moving_average: int = 25

    _kind = "dlinear"


@dataclass(kw_only=True, eq=False, repr=False)
class NHiTSOptions(Options):
    """The settings of `NHiTS`.

    Parameters
    ----------
    intervals
        Where quantiles come from: `quantile` trains them with the pinball loss, and `conformal`
        takes them from the errors on the validation steps.
    normalization_sharing
        Whether each series has scales of its own (`local`) or all share them (`global`). `auto` is
        `local` for the target and `global` for covariates.
    scaling
        How each window is scaled by its own look-back. `auto` is `mean` for counts and for DeepAR,
        unless the series hardly vary, `interquartile` for Lag-Llama, and otherwise `standard`.
    head
        What the network forecasts: a `point`, that and each `quantile`, or a distribution, whose
        median is the point forecast. `auto` is `student_t` for DeepAR and Lag-Llama, but
        `negative_binomial` for DeepAR on counts that are often 0, and otherwise `quantile` if there
        are quantiles to train.
    min_lags
        The fewest past steps that a training window has. The rest are masked. `auto` is a third of
        `lags`, and 1 for DeepAR and Lag-Llama.
    hidden_size
        The width of the hidden layers. `auto` is 256 for N-HiTS, 40 for DeepAR, 16 for the TFT and
        144 for Lag-Llama.
    layers
        The hidden layers of an N-HiTS block (`auto` is 2), the LSTM layers of DeepAR (2) or the TFT
        (1), or Lag-Llama's blocks (8).
    dropout
        The share of hidden values that are dropped in training. `auto` is 0.1 for the TFT, and
        otherwise 0.
    time_features
        Places in the calendar that are read as future covariates. `auto` is none for N-HiTS, the
        six from `second_of_minute` to `day_of_year` for Lag-Llama, and otherwise `[auto]`: those
        that suit the frequency.
    embedding_size
        The width of each category's embedding, and in the TFT of each number's. `auto` grows with
        the number of categories, and is 8 for numbers.
    series_embedding
        Whether each series has an embedding of its own, as if its key were a static category.
    category_dropout
        The share of training windows in which a category counts as unknown. That trains the
        embedding which unseen ones get.
    pooling
        For each stack of N-HiTS, how many past steps are pooled into one input.
    downsampling
        For each stack of N-HiTS, how many steps ahead are interpolated from one output.
    blocks
        The blocks in each stack of N-HiTS.
    """

    intervals: Literal["quantile", "conformal"] = "quantile"
    normalization_sharing: Literal["auto", "local", "global"] = "auto"
    scaling: Literal["auto", "none", "standard", "robust", "mean", "interquartile"] = "auto"
    head: Literal["auto", "point", "quantile", "normal", "student_t", "negative_binomial"] = "auto"
    min_lags: int | Literal["auto"] = "auto"
    hidden_size: int | Literal["auto"] = "auto"
    layers: int | Literal["auto"] = "auto"
    dropout: float | Literal["auto"] = "auto"
    time_features: (
        Literal["auto", "second_of_minute", "minute_of_hour", "hour_of_day", "day_of_week", "day_of_month",
        "day_of_year", "week_of_year", "month_of_year"] | Sequence[Literal["auto", "second_of_minute", "minute_of_hour",
        "hour_of_day", "day_of_week", "day_of_month", "day_of_year", "week_of_year", "month_of_year"]]
    ) = "auto"  # fmt: skip
    embedding_size: int | Literal["auto"] = "auto"
    series_embedding: bool = False
    category_dropout: float = 0.02
    pooling: int | Sequence[int] = (2, 2, 1)
    downsampling: int | Sequence[int] = (4, 2, 1)
    blocks: int = 1

    _kind = "nhits"


@dataclass(kw_only=True, eq=False, repr=False)
class DeepAROptions(Options):
    """The settings of `DeepAR`.

    Parameters
    ----------
    normalization_sharing
        Whether each series has scales of its own (`local`) or all share them (`global`). `auto` is
        `local` for the target and `global` for covariates.
    scaling
        How each window is scaled by its own look-back. `auto` is `mean` for counts and for DeepAR,
        unless the series hardly vary, `interquartile` for Lag-Llama, and otherwise `standard`.
    head
        What the network forecasts: a `point`, that and each `quantile`, or a distribution, whose
        median is the point forecast. `auto` is `student_t` for DeepAR and Lag-Llama, but
        `negative_binomial` for DeepAR on counts that are often 0, and otherwise `quantile` if there
        are quantiles to train.
    min_lags
        The fewest past steps that a training window has. The rest are masked. `auto` is a third of
        `lags`, and 1 for DeepAR and Lag-Llama.
    hidden_size
        The width of the hidden layers. `auto` is 256 for N-HiTS, 40 for DeepAR, 16 for the TFT and
        144 for Lag-Llama.
    layers
        The hidden layers of an N-HiTS block (`auto` is 2), the LSTM layers of DeepAR (2) or the TFT
        (1), or Lag-Llama's blocks (8).
    dropout
        The share of hidden values that are dropped in training. `auto` is 0.1 for the TFT, and
        otherwise 0.
    time_features
        Places in the calendar that are read as future covariates. `auto` is none for N-HiTS, the
        six from `second_of_minute` to `day_of_year` for Lag-Llama, and otherwise `[auto]`: those
        that suit the frequency.
    embedding_size
        The width of each category's embedding, and in the TFT of each number's. `auto` grows with
        the number of categories, and is 8 for numbers.
    series_embedding
        Whether each series has an embedding of its own, as if its key were a static category.
    category_dropout
        The share of training windows in which a category counts as unknown. That trains the
        embedding which unseen ones get.
    lag_steps
        How far back the values lie that each step reads. `auto` is, for DeepAR, the last 7 and
        those around whole seasons, for the TFT one season, and for Lag-Llama its published 84.
    samples
        The sample paths that a forecast draws. The point forecast and the quantiles come from them.
    """

    normalization_sharing: Literal["auto", "local", "global"] = "auto"
    scaling: Literal["auto", "none", "standard", "robust", "mean", "interquartile"] = "auto"
    head: Literal["auto", "point", "quantile", "normal", "student_t", "negative_binomial"] = "auto"
    min_lags: int | Literal["auto"] = "auto"
    hidden_size: int | Literal["auto"] = "auto"
    layers: int | Literal["auto"] = "auto"
    dropout: float | Literal["auto"] = "auto"
    time_features: (
        Literal["auto", "second_of_minute", "minute_of_hour", "hour_of_day", "day_of_week", "day_of_month",
        "day_of_year", "week_of_year", "month_of_year"] | Sequence[Literal["auto", "second_of_minute", "minute_of_hour",
        "hour_of_day", "day_of_week", "day_of_month", "day_of_year", "week_of_year", "month_of_year"]]
    ) = "auto"  # fmt: skip
    embedding_size: int | Literal["auto"] = "auto"
    series_embedding: bool = False
    category_dropout: float = 0.02
    lag_steps: int | Sequence[int] | Literal["auto"] = "auto"
    samples: int = 100

    _kind = "deepar"


@dataclass(kw_only=True, eq=False, repr=False)
class TFTOptions(Options):
    """The settings of `TFT`.

    Parameters
    ----------
    intervals
        Where quantiles come from: `quantile` trains them with the pinball loss, and `conformal`
        takes them from the errors on the validation steps.
    normalization_sharing
        Whether each series has scales of its own (`local`) or all share them (`global`). `auto` is
        `local` for the target and `global` for covariates.
    scaling
        How each window is scaled by its own look-back. `auto` is `mean` for counts and for DeepAR,
        unless the series hardly vary, `interquartile` for Lag-Llama, and otherwise `standard`.
    head
        What the network forecasts: a `point`, that and each `quantile`, or a distribution, whose
        median is the point forecast. `auto` is `student_t` for DeepAR and Lag-Llama, but
        `negative_binomial` for DeepAR on counts that are often 0, and otherwise `quantile` if there
        are quantiles to train.
    min_lags
        The fewest past steps that a training window has. The rest are masked. `auto` is a third of
        `lags`, and 1 for DeepAR and Lag-Llama.
    hidden_size
        The width of the hidden layers. `auto` is 256 for N-HiTS, 40 for DeepAR, 16 for the TFT and
        144 for Lag-Llama.
    layers
        The hidden layers of an N-HiTS block (`auto` is 2), the LSTM layers of DeepAR (2) or the TFT
        (1), or Lag-Llama's blocks (8).
    dropout
        The share of hidden values that are dropped in training. `auto` is 0.1 for the TFT, and
        otherwise 0.
    time_features
        Places in the calendar that are read as future covariates. `auto` is none for N-HiTS, the
        six from `second_of_minute` to `day_of_year` for Lag-Llama, and otherwise `[auto]`: those
        that suit the frequency.
    embedding_size
        The width of each category's embedding, and in the TFT of each number's. `auto` grows with
        the number of categories, and is 8 for numbers.
    series_embedding
        Whether each series has an embedding of its own, as if its key were a static category.
    category_dropout
        The share of training windows in which a category counts as unknown. That trains the
        embedding which unseen ones get.
    lag_steps
        How far back the values lie that each step reads. `auto` is, for DeepAR, the last 7 and
        those around whole seasons, for the TFT one season, and for Lag-Llama its published 84.
    attention_heads
        The heads of attention, which share `hidden_size` evenly. `auto` is 2 for the TFT, and for
        Lag-Llama one for every 16.
    """

    intervals: Literal["quantile", "conformal"] = "quantile"
    normalization_sharing: Literal["auto", "local", "global"] = "auto"
    scaling: Literal["auto", "none", "standard", "robust", "mean", "interquartile"] = "auto"
    head: Literal["auto", "point", "quantile", "normal", "student_t", "negative_binomial"] = "auto"
    min_lags: int | Literal["auto"] = "auto"
    hidden_size: int | Literal["auto"] = "auto"
    layers: int | Literal["auto"] = "auto"
    dropout: float | Literal["auto"] = "auto"
    time_features: (
        Literal["auto", "second_of_minute", "minute_of_hour", "hour_of_day", "day_of_week", "day_of_month",
        "day_of_year", "week_of_year", "month_of_year"] | Sequence[Literal["auto", "second_of_minute", "minute_of_hour",
        "hour_of_day", "day_of_week", "day_of_month", "day_of_year", "week_of_year", "month_of_year"]]
    ) = "auto"  # fmt: skip
    embedding_size: int | Literal["auto"] = "auto"
    series_embedding: bool = False
    category_dropout: float = 0.02
    lag_steps: int | Sequence[int] | Literal["auto"] = "auto"
    attention_heads: int | Literal["auto"] = "auto"

    _kind = "tft"


@dataclass(kw_only=True, eq=False, repr=False)
class LagLlamaOptions(Options):
    """The settings of `LagLlama`.

    Parameters
    ----------
    scaling
        How each window is scaled by its own look-back. `auto` is `mean` for counts and for DeepAR,
        unless the series hardly vary, `interquartile` for Lag-Llama, and otherwise `standard`.
    head
        What the network forecasts: a `point`, that and each `quantile`, or a distribution, whose
        median is the point forecast. `auto` is `student_t` for DeepAR and Lag-Llama, but
        `negative_binomial` for DeepAR on counts that are often 0, and otherwise `quantile` if there
        are quantiles to train.
    min_lags
        The fewest past steps that a training window has. The rest are masked. `auto` is a third of
        `lags`, and 1 for DeepAR and Lag-Llama.
    hidden_size
        The width of the hidden layers. `auto` is 256 for N-HiTS, 40 for DeepAR, 16 for the TFT and
        144 for Lag-Llama.
    layers
        The hidden layers of an N-HiTS block (`auto` is 2), the LSTM layers of DeepAR (2) or the TFT
        (1), or Lag-Llama's blocks (8).
    dropout
        The share of hidden values that are dropped in training. `auto` is 0.1 for the TFT, and
        otherwise 0.
    time_features
        Places in the calendar that are read as future covariates. `auto` is none for N-HiTS, the
        six from `second_of_minute` to `day_of_year` for Lag-Llama, and otherwise `[auto]`: those
        that suit the frequency.
    lag_steps
        How far back the values lie that each step reads. `auto` is, for DeepAR, the last 7 and
        those around whole seasons, for the TFT one season, and for Lag-Llama its published 84.
    samples
        The sample paths that a forecast draws. The point forecast and the quantiles come from them.
    attention_heads
        The heads of attention, which share `hidden_size` evenly. `auto` is 2 for the TFT, and for
        Lag-Llama one for every 16.
    rotary_scaling
        What Lag-Llama's positions are divided by. `auto` squeezes a longer context into the one
        that it was first trained on.
    padding
        What Lag-Llama reads for a missing value: the window's `level`, or `zero`, as the published
        model did.
    augmentation
        The share of Lag-Llama's training windows whose frequencies are masked and mixed. `auto` is
        0.5 on a corpus, and 0 on one table.
    frequency_mask
        The share of an augmented window's own frequencies that are removed.
    frequency_mix
        The share of an augmented window's frequencies that come from another window.
    """

    scaling: Literal["auto", "none", "standard", "robust", "mean", "interquartile"] = "auto"
    head: Literal["auto", "point", "quantile", "normal", "student_t", "negative_binomial"] = "auto"
    min_lags: int | Literal["auto"] = "auto"
    hidden_size: int | Literal["auto"] = "auto"
    layers: int | Literal["auto"] = "auto"
    dropout: float | Literal["auto"] = "auto"
    time_features: (
        Literal["auto", "second_of_minute", "minute_of_hour", "hour_of_day", "day_of_week", "day_of_month",
        "day_of_year", "week_of_year", "month_of_year"] | Sequence[Literal["auto", "second_of_minute", "minute_of_hour",
        "hour_of_day", "day_of_week", "day_of_month", "day_of_year", "week_of_year", "month_of_year"]]
    ) = "auto"  # fmt: skip
    lag_steps: int | Sequence[int] | Literal["auto"] = "auto"
    samples: int = 100
    attention_heads: int | Literal["auto"] = "auto"
    rotary_scaling: float | Literal["auto"] = "auto"
    padding: Literal["level", "zero"] = "level"
    augmentation: float | Literal["auto"] = "auto"
    frequency_mask: float = 0.5
    frequency_mix: float = 0.25

    _kind = "lag_llama"
