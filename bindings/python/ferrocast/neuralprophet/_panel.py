"""NeuralProphet's long frame, with `ds`, `y` and perhaps `ID`, in order of series and time."""

from __future__ import annotations

import contextlib
import datetime as dt
import re
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._errors import ConfigError, DataError, LimitError
from .._kinds import Additive
from ._process import tell

# What NeuralProphet calls the series of a frame with no `ID`.
LONE = "__df__"

_CLOCK_STEP = re.compile(r"\d*(ns|us|ms|s|min|h)")

Rows: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]


class Panel:
    """A frame, sorted, and where each of its series lies.

    Attributes
    ----------
    ids, starts, sizes
        Each series' name, first row and number of rows.
    codes, positions
        Each row's series, and its place in that series.
    order
        Each row's place in the frame that was given.
    """

    def __init__(self, df: pd.DataFrame, freq: str | None = None) -> None:
        """Read a frame. `freq` is that of the model that it is for, once a fit has found it."""
        require(df, ["ds"])
        if df.empty:
            raise DataError("the frame has no rows")
        # Until the frequency is known, one midnight alone could as well be an hour.
        may_be_dates = not _CLOCK_STEP.fullmatch(freq) if freq else bool((df["ds"] != df["ds"].iloc[0]).any())
        rows = df.assign(ds=times(df["ds"], may_be_dates))
        for name in rows.columns.intersection(["ds", "ID"]):
            if rows[name].isna().any():
                raise DataError(f"column {name!r} has a missing value, in the row {rows[name].isna().idxmax()!r}")
        self.is_keyed = "ID" in rows
        codes, ids = pd.factorize(rows["ID"], sort=True) if self.is_keyed else (np.zeros(len(rows), np.intp), [LONE])
        self.order: Rows = np.lexsort((rows["ds"].to_numpy(), codes))
        self.rows = rows.take(self.order)
        self.ids = pd.Index(ids)
        self.codes: Rows = codes[self.order]
        self.times: NDArray[Any] = self.rows["ds"].to_numpy()
        self.sizes: Rows = np.bincount(self.codes)
        self.starts: Rows = np.cumsum(self.sizes) - self.sizes
        self.positions: Rows = np.arange(len(rows)) - self.starts[self.codes]
        repeated = np.flatnonzero((self.times[1:] == self.times[:-1]) & (self.positions[1:] > 0))
        if len(repeated):
            raise DataError(f"{self.name(repeated[0])} has two rows; give each series an ID, or remove duplicates")

    def name(self, row: int) -> str:
        series = f" of the series {str(self.ids[self.codes[row]])!r}" if self.is_keyed else ""
        return f"{pd.Timestamp(self.times[row])}{series}"

    def count(self, chosen: Mask) -> Rows:
        """Count the chosen rows of each series."""
        return np.bincount(self.codes[chosen], minlength=len(self.ids))

    def before(self, ends: Rows) -> Mask:
        """Mark the rows that lie before a position, which is given for each series."""
        return self.positions < ends[self.codes]

    def known_until(self, names: list[str]) -> Rows:
        """Give each series' position after its last row with a value in any of the columns."""
        known = self.rows[names].notna().to_numpy().any(axis=1)
        return np.maximum.reduceat(np.where(known, self.positions + 1, 0), self.starts)

    def where(self, chosen: Mask) -> Panel:
        return self if chosen.all() else Panel(self.rows[chosen])

    def find(self, codes: Rows, when: NDArray[Any]) -> Rows:
        """Give the row of each pair of series and time, or -1."""
        clock = np.unique(self.times)
        ticks = np.searchsorted(clock, when).clip(max=len(clock) - 1)
        own = self.codes * len(clock) + np.searchsorted(clock, self.times)
        rows = np.searchsorted(own, codes * len(clock) + ticks).clip(max=len(own) - 1)
        return np.where((self.codes[rows] == codes) & (self.times[rows] == when), rows, -1)

    def frame(self, codes: Rows, when: NDArray[Any]) -> pd.DataFrame:
        """Make rows that have only a time and, if this panel has them, an ID."""
        return pd.DataFrame({"ds": when.astype(self.times.dtype)} | ({"ID": self.ids[codes]} if self.is_keyed else {}))

    def on_grid(self, freq: str, lead: int = 0) -> Panel:
        """Add an empty row for each step that has none, and `lead` more before each series."""
        step = offset(freq)
        grid = pd.date_range(pd.Timestamp(self.times.min()) - lead * step, self.times.max(), freq=step).to_numpy()
        ticks = np.searchsorted(grid, self.times)
        is_on = np.isin(self.times, grid)
        if not is_on.all():
            raise DataError(f"{self.name(int(is_on.argmin()))} is not a step of the frequency {freq}")
        firsts = ticks[self.starts] - lead
        sizes = ticks[self.starts + self.sizes - 1] + 1 - firsts
        if sizes.sum() == len(self.rows):
            return self
        codes = np.repeat(np.arange(len(sizes)), sizes)
        shifts = firsts - (np.cumsum(sizes) - sizes)
        full = self.frame(codes, grid[np.arange(len(codes)) + shifts[codes]])
        values = self.rows.drop(columns=full.columns).set_axis(ticks - shifts[self.codes])
        return Panel(full.join(values)[self.rows.columns])

    def following(self, freq: str, steps: int) -> pd.DataFrame:
        """Make the rows for the steps after each series' last."""
        step = offset(freq)
        lasts, which = np.unique(self.times[self.starts + self.sizes - 1], return_inverse=True)
        ranges = [pd.date_range(pd.Timestamp(last) + step, periods=steps, freq=step).to_numpy() for last in lasts]
        return self.frame(np.repeat(np.arange(len(self.ids)), steps), np.stack(ranges)[which].ravel())

    def table(self, names: Iterable[str], *, keyed: bool) -> pd.DataFrame:
        """Give the times and the named columns as the library reads them, with every ID as text."""
        columns: dict[str, Any] = {"ds": self.times}
        if keyed:
            columns["ID"] = pd.Categorical.from_codes(self.codes, self.ids.astype(str))
        columns |= {name: numbers(self.rows[name]).to_numpy(float, na_value=np.nan) for name in names}
        return pd.DataFrame(columns, copy=False)

    def frequency(self, stated: Any) -> str:
        """Have the library find the frequency, or check a stated one. As in NeuralProphet, a wrong one only warns."""
        stated, table = getattr(stated, "freqstr", stated) or "auto", self.table([], keyed=self.is_keyed).assign(y=0.0)

        def read(frequency: str) -> str:
            return str(
                Additive(frequency=frequency, series=["ID"] if self.is_keyed else []).inspect(table)["frequency"]
            )

        if stated == "auto":
            return read(stated)
        try:
            # NeuralProphet takes either end of a month, quarter or year to mean the one that the data has.
            return read(re.sub(r"^([MQYA])[SE]$", r"\1", stated))
        except (ConfigError, DataError, LimitError):
            with contextlib.suppress(DataError, LimitError):
                found = read("auto")
                if self._mostly_follows(found):
                    tell("frequency", f"freq is {stated!r}, but the times follow {found}, which is used instead")
                    return found
            raise

    def _mostly_follows(self, freq: str) -> bool:
        """Say whether most rows are one step apart. Irregular times also lie on a calendar, if it is fine enough."""
        gaps, first = np.diff(self.times)[self.positions[1:] > 0], pd.Timestamp(self.times[0])
        return bool(2 * np.count_nonzero(gaps < first + 2 * offset(freq) - first) > len(gaps))


