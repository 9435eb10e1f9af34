"""The records in a model's `config_*` attributes, with NeuralProphet's field names, which scripts read."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TypeVar

from .._errors import ConfigError
from ._process import tell

T = TypeVar("T")

MODES = ("additive", "multiplicative")
SHARING = ("global", "local")


@dataclass
class Training:
    """After a fit, what was left automatic holds the value that was chosen. The first quantile is 0.5."""

    epochs: int | None
    batch_size: int | None
    learning_rate: float | None
    quantiles: list[float]


@dataclass
class Season:
    """`period` is in days, and `resolution` counts harmonics."""

    period: float
    resolution: int
    global_local: str
    condition_name: str | None = None
    is_automatic: bool = False


@dataclass
class Seasonality:
    """A fit removes the automatic seasons that the data cannot show."""

    mode: str
    periods: dict[str, Season] = field(default_factory=dict)


@dataclass
class LaggedRegressor:
    n_lags: int
    reg_lambda: float | None
    normalize: str


@dataclass
class Regressor:
    mode: str
    reg_lambda: float | None
    normalize: str


@dataclass
class FutureRegressors:
    model: str
    regressors: dict[str, Regressor] = field(default_factory=dict)


@dataclass
class Event:
    lower_window: int
    upper_window: int
    reg_lambda: float | None
    mode: str


@dataclass
class Holidays(Event):
    """A fit names the holidays in the years that it saw."""

    regions: list[str]
    holiday_names: list[str] = field(default_factory=list)


@dataclass
class Steps:
    """What is left of Lightning's trainer: the gradient steps and the epochs of the latest fit."""

    global_step: int
    current_epoch: int


def choice(name: str, value: T, allowed: Collection[T]) -> T:
    if value not in tuple(allowed):
        raise ConfigError(f"{name} is {value!r}; it must be one of {', '.join(map(repr, allowed))}")
    return value


def strength(name: str, value: float | None) -> float | None:
    """Check a regularisation. None, False and 0 all mean none."""
    if value is not None and value < 0:
        raise ConfigError(f"{name} is {value}; it must be at least 0")
    return float(value) if value else None


def normalization(value: str | bool) -> str:
    """Give ferrocast's name for a way to scale. Its `soft` covers two-valued data as NeuralProphet's `auto` does."""
    if isinstance(value, bool):
        return "soft" if value else "off"
    choice("normalize", value, ("auto", "soft", "soft1", "minmax", "standardize", "off"))
    return "soft" if value == "auto" else value


def event(lower_window: int, upper_window: int, regularization: float | None, mode: str) -> Event:
    if lower_window > upper_window:
        raise ConfigError(f"lower_window is {lower_window}, which is after upper_window, {upper_window}")
    lower, upper = min(lower_window, 0), max(upper_window, 0)
    if (lower, upper) != (lower_window, upper_window):
        tell("widened_window", f"a window always holds the event itself, so this one runs from {lower} to {upper}")
    return Event(lower, upper, strength("regularization", regularization), choice("mode", mode, MODES))
