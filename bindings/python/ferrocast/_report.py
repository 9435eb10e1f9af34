"""The account of a fit."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._errors import FerrocastWarning
from ._frames import Frame, Style
from ._library import get_object, get_text, get_warnings, lib
from ._profile import Profile
from ._table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Report:
    """The account of a fit. Its tables are of the same kind as the training data.

    Attributes
    ----------
    summary
        The fit's size, its settled batch size and learning rate, its losses and `fit_seconds`.
    warnings
        What there is to know about the data and the fit.
    profile
        Where the time went.
    """

    def __init__(self, trainer: Any, style: Style) -> None:
        self._style = style
        self._history = Table(lib.ferrocast_trainer_history, trainer)
        self._range_test = Table(lib.ferrocast_trainer_range_test, trainer)
        self._status = Table(lib.ferrocast_trainer_status, trainer)
        self.summary: dict[str, Any] = get_object(lib.ferrocast_trainer_summary, trainer)
        self.warnings: list[FerrocastWarning] = get_warnings(lib.ferrocast_trainer_warnings, trainer)
        self.profile: Profile = Profile(get_text(lib.ferrocast_trainer_profile, trainer))

    @property
    def history(self) -> Frame:
        """A row for each epoch: its step, seconds, learning rate, loss, and validation loss, MAE and RMSE."""
        return self._style.untyped().frame(self._history)

    @property
    def range_test(self) -> Frame:
        """The range test's curve: learning_rate, loss and smoothed. It is empty if the rate was given."""
        return self._style.untyped().frame(self._range_test)

    @property
    def status(self) -> Frame:
        """A row for each series: its keys, its rows, its missing values, and how the fit treated it."""
        return self._style.frame(self._status)

    def plot_loss(self, *, ax: Axes | None = None) -> Figure:
        """Draw the training and validation loss of each epoch."""
        from . import _plots

        return _plots.loss(self._history, self.summary["best_epoch"], ax)

    def plot_range_test(self, *, ax: Axes | None = None) -> Figure:
        """Draw the loss against the learning rate, and the rate that was chosen."""
        from . import _plots

        return _plots.range_test(self._range_test, self.summary["learning_rate"], ax)

    def __repr__(self) -> str:
        return f"<ferrocast.Report {self.summary}>"
