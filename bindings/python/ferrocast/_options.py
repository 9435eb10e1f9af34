# Generated from src/config by `make options`.
"""Every setting, as a keyword argument."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Literal, NoReturn, TypeAlias, TypedDict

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
    "changepoints_range": "model",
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
    "season_penalty": "model",
    "season_sharing": "model",
    "season_sharing_penalty": "model",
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
    "solver": "train",
    "epochs": "train",
    "steps": "train",
    "max_seconds": "train",
    "batch_size": "train",
    "accumulate": "train",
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
        By default `season_sharing`.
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
    normalization: Literal["auto", "soft", "soft1", "minmax", "standardize", "off"]


class Options(ABC):
    """The settings of a forecaster, each kept as it was given."""

    def __init__(
        self,
        *,
        time: str | None = None,
        target: str | Sequence[str] = (),
        series: str | Sequence[str] | None = None,
        static: str | Sequence[str] = (),
        past: str | Sequence[str] = (),
        future: str | Sequence[str] = (),
        categorical: str | Sequence[str] = (),
        weight: str | None = None,
        frequency: str = "auto",
        timezone: str | None = None,
        duplicates: Literal["error", "sum", "mean"] = "error",
        date_format: str = "auto",
        separator: str = "auto",
        decimal: str = "auto",
        table: str | None = None,
        horizon: int = 1,
        lags: int = 0,
        quantiles: float | Sequence[float] = (),
        intervals: Literal["quantile", "conformal"] = "quantile",
        normalization: Literal["auto", "soft", "soft1", "minmax", "standardize", "off"] = "auto",
        normalization_sharing: Literal["auto", "local", "global"] = "auto",
        growth: Literal["linear", "discontinuous", "off"] = "linear",
        changepoints: int | Literal["auto"] = "auto",
        changepoints_range: float = 0.8,
        changepoint_times: Time | Collection[Time] = (),
        trend_penalty: float = 0.0,
        trend_penalty_threshold: float = 0.0,
        trend_sharing: Literal["auto", "local", "global"] = "auto",
        trend_sharing_penalty: float = 0.0,
        time_axis: Literal["auto", "panel", "series"] = "auto",
        yearly_seasonality: bool | int | Literal["auto"] = "auto",
        weekly_seasonality: bool | int | Literal["auto"] = "auto",
        daily_seasonality: bool | int | Literal["auto"] = "auto",
        seasonalities: Seasonality | Sequence[Seasonality] = (),
        seasonality_mode: Literal["additive", "multiplicative"] = "additive",
        season_penalty: float = 0.0,
        season_sharing: Literal["auto", "local", "global"] = "auto",
        season_sharing_penalty: float = 0.0,
        events: Event | Sequence[Event] = (),
        holidays: str | Sequence[str] = (),
        holiday_before: int = 0,
        holiday_after: int = 0,
        holiday_mode: Literal["additive", "multiplicative"] = "additive",
        holiday_penalty: float = 0.0,
        ar_layers: int | Sequence[int] = (),
        ar_penalty: float = 0.0,
        covariates: Covariate | Sequence[Covariate] = (),
        past_layers: int | Sequence[int] = (),
        future_layers: int | Sequence[int] = (),
        future_network: Literal["separate", "shared", "coefficients"] = "separate",
        solver: Literal["auto", "gradient", "direct"] = "auto",
        epochs: int | Literal["auto"] = "auto",
        steps: int | None = None,
        max_seconds: float | None = None,
        batch_size: int | Literal["auto"] = "auto",
        accumulate: int = 1,
        optimizer: Literal["adamw", "adam", "sgd"] = "adamw",
        learning_rate: float | Literal["auto"] = "auto",
        schedule: Literal["one_cycle", "cosine", "exponential", "plateau", "constant"] = "one_cycle",
        warmup_steps: int | Literal["auto"] = "auto",
        rate_decay: float | Literal["auto"] = "auto",
        plateau_patience: int | Literal["auto"] = "auto",
        momentum: float | Literal["auto"] = "auto",
        weight_decay: float = 0.001,
        clip_norm: float | None = None,
        loss: Literal["huber", "mse", "mae", "pinball"] = "huber",
        huber_delta: float = 0.3,
        recent_weight: float = 2.0,
        recent_start: float = 0.0,
        validation: int | Literal["auto"] = "auto",
        patience: int | None = None,
        metrics: bool = False,
        checkpoint: str | PathLike[str] | None = None,
        checkpoint_steps: int | None = None,
        checkpoint_seconds: float | None = None,
        log: str | PathLike[str] | None = None,
        tensorboard: str | PathLike[str] | None = None,
        per_series: bool = False,
        seed: int = 0,
        device: str = "auto",
        threads: int | Literal["auto"] = "auto",
        precision: Literal["f32"] = "f32",
        **unknown: NoReturn,
    ) -> None:
        """Choose the settings. Nothing is trained until `fit`.

        Parameters
        ----------
        time
            The column of times. By default `ds`, else the one column of dates.
        target
            The column to forecast. By default `y`, else the one numeric column left. A list makes
            each column a series.
        series
            The columns that tell series apart. By default `unique_id` or `ID` if present, else
            there is one series.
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
            How dates are spelled: strftime notation such as `%d/%m/%Y`, or `excel` for a
            spreadsheet's serial numbers.
        separator
            The character between a CSV file's fields.
        decimal
            The decimal mark of a CSV file's numbers: `.` or `,`.
        table
            The group or dataset of an HDF5 file that holds the table. By default the only one.
        horizon
            How many steps ahead to forecast.
        lags
            How many past steps the model looks at. With 0 the forecast comes from trend, seasons
            and future covariates alone.
        quantiles
            Quantiles to forecast beside the point forecast, each between 0 and 1.
        intervals
            Where quantiles come from: `quantile` trains them with the pinball loss, and `conformal`
            takes them from the errors on the validation steps.
        normalization
            How the target is scaled. `auto` resists spikes. The others are NeuralProphet's.
        normalization_sharing
            Whether each series has scales of its own (`local`) or all share them (`global`). `auto`
            is `local` for the target and `global` for covariates.
        growth
            The shape of the trend. With `discontinuous` it may jump at changepoints, and with `off`
            it is a constant level.
        changepoints
            How many times the trend may change its slope. `auto` is 10, and fewer on short
            histories.
        changepoints_range
            The share of the history, from its start, over which changepoints are spread.
        changepoint_times
            The times at which the trend may change, in place of evenly spread ones.
        trend_penalty
            The cost of the summed size of the trend's changes. It sets needless ones to zero.
        trend_penalty_threshold
            The size up to which a change of the trend costs nothing.
        trend_sharing
            With many series, whether each has a trend of its own (`local`) or all share one
            (`global`). `auto` is `local` without lags or with a sharing penalty, and otherwise
            `global`.
        trend_sharing_penalty
            The cost of the mean squared departure of local trends from the shared one.
        time_axis
            Whether the trend's time spans the whole `panel`, or each `series`' own history. With
            `auto`, local trends line up at their series' ends.
        yearly_seasonality
            Harmonics of the yearly season. `true` is 6. `auto` is that, given two years of history.
        weekly_seasonality
            Harmonics of the weekly season. `true` is 3. `auto` is that, given two weeks of history
            in steps shorter than a week.
        daily_seasonality
            Harmonics of the daily season. `true` is 6. `auto` is that, given two days of history in
            steps shorter than a day.
        seasonalities
            Seasons of other periods, and seasons that hold only under a condition.
        seasonality_mode
            Whether seasons are amounts, or shares of the trend.
        season_penalty
            The cost of the mean size of each season's weights.
        season_sharing
            With many series, whether each has seasons of its own (`local`) or all share them
            (`global`). `auto` chooses as for the trend.
        season_sharing_penalty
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
            The widths of the hidden layers that read all past covariates. With none, each is
            linear.
        future_layers
            The widths of the hidden layers that read numeric future covariates. With none, each is
            linear.
        future_network
            Whether future covariates have `separate` networks, a `shared` one, or a shared one that
            gives their `coefficients`.
        solver
            How the parameters are found. `direct` is reweighted least squares, for models that are
            linear in their parameters. `auto` takes it where it applies and is quicker, unless a
            setting of gradient descent is given.
        epochs
            Passes over the training windows. `auto` gives small data more of them.
        steps
            The number of gradient steps. If `epochs` is given too, the shorter fit wins.
        max_seconds
            Stops the fit after this many seconds, wherever the schedule has got to.
        batch_size
            Windows in a batch. `auto` grows with the data, from 8 to 2048.
        accumulate
            Batches whose gradients are averaged into one step.
        optimizer
            The rule that updates the weights.
        learning_rate
            The peak learning rate. `auto` finds it with a range test.
        schedule
            How the learning rate changes during the fit.
        warmup_steps
            The steps over which the `cosine` schedule rises to its peak. `auto` is a twentieth of
            the fit.
        rate_decay
            What the learning rate is multiplied by: each epoch under `exponential` (`auto` ends at
            a hundredth), and at each plateau under `plateau` (`auto` is 0.1).
        plateau_patience
            Epochs without improvement that the `plateau` schedule lets pass. `auto` is 5.
        momentum
            SGD's momentum, or Adam's first beta. `auto` is 0.9, and under `one_cycle` swings
            between 0.95 and 0.85.
        weight_decay
            The strength of weight decay. The direct solver takes it as a prior on the weights.
        clip_norm
            The largest norm of the gradient. A larger one is scaled down.
        loss
            The loss of the point forecast. With `pinball` it is the median's.
        huber_delta
            Where the Huber loss turns from squared to absolute error, in units of the scaled
            target.
        recent_weight
            How many times more the newest row weighs than the oldest.
        recent_start
            The share of each series after which the weight starts to rise towards `recent_weight`.
        validation
            Steps at the end of each series that are held out to validate on. `auto` is a fifth of
            the typical series if `patience` or conformal intervals need them, and otherwise none.
            Set it to 0 to validate on a table of your own.
        patience
            Stops after this many epochs without a better validation loss, and restores the best
            weights.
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
            Whether each series gets a model of its own. Only `false` is supported.
        seed
            Seeds the initial weights and the order of the windows.
        device
            The device that trains and forecasts: `auto` or `cpu`.
        threads
            The most CPU threads to use. `auto` allows one for each core. Small models use one,
            which is quicker.
        precision
            The precision of the arithmetic.
        """
        self.time = time
        self.target = target
        self.series = series
        self.static = static
        self.past = past
        self.future = future
        self.categorical = categorical
        self.weight = weight
        self.frequency = frequency
        self.timezone = timezone
        self.duplicates = duplicates
        self.date_format = date_format
        self.separator = separator
        self.decimal = decimal
        self.table = table
        self.horizon = horizon
        self.lags = lags
        self.quantiles = quantiles
        self.intervals = intervals
        self.normalization = normalization
        self.normalization_sharing = normalization_sharing
        self.growth = growth
        self.changepoints = changepoints
        self.changepoints_range = changepoints_range
        self.changepoint_times = changepoint_times
        self.trend_penalty = trend_penalty
        self.trend_penalty_threshold = trend_penalty_threshold
        self.trend_sharing = trend_sharing
        self.trend_sharing_penalty = trend_sharing_penalty
        self.time_axis = time_axis
        self.yearly_seasonality = yearly_seasonality
        self.weekly_seasonality = weekly_seasonality
        self.daily_seasonality = daily_seasonality
        self.seasonalities = seasonalities
        self.seasonality_mode = seasonality_mode
        self.season_penalty = season_penalty
        self.season_sharing = season_sharing
        self.season_sharing_penalty = season_sharing_penalty
        self.events = events
        self.holidays = holidays
        self.holiday_before = holiday_before
        self.holiday_after = holiday_after
        self.holiday_mode = holiday_mode
        self.holiday_penalty = holiday_penalty
        self.ar_layers = ar_layers
        self.ar_penalty = ar_penalty
        self.covariates = covariates
        self.past_layers = past_layers
        self.future_layers = future_layers
        self.future_network = future_network
        self.solver = solver
        self.epochs = epochs
        self.steps = steps
        self.max_seconds = max_seconds
        self.batch_size = batch_size
        self.accumulate = accumulate
        self.optimizer = optimizer
        self.learning_rate = learning_rate
        self.schedule = schedule
        self.warmup_steps = warmup_steps
        self.rate_decay = rate_decay
        self.plateau_patience = plateau_patience
        self.momentum = momentum
        self.weight_decay = weight_decay
        self.clip_norm = clip_norm
        self.loss = loss
        self.huber_delta = huber_delta
        self.recent_weight = recent_weight
        self.recent_start = recent_start
        self.validation = validation
        self.patience = patience
        self.metrics = metrics
        self.checkpoint = checkpoint
        self.checkpoint_steps = checkpoint_steps
        self.checkpoint_seconds = checkpoint_seconds
        self.log = log
        self.tensorboard = tensorboard
        self.per_series = per_series
        self.seed = seed
        self.device = device
        self.threads = threads
        self.precision = precision
        self._check(unknown)

    @abstractmethod
    def _check(self, names: Iterable[str]) -> None:
        """Refuse the unknown `names`, and settings that cannot be used."""
