"""Backtests over rolling origins."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._dataset import Dataset
from ._errors import ArgumentError, CancelledError, FerrocastWarning, warn
from ._frames import Data, Frame, Style
from ._library import Handle, c_count, ffi, get_object, get_text, get_warnings, lib
from ._model import Model
from ._profile import Profile
from ._progress import SLICE_MS, Callback, Progress, drive, get_progress
from ._table import Table
from ._trainer import prepare

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_REFITS = {"none": lib.FERROCAST_REFIT_NONE, "warm": lib.FERROCAST_REFIT_WARM, "full": lib.FERROCAST_REFIT_FULL}


class Backtest:
    """The results of `Forecaster.backtest`. Its tables are of the same kind as the data.

    Attributes
    ----------
    summary
        mae, mse, rmse, smape, mase, pinball and coverage, the `baseline` of seasonal naive, and the size of the work.
    warnings
        What there is to know about the data and the fits.
    profile
        Where the fits' time went.
    """

    def __init__(self, backtest: Any, style: Style) -> None:
        self._style = style
        self._forecasts = Table(lib.ferrocast_backtest_forecasts, backtest)
        self._by_series = Table(lib.ferrocast_backtest_by_series, backtest)
        self._by_step = Table(lib.ferrocast_backtest_by_step, backtest)
        self.summary: dict[str, Any] = get_object(lib.ferrocast_backtest_summary, backtest)
        self.warnings: list[FerrocastWarning] = get_warnings(lib.ferrocast_backtest_warnings, backtest)
        self.profile: Profile = Profile(get_text(lib.ferrocast_backtest_profile, backtest))

    @property
    def forecasts(self) -> Frame:
        """Every forecast: the series columns, origin, the time column, step, actual, forecast and the quantiles."""
        return self._style.frame(self._forecasts)

    @property
    def by_series(self) -> Frame:
        """The errors of each series, beside the baseline's."""
        return self._style.frame(self._by_series)

    @property
    def by_step(self) -> Frame:
        """The errors at each step ahead, beside the baseline's."""
        return self._style.untyped().frame(self._by_step)

    def plot(self, *, series: Any = None, ax: Axes | None = None) -> Figure:
        """Draw the held-out values under forecasts that follow one another, and the error at each step ahead.

        Parameters
        ----------
        series
            A key, or a list of keys. A compound key is a tuple. By default the first six, or with `ax` the first.
        ax
            Axes to draw one series on, in place of a new figure. The errors are then left out.
        """
        from . import _plots

        return _plots.backtest(self._forecasts, self._by_step, series, ax)

    def __repr__(self) -> str:
        return f"<ferrocast.Backtest {self.summary}>"


def run(
    data: Data | Dataset,
    config: bytes,
    holdout: int,
    stride: int,
    refit: str,
    start: Model | None,
    callbacks: list[Callback],
    show: bool | None,
) -> Backtest:
    """Run a backtest to its end."""
    if refit not in _REFITS:
        raise ArgumentError(f"`refit` is {refit!r}; it must be 'none', 'warm' or 'full'")
    options = ffi.new("ferrocast_backtest_options *", {"size": ffi.sizeof("ferrocast_backtest_options")})
    options.holdout, options.stride = c_count("holdout", holdout), c_count("stride", stride)
    options.refit = _REFITS[refit]
    _, dataset, style, config = prepare(data, config, start)
    begin, given = (lib.ferrocast_backtest_from_model, [start.pointer]) if start else (lib.ferrocast_backtest_new, [])
    backtest = Handle("backtest", begin, dataset.pointer, config, options, *given).pointer

    def advance(steps: int) -> Progress:
        return get_progress(lib.ferrocast_backtest_advance, backtest, steps, SLICE_MS)

    if not drive(advance, callbacks, show).done:
        raise CancelledError("a callback stopped the backtest")
    results = Backtest(backtest, style)
    warn(results.warnings)
    return results
