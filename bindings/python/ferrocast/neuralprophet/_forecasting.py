"""Forecasts, and their parts."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .._errors import ArgumentError, DataError
from . import _columns
from ._fitting import Fitting
from ._network import Values
from ._panel import Panel, require


class Forecasting(Fitting):
    def predict(
        self, df: pd.DataFrame, decompose: bool = True, raw: bool = False, auto_extend: bool = True
    ) -> pd.DataFrame:
        """Forecast the rows of `df` from every origin within it.

        Parameters
        ----------
        decompose
            Add the components, which sum to the forecast.
        raw
            Give a row for each origin, with `step0`, `step1` and so on, in place of a row for each time forecast,
            with `yhat1`, `yhat2` and so on.
        auto_extend
            With lags and future regressors, NeuralProphet leaves out the last rows, up to `n_forecasts` of them if
            none is blank, and so does this. False keeps them.
        """
        freq = self._frequency()
        panel = self._familiar(Panel(df, freq))
        require(panel.rows, self._inputs())
        order = panel.order
        panel = self._completed(panel, freq, to_predict=True)
        if "y" not in panel.rows:
            panel.rows = panel.rows.assign(y=None)
        needed = self.max_lags + self.n_forecasts
        if panel.sizes.max() < needed:
            raise DataError(
                f"a forecast needs {needed} rows, {self.max_lags} of lags and then {self.n_forecasts} to fill, and the "
                f"frame has {panel.sizes.max()}; make_future_dataframe adds those to fill"
            )

        hindcast = self.model._hindcast(panel, ["y", *self._inputs()], decompose=decompose)
        if decompose:
            hindcast = hindcast._replace(components=_columns.components(self, self.model, hindcast.components))
        if wanted := self.config["prediction_frequency"]:
            hindcast = hindcast.where(_columns.from_chosen_origins(panel, hindcast, wanted))
        left_out = np.zeros_like(panel.sizes)
        if auto_extend and self.max_lags and self.config_regressors.regressors:
            left_out = np.maximum(0, self.n_forecasts - (panel.sizes - panel.known_until(["y"])))
        if raw:
            has_whole_horizon = panel.before(panel.sizes - self.n_forecasts + 1 - (left_out > 0))
            return _columns.by_origin(self, panel, hindcast.where(has_whole_horizon[hindcast.rows - hindcast.steps]))
        frame = _columns.by_target(self, panel, hindcast)
        if not self.max_lags and len(order) == len(frame):
            return _as_given(frame, panel, order)
        return frame[panel.before(panel.sizes - left_out)].reset_index(drop=True)

    def predict_trend(self, df: pd.DataFrame, quantile: float = 0.5) -> pd.DataFrame:
        """Give the trend at the times of `df`: the forecast's, or a trained quantile's."""
        panel = Panel(df, self._frequency())
        frame = panel.frame(panel.codes, panel.times)
        frame.insert(1, "trend", self._baseline(panel, quantile)["trend"])
        return _as_given(frame, panel, panel.order)

    def predict_seasonal_components(self, df: pd.DataFrame, quantile: float = 0.5) -> pd.DataFrame:
        """Give each season at the times of `df`. A multiplicative one is a share of the scaled trend."""
        panel = Panel(df, self._frequency())
        require(panel.rows, self._conditions())
        terms, unit = self._baseline(panel, quantile), 1.0
        if self.config_seasonality.mode == "multiplicative":
            unit = terms["trend"] - self._shifts(panel)[panel.codes]
        seasons = {name: (terms[f"season_{name}"] / unit).astype("f4") for name in self.config_seasonality.periods}
        return _as_given(panel.frame(panel.codes, panel.times).assign(**seasons), panel, panel.order)

    def get_latest_forecast(
        self,
        fcst: pd.DataFrame,
        df_name: Any = None,
        include_history_data: bool | None = False,
        include_previous_forecasts: int = 0,
    ) -> pd.DataFrame:
        """Take the last forecast in `predict`'s frame as `origin-0`, the one before as `origin-1`, and so on.

        `include_history_data` keeps all the earlier rows if it is True, and the lags if it is None.
        """
        if not self.max_lags:
            raise ArgumentError("a model without lags has one forecast for each time; use predict's frame as it is")
        rows, needed = self._one_series(fcst, df_name), self.n_forecasts + include_previous_forecasts
        if len(rows) < needed:
            raise DataError(f"{include_previous_forecasts + 1} forecasts span {needed} rows; the frame has {len(rows)}")
        if not include_history_data:
            rows = rows.tail(needed + (self.max_lags if include_history_data is None else 0))
        return _columns.latest(rows, self.n_forecasts, self.config_train.quantiles, include_previous_forecasts + 1)

    def _one_series(self, fcst: pd.DataFrame, name: Any) -> pd.DataFrame:
        require(fcst, ["ds", "y", "yhat1"])
        if "ID" not in fcst or fcst["ID"].nunique() == 1:
            return fcst
        rows: pd.DataFrame = fcst[fcst["ID"] == name]
        if rows.empty:
            raise ArgumentError(f"the frame has many series; give df_name one ID, such as {fcst['ID'].iloc[0]!r}")
        return rows

    def _baseline(self, panel: Panel, quantile: float) -> Values:
        """Give the terms that depend on no origin, for each of the panel's rows, the first lags included."""
        freq = self._frequency()
        if quantile not in self.config_train.quantiles:
            raise ArgumentError(f"quantile is {quantile}; the model has {self.config_train.quantiles}")
        padded = self._familiar(panel).on_grid(freq, lead=self.max_lags) if self.max_lags else self._familiar(panel)
        names = ["y", *self._inputs()]
        padded = Panel(padded.rows.assign(**{name: np.nan for name in names if name not in padded.rows}))
        hindcast = self.model._hindcast(padded, names, decompose=True, horizon=1)
        terms = hindcast.components
        if quantile != 0.5:
            distance = self.model._hindcast(padded, names, decompose=True, quantile=quantile, horizon=1).components
            terms = {name: values + distance[name] for name, values in terms.items() if name in distance}
        own = np.searchsorted(hindcast.rows, padded.find(panel.codes, panel.times))
        return {name: values[own] for name, values in terms.items()}

    def _shifts(self, panel: Panel) -> Any:
        """Give the value that is 0 on each series' scale."""
        table = self.model._table("parameters")
        shifts = table[(table["component"] == "scale") & (table["feature"] == "shift y")]
        if not self._is_scaled_by_series():
            return np.full(len(panel.ids), shifts["value"].iloc[0])
        return shifts.dropna(subset="series").set_index("series")["value"].reindex(panel.ids.astype(str)).to_numpy()


def _as_given(frame: pd.DataFrame, panel: Panel, order: Any) -> pd.DataFrame:
    """Put each series' rows back in the order in which they came."""
    return frame.take(np.lexsort((order, panel.codes))).reset_index(drop=True)
