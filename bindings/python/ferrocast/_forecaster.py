"""A forecaster: settings, and after a fit the model."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from . import _backtest
from ._backtest import Backtest
from ._config import changed, check_names, decode, encode, merge
from ._corpus import Corpus
from ._dataset import Dataset
from ._errors import ArgumentError, ConfigError, FerrocastWarning, NotFittedError, warn
from ._frames import Data, Frame, Style, read
from ._group import Group
from ._library import Path, c_path, call, get_object, lib
from ._model import Model, Training
from ._options import SECTIONS, Options
from ._predictor import Forecast, Predictor
from ._progress import Callback, listed
from ._report import Report
from ._table import Table
from ._trainer import Trainer, continued, prepare

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from typing_extensions import Self


class Forecaster(Options):
    """What every kind of model can do. Make one by its own class, such as `Additive` or `NHiTS`.

    Any number of threads may forecast at once, even during a fit, whose weights arrive when it stops.

    Attributes
    ----------
    trainer
        The trainer of a fit that is running or was stopped before its end, and otherwise None.
    """

    _kind: ClassVar[str]
    # One attribute, so that a thread never sees a new model with an old history.
    _state: tuple[Model, Training | None] | None = None
    trainer: Trainer[Self] | None = None

    def fit(
        self,
        data: Data | Dataset | Corpus,
        *,
        validation: Data | None = None,
        warm_start: bool = False,
        resume: bool | Path = False,
        group: Group | None = None,
        callbacks: Callback | Iterable[Callback] = (),
        progress: bool | None = None,
    ) -> Self:
        """Train on `data`, and return this forecaster.

        If Ctrl-C, a callback or an error ends the fit early, the forecaster has the weights so far, and
        `trainer.fit()` carries on.

        Parameters
        ----------
        data
            A pandas, Polars or Arrow table, a NumPy array, a dict of columns, or the path of a CSV, Parquet or
            Arrow file, or a `Dataset` or its folder. `LagLlama` also takes a `Corpus`.
        validation
            Other rows to score after each epoch, in place of the last steps that the `validation` option holds out.
            With lags, they begin with that many rows of history.
        warm_start
            Start from the weights that this forecaster has, to take in newer rows or new series.
        resume
            Carry on exactly from a checkpoint: its path, or True for the file of the `checkpoint` option.
        group
            Train one model with other ranks, which make the same call. Each has whole series of its own in `data`, or
            all have the same data. A callback that stops one rank raises `CancelledError` in the others.
        callbacks
            Functions that get a `Progress` after each epoch. One that returns True stops the fit.
        progress
            Whether to show a progress bar. By default it appears in terminals and notebooks.

        Notes
        -----
        A pandas `DatetimeIndex` or `PeriodIndex` with no name is the time column. In a plain NumPy array, `ds` counts
        the steps and `unique_id` the series, from 0. A flag in a pandas frame or a dict counts as a numeric column, so
        if there is one and no `y`, name the `target`. Dates that came as text come back as times. NumPy has no zones,
        so in a dict of arrays, times that came with a zone come back in UTC.
        """
        trainer = self.start(data, validation=validation, warm_start=warm_start, resume=resume, group=group)
        return trainer.fit(callbacks=callbacks, progress=progress)

    def start(
        self,
        data: Data | Dataset | Corpus,
        *,
        validation: Data | None = None,
        warm_start: bool = False,
        resume: bool | Path = False,
        group: Group | None = None,
    ) -> Trainer[Self]:
        """Prepare a fit that you advance yourself. The arguments are those of `fit`."""
        return Trainer(self, data, validation=validation, warm_start=warm_start, resume=resume, group=group)

    def predict(
        self,
        history: Data | Dataset | None = None,
        *,
        future: Data | None = None,
        horizon: int | None = None,
        quantiles: float | Sequence[float] | None = None,
        samples: int | None = None,
        seed: int | None = None,
    ) -> Frame:
        """Forecast from one step after the last row of each series, with no training.

        Parameters
        ----------
        history
            The rows to continue. By default the training data.
        future
            The series columns, the time column and the covariates that are known ahead.
        horizon
            Steps ahead, in place of the fitted horizon: any number for `DeepAR`, `LagLlama` and an `Additive` without
            lags, and otherwise up to that one.
        quantiles
            Quantiles in place of the fitted ones, for a model whose `head` is a distribution.
        samples, seed
            How many sample paths `DeepAR` or `LagLlama` draws, and their seed. By default those of the fit.

        Returns
        -------
        The series columns, the time column, `forecast`, then `q0.1` and so on, in the history's kind of table.
        """
        return self.forecast(
            history, future=future, horizon=horizon, quantiles=quantiles, samples=samples, seed=seed
        ).table

    def forecast(
        self,
        history: Data | Dataset | None = None,
        *,
        future: Data | None = None,
        horizon: int | None = None,
        quantiles: float | Sequence[float] | None = None,
        samples: int | None = None,
        seed: int | None = None,
    ) -> Forecast:
        """Forecast as `predict` does, and keep the warnings and each series' status beside the table."""
        model, training = self._fitted()
        changes = {"horizon": horizon, "quantiles": quantiles, "samples": samples, "seed": seed}
        predictor = self._predictor(model, {name: value for name, value in changes.items() if value is not None})
        if history is not None:
            return predictor.forecast(history, future=future)
        table, training = _required(training, "predict")
        forecast = predictor._run(table, training.style, future)
        warn(forecast.warnings, training.report.warnings)
        return forecast

    def predict_parts(
        self, history: Data | Dataset | None = None, *, future: Data | None = None, rows: int = 0, **changes: Any
    ) -> Iterator[Frame]:
        """Forecast as `predict` does, a few whole series at a time, so that memory holds only one part.

        A part has at most `rows` rows unless one series has more, and by default 65,536. `changes` are those of
        `predictor`, such as `horizon`.
        """
        model, training = self._fitted()
        predictor = self._predictor(model, changes)
        if history is not None:
            return predictor.predict_parts(history, future=future, rows=rows)
        table, training = _required(training, "predict_parts")
        parts = predictor._parts(table, training.style, rows, future, told=training.report.warnings)
        return (part.table for part in parts)

    def components(
        self,
        history: Data | Dataset | None = None,
        *,
        future: Data | None = None,
        horizon: int | None = None,
        quantile: float | None = None,
    ) -> Frame:
        """Forecast as `predict` does, and split the result into its terms as `Forecast.components` does."""
        return self.forecast(history, future=future, horizon=horizon).components(quantile)

    def paths(
        self,
        history: Data | Dataset | None = None,
        *,
        future: Data | None = None,
        horizon: int | None = None,
        samples: int | None = None,
        seed: int | None = None,
    ) -> Frame:
        """Forecast as `predict` does, and give the sample paths as `Forecast.paths` does."""
        return self.forecast(history, future=future, horizon=horizon, samples=samples, seed=seed).paths()

    def importances(self, history: Data | Dataset | None = None, *, future: Data | None = None) -> Frame:
        """Forecast as `predict` does, and say which inputs a `TFT` relied on as `Forecast.importances` does."""
        return self.forecast(history, future=future).importances()

    def attention(self, history: Data | Dataset | None = None, *, future: Data | None = None) -> Frame:
        """Forecast as `predict` does, and say where a `TFT` looked as `Forecast.attention` does."""
        return self.forecast(history, future=future).attention()

    def hindcast(self, history: Data | Dataset | None = None) -> Forecast:
        """Forecast the history itself, from every origin whose lags and horizon lie inside it, with no training.

        A model that reads no lags gives each row once. Rows whose target is missing count, so the history may run on
        into the future. By default it is the training data.
        """
        model, training = self._fitted()
        predictor = self._predictor(model, {})
        if history is not None:
            return predictor.hindcast(history)
        table, training = _required(training, "hindcast")
        hindcast = predictor._run_over(table, training.style)
        warn(hindcast.warnings, training.report.warnings)
        return hindcast

    def evaluate(self, data: Data) -> dict[str, Any]:
        """Score every window of `data`: windows, loss, penalty, mae, rmse, scaled_mae and scaled_rmse."""
        model = self._fitted()[0]
        scores = get_object(lib.ferrocast_model_evaluate, model.pointer, read(data, model.config).table.pointer)
        warn(FerrocastWarning(item["message"], item["code"]) for item in scores.pop("warnings", ()))
        return scores

    def parameters(self) -> Frame:
        """List an `Additive`'s fitted numbers: output, component, series, feature, step, value and effect.

        `value` is in the model's scaled units, and `effect` in the data's.
        """
        model, training = self._fitted()
        return _untyped(training).frame(model.parameters())

    def seasons(self) -> Frame:
        """Give an `Additive`'s seasons over one period: output, component, series, position, value and effect."""
        model, training = self._fitted()
        return _untyped(training).frame(model.seasons())

    def plot_parameters(self, *, series: Any = None) -> Figure:
        """Draw the trend's changes, the seasons, the effects of events and covariates, and the weights of the lags.

        It shows what all series of an `Additive` share, or with `series` what holds for that one. It needs matplotlib.
        """
        from . import _term_plots

        model = self._fitted()[0]
        return _term_plots.parameters(model.parameters(), model.seasons(), decode(model.config), series)

    def predictor(self, **changes: Any) -> Predictor:
        """Make a predictor, which saves the set-up of each `predict`.

        `changes` may set what `predict` may, `device`, `threads`, `precision`, the dates of `events`, a `LagLlama`'s
        `lags`, `rotary_scaling` and columns, and the options that say how files are read.
        """
        return self._predictor(self._fitted()[0], changes)

    def plot(
        self,
        history: Data | Dataset | None = None,
        *,
        future: Data | None = None,
        series: Any = None,
        context: int | None = None,
        ax: Axes | None = None,
    ) -> Figure:
        """Forecast as `predict` does, and draw the result as `Forecast.plot` does. It needs matplotlib."""
        return self.forecast(history, future=future).plot(series=series, context=context, ax=ax)

    def backtest(
        self,
        data: Data | Dataset,
        holdout: int,
        *,
        stride: int = 1,
        refit: Literal["none", "warm", "full"] = "none",
        pretrained: bool = False,
        callbacks: Callback | Iterable[Callback] = (),
        progress: bool | None = None,
    ) -> Backtest:
        """Train on all but the end of each series, and forecast that from rolling origins. The forecaster is unchanged.

        Parameters
        ----------
        data
            As for `fit`.
        holdout
            The steps held out at the end of each series.
        stride
            The steps from one origin to the next.
        refit
            At each origin, keep the first model, continue the one before, or fit a new one.
        pretrained
            Start from the weights that this forecaster has. With no refit nothing is trained. Otherwise they are
            continued before each origin, the first included.
        callbacks
            Functions that get a `Progress` many times a second. One that returns True raises `CancelledError`.
        progress
            As for `fit`.
        """
        start = self._fitted()[0] if pretrained else None
        config = continued(start, self.get_params()) if start else self._config()
        return _backtest.run(data, config, holdout, stride, refit, start, listed(callbacks), progress)

    def inspect(self, data: Data | Dataset | Corpus) -> dict[str, Any]:
        """Say how `fit` would read `data`: roles, frequency, series, gaps, warnings, and under `table` its form."""
        table, dataset, *_ = prepare(data, self._config())
        form = {"table": get_object(lib.ferrocast_table_describe, table.pointer)} if isinstance(table, Table) else {}
        description: dict[str, Any] = get_object(lib.ferrocast_dataset_describe, dataset.pointer)
        return description | form

    @property
    def report(self) -> Report:
        """The history, range test, status, warnings and profile of the latest fit."""
        training = self._fitted()[1]
        if training is None:
            raise NotFittedError("a model file holds no report of its fit; describe() gives a summary")
        return training.report

    def describe(self) -> dict[str, Any]:
        """Say what the fitted model is and how it was trained, with every automatic choice settled."""
        return get_object(lib.ferrocast_model_describe, self._fitted()[0].pointer)

    def save(self, path: Path) -> None:
        """Write the model file, which every binding loads. It holds no history. A failure leaves an older one whole."""
        call(lib.ferrocast_model_save, self._fitted()[0].pointer, c_path(path))

    def to_bytes(self) -> bytes:
        """Give the contents of the model file."""
        return self._fitted()[0].to_bytes()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Give every option as it was set. `deep` is for scikit-learn, and changes nothing."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **options: Any) -> Self:
        """Change options for the next fit, and return this forecaster. After an error none has changed."""
        self._check_names(options)
        call(lib.ferrocast_config_check, encode(self.get_params() | options, self._kind))
        for name, value in options.items():
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in changed(self.get_params()).items())
        return f"{type(self).__name__}({options})"

    def __sklearn_tags__(self) -> Any:
        tags = sys.modules["sklearn.utils"]
        return tags.Tags(estimator_type=None, target_tags=tags.TargetTags(required=False))

    def __sklearn_is_fitted__(self) -> bool:
        return self._state is not None

    def __getstate__(self) -> dict[str, Any]:
        state = self.__dict__ | {"trainer": None}
        if self._state:
            model, training = self._state
            state["_state"] = model, training and training.without_unused_columns(model)
        return state

    def __post_init__(self) -> None:
        if not hasattr(self, "_kind"):
            raise TypeError("Forecaster is the base of every kind of model; make one of those, such as Additive")
        self._config()

    @classmethod
    def _check_names(cls, names: Collection[str]) -> None:
        """Refuse a keyword that is no option of this kind, even at its default."""
        own = [field.name for field in fields(cls)]
        for name in names:
            if name in SECTIONS and name not in own:
                kinds = [kind for kind in Options.__subclasses__() if name in kind.__dataclass_fields__]
                owners = ", ".join(kind.__name__.removesuffix("Options") for kind in kinds)
                raise ConfigError(f"`{name}` is an option of {owners}, and not of {cls.__name__}")
        check_names(names, own)

    def _config(self) -> bytes:
        return merge(b"", encode(self.get_params(), self._kind))

    def _fitted(self) -> tuple[Model, Training | None]:
        if self._state is None:
            raise NotFittedError(f"this {type(self).__name__} is not fitted; call fit first")
        return self._state

    def _predictor(self, model: Model, changes: dict[str, Any]) -> Predictor:
        # A model keeps no `run` section, since it may move to another machine.
        run = {name: getattr(self, name) for name, section in SECTIONS.items() if section == "run"}
        return Predictor(model, run | changes)


def _required(training: Training | None, method: str) -> tuple[Table | Dataset, Training]:
    if training is None:
        raise ArgumentError(f"a model file holds no history; give the rows: model.{method}(history)")
    if training.table is None:
        raise ArgumentError(f"this fit had no one table as its history; give the rows: model.{method}(history)")
    return training.table, training


def _untyped(training: Training | None) -> Style:
    return training.style.untyped() if training else Style("", {}, {})
