"""The methods that make frames for a fit or a forecast."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._errors import ArgumentError, DataError, NotFittedError
from . import _splits, df_utils
from ._panel import Panel, are_dates, numbers, require, times
from ._process import tell
from ._specification import Specification


class Preparation(Specification):
    def split_df(
        self, df: pd.DataFrame, freq: str = "auto", valid_p: float = 0.2, local_split: bool = False
    ) -> _splits.Fold:
        """Split off the last samples, as a share or a count. They come with the lags before them.

        With many series the cut is at one time, or with `local_split` at each series' own share.
        """
        return _splits.split(self._to_split(df, freq), self.max_lags, self._horizon(), valid_p, local_split)

    def crossvalidation_split_df(
        self,
        df: pd.DataFrame,
        freq: str = "auto",
        k: int = 5,
        fold_pct: float = 0.1,
        fold_overlap_pct: float = 0.5,
        global_model_cv_type: str = "global-time",
    ) -> list[_splits.Fold]:
        """Make `k` pairs of frames to train and test on, with rolling origins.

        With many series the cuts are at shared times (`global-time`), at each series' own shares (`local`), or within
        the span that all have in common (`intersect`).
        """
        panel = self._to_split(df, freq)
        return _splits.folds(panel, self.max_lags, self._horizon(), k, fold_pct, fold_overlap_pct, global_model_cv_type)

    def double_crossvalidation_split_df(
        self, df: pd.DataFrame, freq: str = "auto", k: int = 5, valid_pct: float = 0.1, test_pct: float = 0.1
    ) -> tuple[list[_splits.Fold], list[_splits.Fold]]:
        """Make `k` folds to validate on, and after them `k` to test on."""
        rows = self._to_split(df, freq).rows
        return df_utils.double_crossvalidation_split_df(rows, self.max_lags, self._horizon(), k, valid_pct, test_pct)

    def create_df_with_events(self, df: pd.DataFrame, events_df: pd.DataFrame) -> pd.DataFrame:
        """Add a column for each event, which is 1 at the times that `events_df` lists under `event` and `ds`."""
        if not self.config_events:
            raise ArgumentError("this model has no events; call add_events first")
        panel = Panel(df, self.data_freq)
        return panel.rows.assign(**self._events(panel, events_df)).reset_index(drop=True)

    def make_future_dataframe(
        self,
        df: pd.DataFrame,
        events_df: pd.DataFrame | None = None,
        regressors_df: pd.DataFrame | None = None,
        periods: int | None = None,
        n_historic_predictions: bool | int = False,
    ) -> pd.DataFrame:
        """Extend each series by `periods` rows for `predict` to fill. With lags there are always `n_forecasts`.

        The frame starts with the lags, and `n_historic_predictions` more rows of history: all, if that is True.
        `regressors_df` has the future regressors' values for the new rows in order, for each `ID` if it has any.
        """
        freq = self._frequency()
        panel = Panel(df, freq)
        if periods is None or (self.max_lags and periods > 0):
            if periods not in (None, self.n_forecasts):
                tell("horizon", f"a model with lags forecasts n_forecasts={self.n_forecasts} steps, not {periods}")
            periods = self.n_forecasts
        if periods < 0 or n_historic_predictions < 0 or not (periods or n_historic_predictions):
            raise ArgumentError("periods or n_historic_predictions must be above 0, and neither may be negative")
        if panel.sizes.max() < self.max_lags:
            raise DataError(f"the frame has {panel.sizes.max()} rows, and the model reads the last {self.max_lags}")
        kept = len(df) if n_historic_predictions is True else self.max_lags + int(n_historic_predictions)
        if self.n_lags and periods:
            panel.rows = self._carried_forward(panel)
        history = panel.rows[~panel.before(panel.sizes - kept)]
        if not periods:
            return history.reset_index(drop=True)

        ahead = Panel(panel.following(freq, periods))
        if self.config_events and events_df is None:
            tell("no_events", "there is no events_df, so no event happens in the future")
        known = {"ds": ahead.times} | self._events(ahead, events_df) | self._regressors(ahead, regressors_df)
        future = pd.DataFrame(known)
        for name, column in panel.rows.drop(columns=list(known), errors="ignore").items():
            # A blank is None, as NeuralProphet's is, except under a history whose type has its own.
            if name == "ID":
                future[name] = ahead.rows["ID"]
            elif history.empty or (isinstance(column.dtype, np.dtype) and column.dtype.kind not in "fM"):
                future[name] = None
        if history.empty:
            return future
        return Panel(pd.concat([history, future], ignore_index=True)).rows.reset_index(drop=True)

    def handle_negative_values(
        self, df: pd.DataFrame, handle: str | float | None = "remove", columns: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Refuse negative values (`error`), drop their rows (`remove`) or put a number in their place."""
        for name in columns or df.select_dtypes("number").columns:
            df = df_utils.handle_negative_values(df, name, handle)
        return df

    def _frequency(self) -> str:
        if not self.fitted or self.data_freq is None:
            raise NotFittedError("this NeuralProphet is not fitted; call fit first")
        return self.data_freq

    def _horizon(self) -> int:
        return self.n_forecasts if self.max_lags or self.config_lagged_regressors else 1

    def _to_split(self, df: pd.DataFrame, freq: str) -> Panel:
        panel = Panel(df)
        return self._completed(panel, panel.frequency(freq))

    def _completed(self, panel: Panel, freq: str, *, to_predict: bool = False) -> Panel:
        """Deal with missing values as the constructor was told to. The library masks those that are left."""
        names = [name for name in self._inputs() if name in panel.rows]
        if not to_predict or self.max_lags:
            require(panel.rows, ["y"])
            names.append("y")
        panel.rows = panel.rows.assign(**{name: numbers(panel.rows[name]) for name in names})
        if self.max_lags:
            panel = panel.on_grid(freq)
        if not panel.rows[names].isna().to_numpy().any():
            return panel
        if not to_predict:
            if panel.rows["y"].isna().all():
                raise DataError("column 'y' has no values")
            is_kept = panel.before(panel.known_until(["y"])) if self.max_lags else panel.rows["y"].notna().to_numpy()
            panel = panel.where(is_kept)
        if regressors := [name for name in self.config_regressors.regressors if name in names]:
            ends = panel.known_until(regressors)
            panel = panel.where(panel.before(np.where(ends, ends, panel.sizes)))
        is_past = panel.before(panel.known_until(["y"])) if self.max_lags else np.ones(len(panel.rows), bool)
        panel.rows = panel.rows.assign(**{name: self._filled(panel, name, is_past) for name in names})
        return panel

    def _filled(self, panel: Panel, name: str, is_past: Any) -> pd.Series[Any]:
        column = panel.rows[name]
        if not column.hasnans or not self.config["impute_missing"] or (name == "y" and not self.n_lags):
            return column
        if name in self.config_events:
            return column.fillna(0)
        if name in self._conditions():
            return column.groupby(panel.codes).ffill()
        values = column.to_numpy(float, na_value=np.nan, copy=True)
        is_gap = np.isnan(values) & is_past
        if not is_gap.any():
            return column
        reach, rolling = self.config["impute_linear"], self.config["impute_rolling"]
        for code in np.unique(panel.codes[is_gap]):
            rows = panel.starts[code] + np.flatnonzero(is_past[panel.starts[code] :][: panel.sizes[code]])
            own = pd.Series(values[rows])
            if reach:
                own = own.interpolate(limit=reach, limit_direction="both")
            values[rows] = own.fillna(own.rolling(rolling + 2 * reach, min_periods=2 * reach, center=True).mean())
        if count := np.count_nonzero(is_gap & ~np.isnan(values)):
            tell("imputed", f"{count} missing values of {name!r} were imputed; impute_missing=False masks them instead")
        return pd.Series(values, column.index)

    def _carried_forward(self, panel: Panel) -> pd.DataFrame:
        """Fill the blanks that end each series' `y`. Once the future follows them, they would pass for part of it."""
        require(panel.rows, ["y"])
        ends = panel.known_until(["y"])
        is_blank = ~panel.before(ends) & ((ends > 0) & (panel.sizes - ends < self.n_lags))[panel.codes]
        if not is_blank.any() or not self.config["impute_missing"]:
            return panel.rows
        tell("imputed", f"{is_blank.sum()} missing values at the end of 'y' were filled with the last known one")
        values = numbers(panel.rows["y"])
        return panel.rows.assign(y=values.where(~is_blank, values.ffill().to_numpy()))

    def _events(self, panel: Panel, events_df: pd.DataFrame | None) -> dict[str, Any]:
        columns = {name: np.zeros(len(panel.rows), np.float32) for name in self.config_events}
        if events_df is None:
            return columns
        require(events_df, ["event", "ds"])
        if unknown := set(events_df["event"]) - set(columns):
            tell("unknown_events", f"events_df lists {sorted(map(str, unknown))}, which add_events was not given")
        when = times(events_df["ds"], may_be_dates=are_dates(panel.times)).to_numpy()
        codes = _series_of(panel, events_df, "events_df")
        for name, column in columns.items():
            own = (events_df["event"] == name).to_numpy()
            rows = np.isin(panel.times, when[own]) if codes is None else panel.find(codes[own], when[own])
            column[rows if codes is None else rows[rows >= 0]] = 1
        return columns

    def _regressors(self, ahead: Panel, regressors_df: pd.DataFrame | None) -> dict[str, Any]:
        names = list(self.config_regressors.regressors)
        if not names:
            return {}
        if regressors_df is None:
            raise DataError(f"give regressors_df, with the future values of {', '.join(map(repr, names))}")
        require(regressors_df, names)
        codes = _series_of(ahead, regressors_df, "regressors_df")
        if codes is None:
            values = regressors_df[names].reset_index(drop=True).reindex(ahead.positions)
        else:
            places = pd.MultiIndex.from_arrays([codes, regressors_df.groupby(codes).cumcount()])
            values = regressors_df[names].set_axis(places).reindex(list(zip(ahead.codes, ahead.positions, strict=True)))
        return {name: values[name].array for name in names}


def _series_of(panel: Panel, other: pd.DataFrame, name: str) -> Any:
    """Give the series of each of another frame's rows, or None if they hold for all."""
    if "ID" not in other:
        return None
    codes = panel.ids.get_indexer(pd.Index(other["ID"]))
    if (codes < 0).any():
        raise DataError(f"{name} has the ID {other['ID'].iloc[codes.argmin()]!r}, which df has not")
    return codes
