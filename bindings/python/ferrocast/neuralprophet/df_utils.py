"""NeuralProphet's functions on frames, under the names that scripts import."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .._errors import DataError
from . import _splits
from ._panel import LONE, Panel

__all__ = [
    "add_quarter_condition",
    "add_weekday_condition",
    "create_dummy_datestamps",
    "crossvalidation_split_df",
    "double_crossvalidation_split_df",
    "handle_negative_values",
    "split_df",
]

_QUARTERS = {"summer": (6, 7, 8), "winter": (12, 1, 2), "spring": (3, 4, 5), "fall": (9, 10, 11)}


def add_quarter_condition(df: pd.DataFrame) -> pd.DataFrame:
    """Add columns of 0 and 1 for `summer`, `winter`, `spring` and `fall` in the north, in place."""
    df["ds"] = pd.to_datetime(df["ds"])
    for name, months in _QUARTERS.items():
        df[name] = df["ds"].dt.month.isin(months).astype(int)
    return df


def add_weekday_condition(df: pd.DataFrame) -> pd.DataFrame:
    """Add columns of 0 and 1 for `weekend` and `weekday`, in place."""
    df["ds"] = pd.to_datetime(df["ds"])
    df["weekend"] = (df["ds"].dt.day_of_week >= 5).astype(int)
    df["weekday"] = 1 - df["weekend"]
    return df


def create_dummy_datestamps(
    df: pd.DataFrame,
    freq: str = "s",
    startyear: int = 1970,
    startmonth: int = 1,
    startday: int = 1,
    starthour: int = 0,
    startminute: int = 0,
    startsecond: int = 0,
) -> pd.DataFrame:
    """Give `y` evenly spaced times."""
    if "ds" in df:
        raise DataError("the frame has a column 'ds' already")
    start = pd.Timestamp(startyear, startmonth, startday, starthour, startminute, startsecond)
    return pd.DataFrame({"ds": pd.date_range(start, periods=len(df), freq=freq), "y": df["y"]})


def handle_negative_values(df: pd.DataFrame, col: str, handle_negatives: str | float | None) -> pd.DataFrame:
    """Refuse negative values (`error`), keep only the rows from 0 up (`remove`), or put a number in their place."""
    is_negative = df[col] < 0
    if handle_negatives == "remove":
        return df[df[col] >= 0]
    if handle_negatives == "error":
        if is_negative.any():
            raise DataError(f"column {col!r} has a negative value, in the row {is_negative.idxmax()!r}")
    elif isinstance(handle_negatives, int | float | np.number):
        df[col] = df[col].mask(is_negative, handle_negatives)
    elif handle_negatives is not None:
        raise DataError(f"negative values cannot be handled by {handle_negatives!r}; use 'remove', 'error' or a number")
    return df


def split_df(
    df: pd.DataFrame,
    n_lags: int,
    n_forecasts: int,
    valid_p: float = 0.2,
    inputs_overbleed: bool = True,
    local_split: bool = False,
) -> _splits.Fold:
    """Split as `NeuralProphet.split_df` does. With `inputs_overbleed`, the later part's lags come from the earlier."""
    return _splits.split(_keyed(df), n_lags, n_forecasts, valid_p, local_split, overlap=inputs_overbleed)


def crossvalidation_split_df(
    df: pd.DataFrame,
    n_lags: int,
    n_forecasts: int,
    k: int,
    fold_pct: float,
    fold_overlap_pct: float = 0.0,
    global_model_cv_type: str = "global-time",
) -> list[_splits.Fold]:
    """Make folds as `NeuralProphet.crossvalidation_split_df` does."""
    return _splits.folds(_keyed(df), n_lags, n_forecasts, k, fold_pct, fold_overlap_pct, global_model_cv_type)


def double_crossvalidation_split_df(
    df: pd.DataFrame, n_lags: int, n_forecasts: int, k: int, valid_pct: float, test_pct: float
) -> tuple[list[_splits.Fold], list[_splits.Fold]]:
    """Make folds to validate on and later folds to test on, as `NeuralProphet.double_crossvalidation_split_df` does."""
    tests = crossvalidation_split_df(df, n_lags, n_forecasts, k, test_pct / k)
    return crossvalidation_split_df(tests[0][0], n_lags, n_forecasts, k, valid_pct / k / (1 - test_pct)), tests


def _keyed(df: pd.DataFrame) -> Panel:
    return Panel(df if "ID" in df else df.assign(ID=LONE))
