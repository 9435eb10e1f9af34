"""Charts of the library's tables of parameters and seasons."""

from __future__ import annotations

import calendar
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ._charts import MODEL, OTHER, Chart, Mark
from ._forecasting import Forecasting
from ._panel import Panel, offset
from ._terms import MODES

_MOST_SERIES = 10
_MONTH_STARTS = (0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334)


class Parameters:
    """The charts of one output of a model, for one series or, with `series` None, for the average one."""

    def __init__(self, model: Forecasting, series: Any, quantile: float, focus: int | None) -> None:
        self._model, self._series, self._quantile, self._focus = model, series, quantile, focus
        self._table = self._chosen("parameters")

    def trend(self) -> Iterator[Chart]:
        model, described = self._model, self._model.model.forecaster.describe()
        times = pd.date_range(described["trained_from"], described["trained_to"], freq=offset(model._frequency()))
        ids = model.id_list[:_MOST_SERIES] if self._series is None else [self._series]
        panel = Panel(pd.MultiIndex.from_product([ids, times], names=["ID", "ds"]).to_frame(index=False))
        trends = model._baseline(panel, self._quantile)["trend"].reshape(len(ids), -1)
        names = [None] if len(ids) == 1 else panel.ids.astype(str)
        marks = [
            Mark("line", times.to_numpy(), trend, name, (MODEL, OTHER)[at % 2], 1 - 0.17 * (at // 2))
            for at, (name, trend) in enumerate(zip(names, trends, strict=True))
        ]
        yield Chart(marks, "ds", "Trend")

    def trend_rate_change(self) -> Iterator[Chart]:
        rows = self._table[
            (self._table["component"] == "trend") & self._table["feature"].str.startswith("slope_change")
        ]
        times = pd.to_datetime(rows["feature"].str.partition(" ")[2], format="ISO8601")
        yield Chart([Mark("bars", times.to_numpy(), _effects(rows))], "Changepoint", "Change of slope, a day")

    def seasonality(self, weekly_start: int = 0, yearly_start: int = 0) -> Iterator[Chart]:
        table, config = self._chosen("seasons"), self._model.config_seasonality
        for name, season in config.periods.items():
            rows, start, unit = table[table["component"] == f"season_{name}"], 0, "Days"
            ticks: dict[float, str] = {}
            if name == "weekly":
                # NeuralProphet's weeks start on Sunday, and the library's on Monday.
                start, unit, ticks = weekly_start - 1, "Day of week", dict(enumerate(calendar.day_abbr))
            elif name == "yearly":
                start, unit = yearly_start, "Day of year"
                ticks = dict(zip(_MONTH_STARTS, calendar.month_abbr[1:], strict=True))
            elif name == "daily":
                unit, ticks = "Hour of day", {hour / 24: f"{hour:02}:00" for hour in range(0, 24, 3)}
            places = (rows["position"].to_numpy() - start) % season.period
            order = np.argsort(places)
            labels = {float((place - start) % season.period): label for place, label in ticks.items()}
            line = Mark("line", places[order], _effects(rows)[order])
            yield Chart([line], unit, f"{name} seasonality", config.mode == "multiplicative", labels)

    def autoregression(self) -> Iterator[Chart]:
        yield self._lags("ar", self._model.model.ar_weights, "AR")

    def lagged_regressors(self) -> Iterator[Chart]:
        for name, weights in self._model.model.get_covar_weights().items():
            yield self._lags(f"past_{name}", weights, name)

    def events(self) -> Iterator[Chart]:
        modes = {f"event_{name}": event.mode for name, event in self._model.config_events.items()}
        if holidays := self._model.config_country_holidays:
            modes |= {f"holiday_{name}": holidays.mode for name in holidays.holiday_names}
        yield from self._scalars(modes, "events")

    def future_regressors(self) -> Iterator[Chart]:
        regressors = self._model.config_regressors
        if regressors.model == "linear":
            modes = {f"future_{name}": regressor.mode for name, regressor in regressors.regressors.items()}
            yield from self._scalars(modes, "future regressors")
        else:
            rows = self._table[self._table["component"].str.startswith("future_")]
            sizes = rows["value"].abs().groupby(rows["component"].str.removeprefix("future_")).mean()
            yield _bars(list(sizes.index), sizes.to_numpy(), "Mean size of network's weights", False)

    def _chosen(self, name: str) -> pd.DataFrame:
        table = self._model.model._table(name)
        outputs = pd.to_numeric(table["output"].replace("forecast", "q0.5").str[1:], errors="coerce")
        table = table[outputs == self._quantile]
        is_own = table["series"] == str(self._series)
        return table[is_own | (table["series"].isna() & ~table["component"].isin(table["component"][is_own]))]

    def _lags(self, component: str, first_layer: Any, label: str) -> Chart:
        """Draw each lag's weight for the step in focus, or else its share of the weights' sizes."""
        rows = self._table[(self._table["component"] == component) & self._table["feature"].str.fullmatch(r"lag\d+")]
        weights = np.asarray(first_layer)[:, ::-1]
        if len(rows):
            lags = rows["feature"].str[3:].astype(int)
            weights = rows.assign(lag=lags).pivot(index="step", columns="lag", values="value").to_numpy()
        lag = np.arange(1, weights.shape[1] + 1)
        if len(rows) and (self._focus or len(weights) == 1):
            step = self._focus or 1
            return Chart([Mark("bars", lag, weights[step - 1])], f"{label} lag", f"{label} weight, {step} ahead")
        sizes = np.abs(weights).sum(axis=0)
        return Chart([Mark("bars", lag, sizes / (sizes.sum() or 1))], f"{label} lag", f"{label} relevance", True)

    def _scalars(self, modes: dict[str, str], label: str) -> Iterator[Chart]:
        for mode in MODES:
            rows = self._table[self._table["component"].map(modes) == mode]
            if len(rows):
                names = rows["component"].str.partition("_")[2] + (" " + rows["feature"]).replace(" weight", "")
                yield _bars(list(names), _effects(rows), f"{mode.capitalize()} {label}", mode == "multiplicative")


def _effects(rows: pd.DataFrame) -> Any:
    """Give numbers in the data's units, unless the series that share them have different scales."""
    return rows["value" if rows["effect"].hasnans else "effect"].to_numpy()


def _bars(names: list[str], heights: Any, label: str, is_share: bool) -> Chart:
    return Chart([Mark("bars", np.arange(len(names)), heights)], "", label, is_share, dict(enumerate(names)))
