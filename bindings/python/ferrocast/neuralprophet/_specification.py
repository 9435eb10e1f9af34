"""What a script asks for: the constructor's arguments and the terms that it adds."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .._config import Settings
from .._errors import ArgumentError, ConfigError
from .._holidays import holidays
from .._kinds import Additive
from . import _lightning, _options, _terms
from ._process import tell
from ._terms import (
    MODES,
    SHARING,
    Event,
    FutureRegressors,
    Holidays,
    LaggedRegressor,
    Regressor,
    Season,
    Seasonality,
    Training,
    choice,
    strength,
)

if TYPE_CHECKING:
    from typing_extensions import Self

# Periods in days, and harmonics.
_USUAL_SEASONS = {"yearly": (365.25, 6), "weekly": (7.0, 3), "daily": (1.0, 6)}
_RESERVED = ("ds", "y", "ID", "trend", "yhat", *_USUAL_SEASONS)


class Specification:
    """The arguments are NeuralProphet 0.9's, with its defaults. docs/migration.md lists what differs."""

    def __init__(
        self,
        growth: str = "linear",
        changepoints: Sequence[Any] | None = None,
        n_changepoints: int = 10,
        changepoints_range: float = 0.8,
        trend_reg: float = 0,
        trend_reg_threshold: bool | float | None = False,
        trend_global_local: str = "global",
        trend_local_reg: bool | float | None = False,
        yearly_seasonality: str | bool | int = "auto",
        yearly_seasonality_glocal_mode: str = "auto",
        weekly_seasonality: str | bool | int = "auto",
        weekly_seasonality_glocal_mode: str = "auto",
        daily_seasonality: str | bool | int = "auto",
        daily_seasonality_glocal_mode: str = "auto",
        seasonality_mode: str = "additive",
        seasonality_reg: float = 0,
        season_global_local: str = "global",
        seasonality_local_reg: bool | float | None = False,
        future_regressors_model: str = "linear",
        future_regressors_d_hidden: int = 4,
        future_regressors_num_hidden_layers: int = 2,
        n_forecasts: int = 1,
        n_lags: int = 0,
        ar_layers: Sequence[int] | None = None,
        ar_reg: float | None = None,
        lagged_reg_layers: Sequence[int] | None = None,
        learning_rate: float | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        loss_func: str | type = "SmoothL1Loss",
        optimizer: str | type = "AdamW",
        newer_samples_weight: float = 2,
        newer_samples_start: float = 0.0,
        quantiles: Sequence[float] | None = None,
        impute_missing: bool = True,
        impute_linear: int = 10,
        impute_rolling: int = 10,
        drop_missing: bool = False,
        collect_metrics: bool | Sequence[str] | Mapping[str, str] = True,
        normalize: str = "auto",
        global_normalization: bool = False,
        global_time_normalization: bool = True,
        unknown_data_normalization: bool = False,
        accelerator: str | None = None,
        trainer_config: Mapping[str, Any] | None = None,
        prediction_frequency: Mapping[str, int] | None = None,
    ) -> None:
        self.config: dict[str, Any] = {name: value for name, value in locals().items() if name != "self"}
        self.fitted = False
        self.n_lags, self.n_forecasts = n_lags, n_forecasts
        # As in NeuralProphet, lagged regressors count from the fit on, so they do not move a split before it.
        self.max_lags = n_lags
        self.data_freq: str | None = None
        self.id_list: list[Any] = []
        self.highlight_forecast_step_n: int | None = None
        self.plotting_backend: str | None = None
        self.metrics = _lightning.metrics(collect_metrics)

        others = {float(level) for level in (() if quantiles is None else quantiles) if not math.isclose(level, 0.5)}
        self.config_train = Training(epochs, batch_size, learning_rate, [0.5, *sorted(others)])
        self.config_seasonality = Seasonality(choice("seasonality_mode", seasonality_mode, MODES))
        self.config_regressors = FutureRegressors(future_regressors_model)
        self.config_lagged_regressors: dict[str, LaggedRegressor] = {}
        self.config_events: dict[str, Event] = {}
        self.config_country_holidays: Holidays | None = None
        for name, (period, harmonics) in _USUAL_SEASONS.items():
            wanted = self.config[f"{name}_seasonality"]
            if isinstance(wanted, str):
                choice(f"{name}_seasonality", wanted, ("auto",))
            elif wanted is not True:
                harmonics = int(wanted)
            sharing = self._sharing(self.config[f"{name}_seasonality_glocal_mode"])
            if harmonics:
                self.config_seasonality.periods[name] = Season(period, harmonics, sharing, None, wanted == "auto")

        self._options: Settings = _options.of_arguments(self.config) | {"quantiles": sorted(others)}
        Additive(**self._options | _options.of_training(self.config_train))

    def parameters(self) -> dict[str, Any]:
        """Give the constructor's arguments."""
        return self.config

    def add_lagged_regressor(
        self,
        names: str | Iterable[str],
        n_lags: int | str = "auto",
        regularization: float | None = None,
        normalize: bool | str = "auto",
    ) -> Self:
        """Add columns that are known up to the origin. `auto` lags are the model's own, or 1; `scalar` is 1."""
        lags = {"auto": self.n_lags or 1, "scalar": 1}.get(n_lags, 0) if isinstance(n_lags, str) else n_lags
        if not lags or lags < 0:
            raise ConfigError(f"n_lags is {n_lags!r}; a lagged regressor needs at least 1, 'auto' or 'scalar'")
        penalty, scaling = strength("regularization", regularization), _terms.normalization(normalize)
        for name in _listed(names):
            self.config_lagged_regressors[self._new(name)] = LaggedRegressor(lags, penalty, scaling)
        return self

    def add_future_regressor(
        self, name: str, regularization: float | None = None, normalize: str | bool = "auto", mode: str = "additive"
    ) -> Self:
        """Add a column that is known ahead."""
        penalty, scaling = strength("regularization", regularization), _terms.normalization(normalize)
        self.config_regressors.regressors[self._new(name)] = Regressor(choice("mode", mode, MODES), penalty, scaling)
        return self

    def add_events(
        self,
        events: str | Iterable[str],
        lower_window: int = 0,
        upper_window: int = 0,
        regularization: float | None = None,
        mode: str = "additive",
    ) -> Self:
        """Add columns that mark events, with an effect for each row of the window around them."""
        for name in _listed(events):
            self.config_events[self._new(name)] = _terms.event(lower_window, upper_window, regularization, mode)
        return self

    def add_country_holidays(
        self,
        country_name: str | Iterable[str] | Mapping[str, str | None],
        lower_window: int = 0,
        upper_window: int = 0,
        regularization: float | None = None,
        mode: str = "additive",
    ) -> Self:
        """Add the holidays of a country, a list of them, or a dict from each to a subdivision."""
        self._require_unfitted()
        places = country_name if isinstance(country_name, Mapping) else dict.fromkeys(_listed(country_name))
        # NeuralProphet has a code of its own for Turkey.
        countries = ["TR" if country == "TU" else country for country in places]
        regions = [f"{name}-{part}" if part else name for name, part in zip(countries, places.values(), strict=True)]
        names = sorted({name for region in regions for name in holidays(region)["holiday"]})
        if self.config_country_holidays:
            tell("replaced_holidays", "these holidays replace the earlier ones; give one list of countries for both")
        window = _terms.event(lower_window, upper_window, regularization, mode)
        self.config_country_holidays = Holidays(**vars(window), regions=regions, holiday_names=names)
        return self

    def add_seasonality(
        self,
        name: str,
        period: float,
        fourier_order: int,
        global_local: str = "auto",
        condition_name: str | None = None,
    ) -> Self:
        """Add a season of `period` days. With a condition, it applies as far as that column says, from 0 to 1."""
        if fourier_order <= 0 or period <= 0:
            raise ConfigError(f"the season {name!r} needs a period and a fourier_order above 0")
        if condition_name is not None:
            self._new(condition_name)
        season = Season(float(period), int(fourier_order), self._sharing(global_local), condition_name)
        self.config_seasonality.periods[self._new(name)] = season
        return self

    def _conditions(self) -> list[str]:
        seasons = self.config_seasonality.periods.values()
        return list(dict.fromkeys(season.condition_name for season in seasons if season.condition_name))

    def _known_ahead(self) -> list[str]:
        return [*sorted(self.config_regressors.regressors), *self.config_events, *self._conditions()]

    def _inputs(self) -> list[str]:
        return [*self.config_lagged_regressors, *self._known_ahead()]

    def _sharing(self, own: str) -> str:
        usual: str = choice("season_global_local", self.config["season_global_local"], SHARING)
        return usual if choice("a season's global_local", own, ("auto", *SHARING)) == "auto" else own

    def _require_unfitted(self) -> None:
        if self.fitted:
            raise ArgumentError("this model is fitted; terms must be added before the fit")

    def _new(self, name: str) -> str:
        self._require_unfitted()
        if name in _RESERVED:
            raise ConfigError(f"the name {name!r} is reserved")
        terms = self.config_lagged_regressors, self.config_regressors.regressors, self.config_events
        if any(name in taken for taken in (*terms, self.config_seasonality.periods)):
            raise ConfigError(f"the name {name!r} is already used for a regressor, an event or a season")
        return name


def _listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