def require(df: pd.DataFrame, names: Iterable[str]) -> None:
    if not isinstance(df, pd.DataFrame):
        raise TypeError(f"expected a pandas DataFrame, not {type(df).__name__}")
    for name in names:
        if name not in df:
            raise DataError(f"the frame has no column {name!r}; its columns are {', '.join(map(repr, df.columns))}")


def times(column: pd.Series[Any], may_be_dates: bool) -> pd.Series[Any]:
    """Read times as NeuralProphet does: those with a zone become UTC, and lose it.

    Local midnights keep their dates instead, since in UTC they would leave their grid when the clocks change.
    """
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "M":
        return column
    if isinstance(column.dtype, pd.PeriodDtype):
        return pd.Series(column.dt.to_timestamp())
    try:
        universal: pd.Series[Any] = pd.to_datetime(column, utc=True).dt.tz_convert(None)
        local = _local_dates(column) if may_be_dates and not are_dates(universal.to_numpy()) else None
    except (TypeError, ValueError) as cause:
        raise DataError(f"column 'ds' must hold times: {cause}") from cause
    return universal if local is None else local


def _local_dates(column: pd.Series[Any]) -> pd.Series[Any] | None:
    """Give the dates, if every time is a midnight in its own zone. Text may have another offset in each row."""
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        local: pd.Series[Any] = column.dt.tz_localize(None)
        return local if are_dates(local.to_numpy()) else None
    dates = {}
    for value in column:
        if value not in dates:
            time = pd.Timestamp(str(value) if isinstance(value, str) else value)
            if time.tzinfo is None or time.time() != dt.time.min:
                return None
            dates[value] = time.tz_localize(None)
    return pd.Series([dates[value] for value in column], column.index)


def are_dates(when: NDArray[Any]) -> bool:
    return bool(np.all(when == when.astype("M8[D]")))


def numbers(column: pd.Series[Any]) -> pd.Series[Any]:
    """Read numbers. An infinite one is missing."""
    try:
        values: pd.Series[Any] = pd.to_numeric(column)
    except (TypeError, ValueError) as cause:
        raise DataError(f"column {column.name!r} must hold numbers: {cause}") from cause
    is_infinite = np.isinf(values.to_numpy(float, na_value=np.nan))
    return values.mask(is_infinite) if is_infinite.any() else values


def offset(freq: str) -> Any:
    """Give pandas' step for a frequency as the library spells it. pandas has no name for a fixed day of the month."""
    if fixed := re.fullmatch(r"(\d*)([MQY]).* \(day (\d+)\)", freq):
        months = int(fixed[1] or 1) * {"M": 1, "Q": 3, "Y": 12}[fixed[2]]
        return pd.DateOffset(months=months, day=int(fixed[3]))
    return pd.tseries.frequencies.to_offset(freq)
