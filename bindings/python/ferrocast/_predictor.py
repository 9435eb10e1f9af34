"""Forecasts, and the predictor that makes many of them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ._config import decode, encode
from ._errors import FerrocastWarning, warn
from ._frames import Data, Frame, Style, read
from ._library import Handle, ffi, get_text, get_warnings, lib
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

    def __init__(self, handle: Handle, style: Style, target: str) -> None:
        self._handle, self._style, self._target = handle, style, target
        self.warnings: list[FerrocastWarning] = get_warnings(lib.ferrocast_forecast_warnings, handle.pointer)

    @property
    def table(self) -> Frame:
        """The series columns, the time column, `forecast`, then `q0.1` and so on."""
        return self._style.frame(Table(lib.ferrocast_forecast_table, self._handle.pointer))

    @property
    def status(self) -> Frame:
        """A row for each series: its keys, its rows, its missing values, and how it was forecast."""
        return self._style.frame(Table(lib.ferrocast_forecast_status, self._handle.pointer))

    @property
    def history(self) -> Frame:
        """The history as it was understood, gaps included: the series columns, the time column and `actual`."""
        return self._style.frame(Table(lib.ferrocast_forecast_history, self._handle.pointer))

    def plot(self, *, series: Any = None, context: int | None = None, ax: Axes | None = None) -> Figure:
        """Draw the recent history, the forecast and its intervals, in a panel for each series.

        Parameters
        ----------
        series
            A key, or a list of keys. A compound key is a tuple. By default the first six, or with `ax` the first.
        context
            How many steps of history to show. By default five horizons, and at least 50.
        ax
            Axes to draw one series on, in place of a new figure.
        """
        from . import _plots

        history = Table(lib.ferrocast_forecast_history, self._handle.pointer)
        forecast = Table(lib.ferrocast_forecast_table, self._handle.pointer)
        return _plots.forecast(history, forecast, self._target, series, context, ax)


class Predictor:
    """A model made ready to forecast again and again. `Forecaster.predictor` makes one.

    It serves one thread at a time, so make one for each. A later fit of the forecaster does not change it.
    """

    def __init__(self, model: Model, changes: Mapping[str, Any]) -> None:
        self._handle = Handle("predictor", lib.ferrocast_predictor_new, model.pointer, encode(changes))
        self._config = get_text(lib.ferrocast_predictor_config, self._handle.pointer).encode()
        self._settings = decode(self._config)

    def predict(self, history: Data, *, future: Data | None = None) -> Frame:
        """Continue each series in `history`, as `Forecaster.predict` does."""
        return self.forecast(history, future=future).table

    def forecast(self, history: Data, *, future: Data | None = None) -> Forecast:
        """Continue each series in `history`, as `Forecaster.forecast` does."""
        source = read(history, self._config)
        forecast = self._run(source.table, source.style(self._settings["series"], self._settings["time"]), future)
        warn(forecast.warnings)
        return forecast

    def close(self) -> None:
        """Free the predictor's memory now. Any later call raises `ArgumentError`."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._handle.release()

    def _run(self, history: Table, style: Style, future: Data | None) -> Forecast:
        ahead = ffi.NULL if future is None else read(future, self._config).table.pointer
        handle = Handle("forecast", lib.ferrocast_predictor_predict, self._handle.pointer, history.pointer, ahead)
        targets = self._settings["target"]
        return Forecast(handle, style, targets[0] if len(targets) == 1 else "")
