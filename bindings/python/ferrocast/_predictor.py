"""Forecasts, and the predictor that makes many of them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._config import decode, encode
from ._dataset import STYLE, Dataset, opened
from ._errors import FerrocastWarning, warn
from ._frames import Data, Frame, Source, Style, read
from ._library import Handle, c_count, ffi, get_object, get_text, get_warnings, lib
from ._model import Model
from ._table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from typing_extensions import Self


class Forecast:
    """A forecast with all that is known about it. Its tables are of the same kind as the history.

    Attributes
    ----------
    warnings
        What there is to know about the history and the forecast.
    """

    def __init__(self, handle: Handle, style: Style, target: str, *, is_hindcast: bool = False) -> None:
        self._handle, self._style, self._target, self._is_hindcast = handle, style, target, is_hindcast
        self.warnings: list[FerrocastWarning] = get_warnings(lib.ferrocast_forecast_warnings, handle.pointer)

    @property
    def table(self) -> Frame:
        """The series columns, the time column, `forecast`, then `q0.1` and so on.

        A hindcast has `origin` before the time column, and `step` and `actual` after it.
        """
        return self._style.frame(self._table())

    @property
    def status(self) -> Frame:
        """A row for each series: its keys, its rows, its missing values, and how it was forecast."""
        return self._style.frame(Table(lib.ferrocast_forecast_status, self._handle.pointer))

    @property
    def history(self) -> Frame:
        """The history as it was understood, gaps included: the series columns, the time column and `actual`."""
        return self._style.frame(Table(lib.ferrocast_forecast_history, self._handle.pointer))

    def components(self, quantile: float | None = None) -> Frame:
        """Give the rows of `table`, with `forecast` and then a column for each term of the model, which sum to it.

        After the `level` of the window, `DLinear` has its trend and remainder, and `NHiTS` its stacks. For `Additive`,
        a trained `quantile` gives its own column instead, and the terms of its distance from the forecast.
        """
        return self._style.frame(self._components(quantile))

    def paths(self) -> Frame:
        """Give the rows of `table`, with the sample paths that `DeepAR` or `LagLlama` drew: `path_1` and so on."""
        return self._style.frame(Table(lib.ferrocast_forecast_paths, self._handle.pointer))

    def importances(self) -> Frame:
        """Say how much a `TFT` relied on each input: the series columns, `role`, `variable` and `importance`.

        For each series, those of one role add up to 1. A hindcast gives the mean over its origins.
        """
        return self._style.keyed().frame(self._importances())

    def attention(self) -> Frame:
        """Say where a `TFT` looked: the series columns, `step`, `attended_step` and `attention`.

        Steps count from the last row of the history, which is 0. For each series and `step`, attention adds up to 1.
        A hindcast gives the mean over its origins.
        """
        return self._style.keyed().frame(self._attention())

    def plot(self, *, series: Any = None, context: int | None = None, ax: Axes | None = None) -> Figure:
        """Draw the recent history, the forecast and its intervals, in a panel for each series.

        Parameters
        ----------
        series
            A key, or a list of keys. A compound key is a tuple. By default the first six, or with `ax` the first.
        context
            How many steps of history to show. By default five horizons, and at least 50; for a hindcast, all.
        ax
            Axes to draw one series on, in place of a new figure.
        """
        from . import _plots

        if self._is_hindcast:
            return _plots.hindcast(self._table(), self._target, series, context, ax)
        history = Table(lib.ferrocast_forecast_history, self._handle.pointer)
        return _plots.forecast(history, self._table(), self._target, series, context, ax)

    def plot_components(self, *, series: Any = None, context: int | None = None) -> Figure:
        """Draw each term of one series against time. A hindcast shows each time from its nearest origin.

        Parameters
        ----------
        series
            A key, or for a compound key a tuple. By default the first.
        context
            How many of the last steps to show. By default all.
        """
        from . import _term_plots

        return _term_plots.components(self._components(), self._is_hindcast, series, context)

    def plot_importances(self, *, series: Any = None) -> Figure:
        """Draw a `TFT`'s importances, in a panel for each role: the mean over all series, or those of `series`."""
        from . import _explanation_plots

        return _explanation_plots.importances(self._importances(), series)

    def plot_attention(self, *, series: Any = None) -> Figure:
        """Draw where a `TFT` looked, overall and for each step ahead: the mean over all series, or for `series`."""
        from . import _explanation_plots

        return _explanation_plots.attention(self._attention(), series)

    def _importances(self) -> Table:
        return Table(lib.ferrocast_forecast_importances, self._handle.pointer)

    def _attention(self) -> Table:
        return Table(lib.ferrocast_forecast_attention, self._handle.pointer)

    def _table(self) -> Table:
        return Table(lib.ferrocast_forecast_table, self._handle.pointer)

    def _components(self, quantile: float | None = None) -> Table:
        return Table(
            lib.ferrocast_forecast_components, self._handle.pointer, math.nan if quantile is None else quantile
        )


