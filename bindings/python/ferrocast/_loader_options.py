# Generated from src/config by `make options`.
"""The options of loaders, as keyword arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypedDict


class DataOptions(TypedDict, total=False):
    """Which column plays which role, and how the file is read."""

    #: The column of times. By default `ds`, else the one column of dates. Default: null.
    time: str | None
    #: The column to forecast. By default `y`, else the one numeric column left. A list makes each column a series.
    #: Default: [].
    target: str | Sequence[str]
    #: The columns that tell series apart. By default `unique_id` or `ID` if present, else there is one series. Default:
    #: null.
    series: str | Sequence[str] | None
    #: Covariates that are constant within a series. Default: [].
    static: str | Sequence[str]
    #: Covariates known up to the forecast origin. Default: [].
    past: str | Sequence[str]
    #: Covariates known ahead. Default: [].
    future: str | Sequence[str]
    #: Which covariates are categories. Text always is. Default: [].
    categorical: str | Sequence[str]
    #: The column of each row's weight in the loss. Default: null.
    weight: str | None
    #: The step between rows, such as `15min`, `h`, `D`, `B`, `W`, `MS`, `ME`, `QS` or `YS`. Default: "auto".
    frequency: str
    #: The IANA time zone of the calendar. By default the time column's own. Default: null.
    timezone: str | None
    #: What to do with rows of one series that have the same time. Default: "error".
    duplicates: Literal["error", "sum", "mean"]
    #: How dates are spelled: strftime notation such as `%d/%m/%Y`, or `excel` for a spreadsheet's serial numbers.
    #: Default: "auto".
    date_format: str
    #: The character between a CSV file's fields. Default: "auto".
    separator: str
    #: The decimal mark of a CSV file's numbers: `.` or `,`. Default: "auto".
    decimal: str
    #: The group or dataset of an HDF5 file that holds the table. By default the only one. Default: null.
    table: str | None


class WindowOptions(TypedDict, total=False):
    """Which windows of a dataset a loader gives, and what it gives of each."""

    #: The steps before a window's origin. Default: 0.
    lags: int
    #: The steps from a window's origin on. Default: 1.
    horizon: int
    #: The fewest steps that a series must have before an origin. The rest are padding. By default `lags`. Default:
    #: null.
    min_lags: int | None
    #: The fewest steps that a series must have from an origin on. By default `horizon`. With 0, each series' last
    #: window is the one to forecast. Default: null.
    min_horizon: int | None
    #: Whether to cut each look-back to a random length from `min_lags` up, anew each time. Default: false.
    random_lags: bool
    #: The steps between origins, counted back from each series' last. Default: 1.
    stride: int
    #: The steps at the end of each series that are set aside for validation. Default: 0.
    holdout: int
    #: `train` gives the windows that end before the holdout, `holdout` those whose origin lies in it. Default: "train".
    split: Literal["train", "holdout"]
    #: How each window's target is scaled by its own look-back. Default: "none".
    scaling: Literal["none", "standard", "robust", "mean", "interquartile"]
    #: For each of these numbers, every step also gets the target of so many steps earlier. Default: [].
    lag_features: int | Sequence[int]
    #: The calendar features of every step. `auto` stands for those that suit the frequency. Default: [].
    time_features: (
        Literal["auto", "second_of_minute", "minute_of_hour", "hour_of_day", "day_of_week", "day_of_month",
        "day_of_year", "week_of_year", "month_of_year"] | Sequence[Literal["auto", "second_of_minute", "minute_of_hour",
        "hour_of_day", "day_of_week", "day_of_month", "day_of_year", "week_of_year", "month_of_year"]]
    )  # fmt: skip


class LoaderOptions(TypedDict, total=False):
    """How a loader puts items into batches."""

    #: The items in a batch, on each rank. Default: 32.
    batch_size: int
    #: The order of the items. `by_series` and `weighted` draw with replacement, and `last` gives each series' last
    #: window. Default: "shuffled".
    sampler: Literal["shuffled", "in_order", "by_series", "weighted", "last"]
    #: With the epoch, it decides every random choice. Give all ranks the same. Default: 0.
    seed: int
    #: Whether to leave out a last batch that is not full. Default: false.
    drop_last: bool
    #: A fixed number of full batches for each epoch, which carries on where the one before stopped. By default an epoch
    #: is one pass. Default: null.
    batches_per_epoch: int | None
    #: Which share of each epoch to give, from 0. Default: 0.
    rank: int
    #: The number of ranks that share each epoch. Default: 1.
    world_size: int
    #: The threads that gather batches. `auto` is one for each core, up to 4. With 0 the caller gathers each batch when
    #: it asks. Default: "auto".
    threads: int | Literal["auto"]
    #: The most batches to have ready or under way. `auto` goes by their size. Default: "auto".
    prefetch: int | Literal["auto"]
    #: Where the batches are: `cpu`, `cuda`, or `cuda:N` for GPU number N. Default: "cpu".
    device: str
