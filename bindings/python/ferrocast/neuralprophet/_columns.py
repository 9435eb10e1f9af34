"""The library's long tables as NeuralProphet's wide frames, with its names, order and types of columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ._panel import Mask, Panel
from ._terms import MODES

if TYPE_CHECKING:
    from ._network import Hindcast, Network, Values
    from ._specification import Specification

# The keys of `prediction_frequency`: the field of a time that each names, and how many values it has.
ORIGIN_FIELDS = {
    "hourly-minute": ("minute", 60),
    "daily-hour": ("hour", 24),
    "weekly-day": ("day_of_week", 7),
    "monthly-day": ("day", 31),
    "yearly-month": ("month", 12),
}


def percent(quantile: float) -> str:
    return f"{round(quantile * 100, 1)}%"


def yhat(step: int, quantile: float = 0.5) -> str:
    return f"yhat{step}" if quantile == 0.5 else f"yhat{step} {percent(quantile)}"


def from_chosen_origins(panel: Panel, hindcast: Hindcast, wanted: Mapping[str, int]) -> Mask:
    """Mark the forecasts that start in the minute, hour, day or month after the wanted one."""
    first = pd.DatetimeIndex(panel.times[hindcast.rows - hindcast.steps])
    chosen = np.ones(len(first), bool)
    for key, value in wanted.items():
        field, count = ORIGIN_FIELDS[key]
        chosen &= (getattr(first, field) - value - 1) % count == 0
    return chosen


def components(model: Specification, network: Network, ours: Values) -> Values:
    """Rename the components, and add the sums of each mode."""
    named = {"trend": ours["trend"]}
    named |= {f"season_{name}": ours[f"season_{name}"] for name in model.config_seasonality.periods}
    if model.n_lags:
        named["ar"] = ours["ar"]
    if "past" in ours:
        # One network reads them all, so each gets a fixed share: that of its weights in the first layer.
        sizes = {name: float(np.abs(weights).sum()) + 1e-30 for name, weights in network.get_covar_weights().items()}
        ours = ours | {f"past_{name}": ours["past"] * size / sum(sizes.values()) for name, size in sizes.items()}
    named |= {f"lagged_regressor_{name}": ours[f"past_{name}"] for name in model.config_lagged_regressors}

    events = {name: (event.mode, ours[f"event_{name}"]) for name, event in model.config_events.items()}
    if holidays := model.config_country_holidays:
        # A holiday that fell outside the training rows has no weight.
        nothing = np.zeros_like(ours["trend"])
        events |= {name: (holidays.mode, ours.get(f"holiday_{name}", nothing)) for name in holidays.holiday_names}
    for mode in MODES:
        if effects := [values for own, values in events.values() if own == mode]:
            named[f"events_{mode}"] = np.sum(effects, axis=0)
    named |= {f"event_{name}": events[name][1] for name in sorted(events)}

    regressors = model.config_regressors.regressors
    each: Values = {}
    for mode in MODES:
        if names := sorted(name for name, regressor in regressors.items() if regressor.mode == mode):
            # A shared network does not tell its inputs apart, so each column has the whole, as in NeuralProphet.
            whole = ours.get(f"future_{mode}")
            effects = [ours[f"future_{name}"] if whole is None else whole for name in names]
            named[f"future_regressors_{mode}"] = np.sum(effects, axis=0) if whole is None else whole
            each |= {f"future_regressor_{name}": values for name, values in zip(names, effects, strict=True)}
    return named | each


def by_target(model: Specification, panel: Panel, hindcast: Hindcast) -> pd.DataFrame:
    """Give a row for each of the panel's. `yhat3` is the forecast of that row from three steps before."""
    count, horizon = len(panel.rows), model.n_forecasts
    # NeuralProphet's forecasts are f32, except where it has spread them over the chosen origins.
    dtype = np.float64 if model.config["prediction_frequency"] else np.float32

    def by_step(values: Any) -> Any:
        matrix = np.full((horizon, count), np.nan, dtype)
        matrix[hindcast.steps, hindcast.rows] = values
        return enumerate(matrix, 1)

    columns: dict[str, Any] = {}
    for quantile in model.config_train.quantiles:
        columns |= {yhat(step, quantile): values for step, values in by_step(_forecast(hindcast, quantile))}
    lagged = [name for name in hindcast.components if name == "ar" or name.startswith("lagged_regressor_")]
    for name in lagged:
        columns |= {f"{name}{step}": values for step, values in by_step(hindcast.components[name])}
    for name in hindcast.components:
        if name not in lagged:
            columns[name] = np.full(count, np.nan, np.float32)
            columns[name][hindcast.rows] = hindcast.components[name]
    given = panel.rows[["ds", "y", "ID"] if panel.is_keyed else ["ds", "y"]].reset_index(drop=True)
    return pd.concat([given, pd.DataFrame(columns, copy=False)], axis=1)


def by_origin(model: Specification, panel: Panel, hindcast: Hindcast) -> pd.DataFrame:
    """Give a row for each origin, at the first time that it forecasts. `step2` is the forecast two steps later."""
    horizon, columns = model.n_forecasts, {}
    for step in range(horizon):
        for quantile in model.config_train.quantiles:
            name = f"step{step}" if quantile == 0.5 else f"step{step} {quantile * 100}%"
            columns[name] = _forecast(hindcast, quantile)[step::horizon]
        columns |= {f"{name}{step}": values[step::horizon] for name, values in hindcast.components.items()}
    rows = hindcast.rows[::horizon]
    return pd.concat([panel.frame(panel.codes[rows], panel.times[rows]), pd.DataFrame(columns, dtype="f4")], axis=1)


def latest(forecast: pd.DataFrame, horizon: int, quantiles: Sequence[float], count: int) -> pd.DataFrame:
    """Gather each of the last origins' forecasts from its diagonal. The other cells are None."""
    columns, steps = {}, np.arange(horizon)
    matrices = [forecast[[yhat(step + 1, quantile) for step in range(horizon)]].to_numpy() for quantile in quantiles]
    for back in reversed(range(count)):
        rows = len(forecast) - horizon - back + steps
        for quantile, matrix in zip(quantiles, matrices, strict=True):
            column = np.full(len(forecast), None)
            column[rows] = matrix[rows, steps]
            columns[f"origin-{back}" + ("" if quantile == 0.5 else f" {quantile * 100}%")] = column
    return pd.concat([forecast[["ds", "y"]].reset_index(drop=True), pd.DataFrame(columns, dtype=object)], axis=1)


def _forecast(hindcast: Hindcast, quantile: float) -> Any:
    if quantile == 0.5:
        return hindcast.forecasts["forecast"]
    return next(values for name, values in hindcast.forecasts.items() if name[0] == "q" and float(name[1:]) == quantile)