class Predictor:
    """A model made ready to forecast again and again. `Forecaster.predictor` makes one.

    It serves one thread at a time, so make one for each. A later fit of the forecaster does not change it.
    """

    def __init__(self, model: Model, changes: Mapping[str, Any]) -> None:
        self._handle = Handle("predictor", lib.ferrocast_predictor_new, model.pointer, encode(changes))
        self._config = get_text(lib.ferrocast_predictor_config, self._handle.pointer).encode()
        self._settings = decode(self._config)
        targets = self._settings["target"]
        self._target = targets[0] if len(targets) == 1 else ""

    def predict(self, history: Data | Dataset, *, future: Data | None = None) -> Frame:
        """Continue each series in `history`, as `Forecaster.predict` does."""
        return self.forecast(history, future=future).table

    def forecast(self, history: Data | Dataset, *, future: Data | None = None) -> Forecast:
        """Continue each series in `history`, as `Forecaster.forecast` does."""
        if stored := opened(history):
            forecast = self._run(stored, STYLE, future)
        else:
            source = read(history, self._config)
            forecast = self._styled(self._run(source.table, source.style([], ""), future), source)
        warn(forecast.warnings)
        return forecast

    def hindcast(self, history: Data | Dataset) -> Forecast:
        """Forecast `history` itself, as `Forecaster.hindcast` does."""
        hindcast = self._hindcast(history)
        warn(hindcast.warnings)
        return hindcast

    def predict_parts(self, history: Data | Dataset, *, future: Data | None = None, rows: int = 0) -> Iterator[Frame]:
        """Continue each series in `history`, as `Forecaster.predict_parts` does."""
        return (part.table for part in self.forecast_parts(history, future=future, rows=rows))

    def forecast_parts(
        self, history: Data | Dataset, *, future: Data | None = None, rows: int = 0
    ) -> Iterator[Forecast]:
        """Give the parts of `predict_parts`, each with its status, its components and so on."""
        return self._parts(*self._history(history), rows, future)

    def hindcast_parts(self, history: Data | Dataset, *, rows: int = 0) -> Iterator[Forecast]:
        """Forecast `history` itself, in such parts."""
        return self._parts(*self._history(history), rows, is_hindcast=True)

    def close(self) -> None:
        """Free the predictor's memory now. Any later call raises `ArgumentError`."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._handle.release()

    def _styled(self, forecast: Forecast, source: Source) -> Forecast:
        keys, time = self._settings["series"], self._settings["time"]
        # It finds the columns of each table anew.
        if self._settings["kind"] == "lag_llama":
            history = Table(lib.ferrocast_forecast_history, forecast._handle.pointer)
            columns = get_object(lib.ferrocast_table_describe, history.pointer)["columns"]
            *keys, time, _ = (column["name"] for column in columns)
        forecast._style = source.style(keys, time)
        return forecast

    def _run(self, history: Table | Dataset, style: Style, future: Data | None) -> Forecast:
        if isinstance(history, Dataset):
            predict, past = lib.ferrocast_predictor_predict_dataset, history._handle.pointer
        else:
            predict, past = lib.ferrocast_predictor_predict, history.pointer
        return Forecast(
            Handle("forecast", predict, self._handle.pointer, past, self._ahead(future)), style, self._target
        )

    def _hindcast(self, history: Data | Dataset) -> Forecast:
        if stored := opened(history):
            return self._run_over(stored, STYLE)
        source = read(history, self._config)
        return self._styled(self._run_over(source.table, source.style([], "")), source)

    def _run_over(self, history: Table | Dataset, style: Style) -> Forecast:
        if isinstance(history, Dataset):
            hindcast, past = lib.ferrocast_predictor_hindcast_dataset, history._handle.pointer
        else:
            hindcast, past = lib.ferrocast_predictor_hindcast, history.pointer
        return Forecast(Handle("forecast", hindcast, self._handle.pointer, past), style, self._target, is_hindcast=True)

    def _ahead(self, future: Data | None) -> Any:
        return ffi.NULL if future is None else read(future, self._config).table.pointer

    def _history(self, history: Data | Dataset) -> tuple[Table | Dataset, Style | Source]:
        if stored := opened(history):
            return stored, STYLE
        source = read(history, self._config)
        return source.table, source

    def _parts(
        self,
        history: Table | Dataset,
        style: Style | Source,
        rows: int,
        future: Data | None = None,
        *,
        is_hindcast: bool = False,
        told: Sequence[FerrocastWarning] = (),
    ) -> Iterator[Forecast]:
        """Start at once, so that a fault shows at the call and not at the first part."""
        predictor = self._handle.pointer
        if isinstance(history, Dataset):
            dataset = history._handle.pointer
        else:
            dataset = Handle("dataset", lib.ferrocast_predictor_dataset, predictor, history.pointer).pointer
        if isinstance(style, Source):
            roles = get_object(lib.ferrocast_dataset_describe, dataset)["roles"]
            style = style.style(roles["series"], roles["time"])
        begin = lib.ferrocast_predictor_hindcast_parts if is_hindcast else lib.ferrocast_predictor_predict_parts
        ahead = [] if is_hindcast else [self._ahead(future)]
        parts = Handle("parts", begin, predictor, dataset, *ahead, c_count("rows", rows)).pointer

        def each(style: Style) -> Iterator[Forecast]:
            while (handle := Handle("forecast", lib.ferrocast_parts_next, parts)).pointer:
                part = Forecast(handle, style, self._target, is_hindcast=is_hindcast)
                warn(part.warnings, told)
                yield part

        return each(style)
