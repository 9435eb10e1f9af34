"""Training, and the frames of metrics."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._config import Settings
from .._errors import ArgumentError, DataError
from .._holidays import holidays
from .._kinds import Additive
from .._progress import Callback, Progress
from . import _lightning, _options
from ._network import Network
from ._panel import Panel, require
from ._preparation import Preparation
from ._process import next_seed, tell
from ._terms import Steps, Training, choice

_PATIENCE = 20
# An automatic season needs a history of this many days, and steps shorter than its period unless it is the yearly.
_DAYS_NEEDED = {"yearly": 730, "weekly": 14, "daily": 2}


class AlreadyFittedError(ArgumentError, RuntimeError):
    """A second fit, which NeuralProphet refuses with a RuntimeError."""


class Fitting(Preparation):
    model: Network
    trainer: Steps

    def fit(
        self,
        df: pd.DataFrame,
        freq: str = "auto",
        validation_df: pd.DataFrame | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        early_stopping: bool = False,
        minimal: bool = False,
        metrics: bool | Sequence[str] | Mapping[str, str] | None = None,
        progress: str | None = "bar",
        checkpointing: bool = False,
        continue_training: bool = False,
        num_workers: int = 0,
    ) -> pd.DataFrame | None:
        """Train on `df`, and give the metrics of each epoch, or None if there are none or the fit is `minimal`.

        `validation_df` starts with the lags before its first target, as the later part of `split_df` does.
        `early_stopping` ends the fit after 20 epochs without a lower loss: on `validation_df` if there is one.
        `continue_training` starts from this model's weights, on these or newer rows.
        """
        if self.fitted and not continue_training:
            raise AlreadyFittedError("this model is fitted; make a new one, or give continue_training=True")
        if continue_training:
            self._frequency()
        choice("progress", progress or None, ("bar", "print", "plot", "off", True, None))
        if checkpointing and "checkpoint" not in self._options:
            tell("lightning", "checkpointing is Lightning's; for ferrocast's, give trainer_config={'checkpoint': PATH}")
        if num_workers:
            tell("lightning", "num_workers is PyTorch's; to limit ferrocast's, give trainer_config={'threads': N}")
        if metrics is not None or minimal:
            self.metrics = {} if minimal else _lightning.metrics(metrics)

        panel = Panel(df, self.data_freq if self.fitted else None)
        require(panel.rows, self._inputs())
        options: Settings = {"seed": next_seed(), "metrics": bool(self.metrics), **self._options}
        if self.fitted:
            panel = self._completed(panel, self._frequency())
            # A fit that continues is a short one, unless its length was asked for.
            asked = Training(self.config["epochs"], self.config["batch_size"], self.config["learning_rate"], [])
            options = {"epochs": "auto", "patience": None} | options | _options.of_training(asked)
        else:
            panel = self._settle(panel, freq)
            options |= _options.of_terms(self) | _options.of_training(self.config_train)
        options |= _options.of_training(Training(epochs, batch_size, learning_rate, []))
        if early_stopping and validation_df is not None:
            options["patience"] = options.get("patience") or _PATIENCE

        forecaster = self.model.forecaster.set_params(**options) if self.fitted else Additive(**options)
        validation = None if validation_df is None else self._to_score(validation_df, str(self.data_freq))
        with forecaster.start(self._table(panel), validation=validation, warm_start=self.fitted) as trainer:
            self.config_train.epochs = trainer.progress.total_epochs
            stops = [_stop_when_flat()] if early_stopping and validation is None else []
            trainer.fit(callbacks=stops, progress=False if minimal or not progress or progress == "off" else None)
        forecaster.trainer, summary = None, forecaster.report.summary
        self.model, self.trainer, self.fitted = Network(forecaster), Steps(summary["steps"], summary["epochs"]), True
        self.config_train.batch_size = min(summary["batch_size"], summary["windows"])
        self.config_train.learning_rate = options.get("learning_rate")
        if len(self.id_list) > 1:
            self.id_list = list(dict.fromkeys([*self.id_list, *panel.ids]))
        if progress == "plot" and not minimal:
            forecaster.report.plot_loss()
        return self._history(forecaster.report.history, validation is not None) if self.metrics else None

    def test(self, df: pd.DataFrame, verbose: bool = True) -> pd.DataFrame:
        """Score every forecast within `df`, which starts with the lags. `verbose` also prints the one row."""
        table = self._to_score(df, self._frequency())
        scores = self.model.forecaster.evaluate(table)
        losses = {"Loss_test": scores["loss"] + scores["penalty"], "RegLoss_test": scores["penalty"]}
        frame = pd.DataFrame([self._errors(scores, "", "_val") | losses], dtype=float)
        if verbose:
            print(frame.to_string(index=False))
        return frame

    def _settle(self, panel: Panel, freq: str) -> Panel:
        """Make the choices that depend on the training rows, and give those rows completed."""
        if unused := [name for name in panel.rows if name not in ("ds", "y", "ID", *self._inputs())]:
            tell("unused_columns", f"the columns {unused} are not used; add them as regressors or events, or drop them")
        for terms in (self.config_lagged_regressors, self.config_regressors.regressors):
            for name in [name for name in terms if panel.rows[name].nunique() < 2]:
                tell("constant_regressor", f"the regressor {name!r} never varies, so it is left out")
                del terms[name]
        self.max_lags = max([self.n_lags, *(regressor.n_lags for regressor in self.config_lagged_regressors.values())])
        if not self.max_lags and self.n_forecasts > 1:
            tell("horizon", "n_forecasts is now 1: without lags, make_future_dataframe's periods may be any number")
            self.n_forecasts = 1
        self.data_freq, self.id_list = panel.frequency(freq), panel.ids.tolist()
        panel = self._completed(panel, self.data_freq)

        days = np.diff(np.unique(panel.times)) / np.timedelta64(1, "D")
        span = (panel.times.max() - panel.times.min()) / np.timedelta64(1, "D")
        self.config_seasonality.periods = {
            name: season
            for name, season in self.config_seasonality.periods.items()
            if not season.is_automatic
            or (span >= _DAYS_NEEDED[name] and (name == "yearly" or days.min() < season.period))
        }
        if known := self.config_country_holidays:
            years = pd.Timestamp(panel.times.min()).year, pd.Timestamp(panel.times.max()).year
            known.holiday_names = sorted(
                {name for place in known.regions for name in holidays(place, years)["holiday"]}
            )
        return panel

    def _table(self, panel: Panel) -> pd.DataFrame:
        require(panel.rows, self._inputs())
        if len(self.id_list) == 1 and len(panel.ids) > 1:
            raise DataError(f"the model has one series, and the frame {len(panel.ids)}; give them one at a time")
        return panel.table(["y", *self._inputs()], keyed=len(self.id_list) > 1)

    def _to_score(self, df: pd.DataFrame, freq: str) -> pd.DataFrame:
        return self._table(self._completed(self._familiar(Panel(df, freq)), freq))

    def _familiar(self, panel: Panel) -> Panel:
        """Refuse a series whose scale the fit has not seen, unless the constructor allowed it."""
        unseen = panel.ids.astype(str).difference(pd.Index(self.id_list).astype(str))
        if len(unseen) and self._is_scaled_by_series() and not self.config["unknown_data_normalization"]:
            raise DataError(
                f"the series {unseen[0]!r} was not in the training data; with unknown_data_normalization=True it is "
                "scaled by its own rows"
            )
        return panel

    def _is_scaled_by_series(self) -> bool:
        return len(self.id_list) > 1 and not self.config["global_normalization"]

    def _errors(self, measured: Any, prefix: str, suffix: str) -> dict[str, Any]:
        # As in NeuralProphet, errors over series with scales of their own are in those scales.
        prefix += "scaled_" if self._is_scaled_by_series() else ""
        mae, rmse = measured[f"{prefix}mae"], measured[f"{prefix}rmse"]
        measures = {"MAE": mae, "RMSE": rmse, "MSE": rmse**2}
        return {column + suffix: measures[measure] for column, measure in self.metrics.items()}

    def _history(self, history: pd.DataFrame, is_validated: bool) -> pd.DataFrame:
        penalty, epoch = history["penalty"], {"epoch": history["epoch"] - 1}
        loss = history["loss"] + penalty
        errors = self._errors(history, "", "")
        training = {"train_loss": loss, "reg_loss": penalty, **errors, "Loss": loss, "RegLoss": penalty}
        if not is_validated:
            return pd.DataFrame(training | epoch)
        losses = {"Loss_val": history["validation_loss"] + penalty, "RegLoss_val": penalty}
        return pd.DataFrame(self._errors(history, "validation_", "_val") | losses | epoch | training)


def _stop_when_flat() -> Callback:
    """Stop on the training loss. The library's own `patience` needs rows to validate on."""
    lowest, at = math.inf, 0

    def is_flat(progress: Progress) -> bool:
        nonlocal lowest, at
        if progress.loss < lowest:
            lowest, at = progress.loss, progress.epoch
        return progress.epoch - at >= _PATIENCE

    return is_flat
