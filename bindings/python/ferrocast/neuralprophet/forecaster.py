"""The class that scripts use. Its bases hold the settings, frames, fit and forecasts; here are intervals and plots."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from .._errors import ArgumentError, DataError
from . import _charts, _forecast_charts, uncertainty
from ._charts import BACKENDS, Chart, Size
from ._forecasting import Forecasting
from ._panel import LONE
from ._parameter_charts import Parameters
from ._terms import choice

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["NeuralProphet"]


class NeuralProphet(Forecasting):
    """NeuralProphet 0.9's forecaster: its arguments, defaults and frames. docs/migration.md lists what differs.

    Attributes
    ----------
    model
        After a fit, the weights. `model.forecaster` is the `ferrocast.Additive` that does the work.

    Notes
    -----
    These arguments name parts of PyTorch or Lightning:

    - `loss_func` takes NeuralProphet's names, and the classes `SmoothL1Loss`, `HuberLoss`, `L1Loss` and `MSELoss`.
    - `optimizer` takes "AdamW" and "SGD", and the classes `AdamW`, `Adam` and `SGD`.
    - `collect_metrics` takes MAE, MSE and RMSE, and torchmetrics' `MeanAbsoluteError` and `MeanSquaredError`.
    - `accelerator` sets the option `device` if it is "auto" or "cpu".
    - `checkpointing`, loggers and `num_workers` give a warning. Put `checkpoint`, `tensorboard` and `threads` in
      `trainer_config` instead.

    These change more than their name when they become options of `ferrocast.Additive`:

    - `trend_reg` and `seasonality_reg` become penalties of 0.001 times the value, and `ar_reg` one of 0.0001 times.
    - `normalize="auto"` becomes `normalization="soft"`.
    - `global_normalization` becomes `normalization_sharing` and `time_axis`.
    - `future_regressors_model` and its two sizes become `future_network` and `future_layers`.
    - An event's `lower_window` becomes `before`, with the sign changed, and its `upper_window` becomes `after`.

    Business hours are read as hours with gaps. With `lagged_reg_layers`, the `lagged_regressor_*` columns are the
    regressors' sum, shared out by the first layer's weights.

    Plots use plotly if it is installed, and otherwise matplotlib. "plotly-static" shows an SVG in a notebook, which
    needs kaleido, and elsewhere returns the figure. "plotly-resampler" gives a plain figure, with a warning.
    """

    def conformal_predict(
        self,
        df: pd.DataFrame,
        calibration_df: pd.DataFrame,
        alpha: float | tuple[float, float],
        method: str = "naive",
        plotting_backend: str | None = None,
        show_all_PI: bool = False,
        **kwargs: Any,
    ) -> pd.DataFrame:
        """Predict, with intervals that miss a share `alpha` of `calibration_df`'s values, or one share on each side.

        `naive` intervals lie around the forecast, and `cqr` ones around the outermost quantiles. They take those
        quantiles' columns, unless `show_all_PI` keeps both. With `plotting_backend` the calibration is shown.
        """
        if kwargs.get("raw"):
            raise ArgumentError(
                "conformal intervals are added to the columns yhat1, yhat2 and so on, so raw must be off"
            )
        known, quantiles = self.predict(calibration_df, decompose=False), self.config_train.quantiles
        found = [uncertainty._calibrate(known, step + 1, quantiles, alpha, method) for step in range(self.n_forecasts)]
        if plotting_backend:
            _charts.show(_charts.draw([_forecast_charts.calibration(found)], plotting_backend, (10, 6)))
        if len(quantiles) == 1 and not isinstance(alpha, Sequence):
            quantiles = [alpha / 2, 1 - alpha / 2]
        return uncertainty._widen(self.predict(df, **kwargs), found, quantiles, method, show_all_PI)

    def set_plotting_backend(self, plotting_backend: str) -> None:
        """Choose `plotly`, `plotly-static` or `matplotlib`. The default is plotly if it is installed."""
        self.plotting_backend = choice("plotting_backend", plotting_backend, BACKENDS)

    def highlight_nth_step_ahead_of_each_forecast(self, step_number: int | None = None) -> Self:
        """Choose the step ahead that plots put in focus, or with None no step."""
        self.highlight_forecast_step_n = None if step_number is None else self._focus(step_number)
        return self

    def plot(
        self,
        fcst: pd.DataFrame,
        df_name: Any = None,
        ax: Any = None,
        xlabel: str = "ds",
        ylabel: str = "y",
        figsize: Size = (10, 6),
        forecast_in_focus: int | None = None,
        plotting_backend: str | None = None,
    ) -> Any:
        """Draw `predict`'s frame: a line for each step ahead, or for each origin if there are fewer of those."""
        rows, focus = self._one_series(fcst, df_name), self._focus(forecast_in_focus)
        origins = int(rows["yhat1"].count())
        if (
            0 < origins < self.n_forecasts
            and not self.config["prediction_frequency"]
            and rows["yhat1"].iloc[-self.n_forecasts :].count()
        ):
            marks = _forecast_charts.origins(self.get_latest_forecast(rows, None, True, origins - 1), focus)
        else:
            marks = _forecast_charts.forecasts(rows, self.n_forecasts, focus)
        return self._draw([Chart(marks, xlabel, ylabel)], plotting_backend, figsize, ax)

    def plot_latest_forecast(
        self,
        fcst: pd.DataFrame,
        df_name: Any = None,
        ax: Any = None,
        xlabel: str = "ds",
        ylabel: str = "y",
        figsize: Size = (10, 6),
        include_previous_forecasts: int = 0,
        plot_history_data: bool | None = None,
        plotting_backend: str | None = None,
    ) -> Any:
        """Draw what `get_latest_forecast` gives."""
        latest = self.get_latest_forecast(fcst, df_name, plot_history_data, include_previous_forecasts)
        chart = Chart(_forecast_charts.origins(latest, self._focus(None)), xlabel, ylabel)
        return self._draw([chart], plotting_backend, figsize, ax)

    plot_last_forecast = plot_latest_forecast

    def plot_components(
        self,
        fcst: pd.DataFrame,
        df_name: Any = LONE,
        figsize: Size | None = None,
        forecast_in_focus: int | None = None,
        plotting_backend: str | None = None,
        components: str | Sequence[str] | None = None,
        one_period_per_season: bool = False,
    ) -> Any:
        """Draw the components in `predict`'s frame, a panel each.

        `components` picks among `trend`, `seasonality`, `autoregression`, `lagged_regressors`, `events`,
        `future_regressors` and `uncertainty`.
        """
        rows, focus = self._one_series(fcst, df_name), self._focus(forecast_in_focus)
        charts: list[Chart] = []
        for kind in self._kinds(components, "trend_rate_change"):
            if kind == "seasonality" and one_period_per_season:
                charts += Parameters(self, rows["ID"].iloc[0] if "ID" in rows else None, 0.5, focus).seasonality()
            else:
                charts += _forecast_charts.components(self, rows, kind, focus)
        return self._draw(charts, plotting_backend, figsize)

    def plot_parameters(
        self,
        weekly_start: int = 0,
        yearly_start: int = 0,
        figsize: Size | None = None,
        forecast_in_focus: int | None = None,
        df_name: Any = None,
        plotting_backend: str | None = None,
        quantile: float | None = None,
        components: str | Sequence[str] | None = None,
    ) -> Any:
        """Draw the fitted parameters of the series `df_name`, or else of the average one, a panel for each term.

        `components` picks among `trend`, `trend_rate_change`, `seasonality`, `autoregression`, `lagged_regressors`,
        `events` and `future_regressors`. The week starts `weekly_start` days after Sunday, and the year `yearly_start`
        days after 1 January. A quantile's parameters, but for its trend, are those of its distance from the forecast.
        """
        kinds = self._kinds(components, "uncertainty")
        if df_name is not None and len(self.id_list) > 1 and str(df_name) not in map(str, self.id_list):
            raise ArgumentError(f"df_name is {df_name!r}, which is not among the model's series")
        level = choice("quantile", quantile or 0.5, self.config_train.quantiles)
        parameters = Parameters(self, df_name, level, self._focus(forecast_in_focus))
        charts: list[Chart] = []
        for kind in kinds:
            charts += getattr(parameters, kind)(*((weekly_start, yearly_start) if kind == "seasonality" else ()))
        return self._draw(charts, plotting_backend, figsize)

    def conformal_plot(self, df: pd.DataFrame, n_highlight: int | None = 1, plotting_backend: str | None = None) -> Any:
        """Draw one step's conformal and trained intervals, from `conformal_predict` with `show_all_PI`."""
        if not uncertainty._conformal_bounds(df, 1):
            raise DataError("the frame has no conformal columns of their own; give conformal_predict show_all_PI=True")
        return self.plot(df, forecast_in_focus=n_highlight, plotting_backend=plotting_backend)

    def _focus(self, step: int | None) -> int | None:
        step = self.highlight_forecast_step_n if step is None else step
        if step is not None and not 1 <= step <= self.n_forecasts:
            raise ArgumentError(f"there is no step {step} ahead; n_forecasts is {self.n_forecasts}")
        return step

    def _kinds(self, wanted: str | Sequence[str] | None, but: str) -> list[str]:
        """Check the kinds of component that a plot is asked for. By default it has all that the model has."""
        self._frequency()
        present = {
            "trend": True,
            "trend_rate_change": self.model.forecaster.describe()["architecture"]["additive"]["changepoints"],
            "seasonality": self.config_seasonality.periods,
            "autoregression": self.n_lags,
            "lagged_regressors": self.config_lagged_regressors,
            "events": self.config_events or self.config_country_holidays,
            "future_regressors": self.config_regressors.regressors,
            "uncertainty": self.config_train.quantiles[1:],
        }
        kinds = [kind for kind, is_present in present.items() if is_present and kind != but]
        if wanted is None:
            return kinds
        names = [wanted] if isinstance(wanted, str) else wanted
        return sorted({choice("a component of this model", name.lower(), kinds) for name in names}, key=kinds.index)

    def _draw(self, charts: list[Chart], backend: str | None, size: Size | None, ax: Any = None) -> Any:
        return _charts.draw(charts, backend or self.plotting_backend, size, ax)
