"""Batches of a GluonTS dataset, with the fields of its `InstanceSplitter`.

>>> from ferrocast.gluonts import to_dataloader
>>> loader = to_dataloader(dataset, past_length=1124, future_length=1, batch_size=512, num_batches_per_epoch=100)
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ._batches import BatchLoader
from ._config import check_names, encode, encode_flat
from ._errors import ArgumentError, DataError
from ._library import Handle, lib
from ._loader_options import LoaderOptions
from ._table import Column, from_columns

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack

__all__ = ["to_dataloader"]

Entry = Mapping[str, Any]
Feature = Callable[..., Any] | str

_DYNAMIC = "feat_dynamic_real"
# The splitter's name for each of our fields that runs along time.
_SPLIT = {"past_is_pad": "past_is_pad"} | {
    f"{side}_{ours}": f"{side}_{theirs}"
    for side in ("past", "future")
    for ours, theirs in [("target", "target"), ("observed", "observed_values"), ("time_features", "time_feat")]
}


def to_dataloader(
    dataset: Iterable[Entry],
    *,
    past_length: int,
    future_length: int,
    mode: Literal["training", "validation", "test"] = "training",
    time_features: Sequence[Feature] = (),
    min_past: int = 0,
    dummy_value: float = 0.0,
    field_names: Sequence[str] | None = None,
    num_batches_per_epoch: int | None = None,
    output: Literal["torch", "numpy"] = "torch",
    weights: ArrayLike | None = None,
    **options: Unpack[LoaderOptions],
) -> BatchLoader[dict[str, Any]]:
    """Do the work of `AddTimeFeatures`, `AddObservedValuesIndicator`, `InstanceSplitter` and `as_stacked_batches`.

    Parameters
    ----------
    dataset
        Entries with a `start` period and a univariate `target`, not yet transformed. It is read once.
    past_length, future_length, dummy_value
        As for `InstanceSplitter`.
    mode
        `training` shuffles all windows, which makes each as likely as `ExpectedNumInstanceSampler` does. `validation`
        and `test` give one for each series, as `ValidationSplitSampler` and `TestSplitSampler` do.
    time_features
        Functions of `gluonts.time_feature`, as from `time_features_from_frequency_str`, or their names. Your own
        functions of a `PeriodIndex` work too. With those, or with series that do not share one grid of times, the
        features are computed once for each row and stored.
    min_past
        As for GluonTS's samplers.
    field_names
        The fields to give. Beside the default, these may be `forecast_start` and any other key of the entries, such as
        `item_id`. By default `past_is_pad`, the past and future of `target`, `observed_values`, `time_feat` and
        `feat_dynamic_real`, and `feat_static_cat` and `feat_static_real`, as far as the entries have them.
    num_batches_per_epoch
        By default an epoch is one pass.
    output, weights, **options
        As for `ferrocast.Loader`: `batch_size`, `sampler`, `seed`, `rank`, `world_size` and so on.
    """
    check_names(options, LoaderOptions.__annotations__)
    if mode not in ("training", "validation", "test"):
        raise ArgumentError(f"`mode` is {mode!r}; it must be 'training', 'validation' or 'test'")
    if output not in ("torch", "numpy"):
        raise ArgumentError(f"`output` is {output!r}; it must be 'torch' or 'numpy'")
    if min_past > past_length:
        raise ArgumentError(f"`min_past` ({min_past}) cannot be more than `past_length` ({past_length})")
    entries = list(dataset)
    _check(entries, dated=bool(time_features) or "forecast_start" in (field_names or ()))
    dynamic = _DYNAMIC in entries[0] and (field_names is None or any(_DYNAMIC in name for name in field_names))
    computed = _core_features(time_features, entries)
    stored = [] if computed else [_function(feature) for feature in time_features]
    # To forecast, a series needs rows for the covariates that lie past its target.
    ahead = future_length if mode == "test" and (dynamic or stored) else 0
    covariates = {}
    if stored:
        covariates["time_feat"] = _tabulate(stored, entries, ahead)
    if dynamic:
        covariates[_DYNAMIC] = _dynamic_reals(entries, ahead)
    window = {
        "lags": past_length,
        "horizon": future_length,
        "min_lags": min_past,
        "min_horizon": ahead if mode == "test" else None,
        "time_features": computed,
    }
    series = _dataset(entries, covariates, dated=bool(computed), ahead=ahead)
    source = Handle("source", lib.ferrocast_source_from_dataset, series.pointer, encode_flat(window))
    defaults = {"sampler": "shuffled" if mode == "training" else "last", "batches_per_epoch": num_batches_per_epoch}
    loader = _Instances(source, {**defaults, **options}, output=output, weights=weights)
    loader._name_fields({name: len(rows) for name, rows in covariates.items()})
    loader._select(entries, field_names, dummy_value, forecasts=mode == "test")
    return loader


class _Instances(BatchLoader[dict[str, Any]]):
    def _name_fields(self, widths: Mapping[str, int]) -> None:
        """Find the splitter's fields among ours. Those in `widths` lie side by side in our covariates."""
        self._split = {_SPLIT[name]: index for index, name in enumerate(self._names) if name in _SPLIT}
        self._columns: dict[str, slice] = {}
        for side in ("past", "future"):
            first = 0
            for name, width in widths.items():
                self._split[f"{side}_{name}"] = self._names.index(f"{side}_covariates")
                self._columns[f"{side}_{name}"] = slice(first, first + width)
                first += width

    def _select(self, entries: list[Entry], names: Sequence[str] | None, dummy: float, *, forecasts: bool) -> None:
        if names is None:
            names = [*self._split, *(name for name in ("feat_static_cat", "feat_static_real") if name in entries[0])]
        self._wanted, self._dummy, self._forecasts = list(names), dummy, forecasts
        self._constants: dict[str, Any] = {}
        for name in (name for name in names if name not in self._split):
            key = "start" if name == "forecast_start" else name
            if key in ("target", _DYNAMIC, f"past_{_DYNAMIC}"):
                raise ArgumentError(f"`{name}` runs along time, and only these do here: {', '.join(self._split)}")
            if any(key not in entry for entry in entries):
                raise ArgumentError(f"`{name}` is not a key of every entry, nor one of {', '.join(self._split)}")
            try:
                self._constants[name] = np.array([entry[key] for entry in entries])
            except ValueError as error:
                raise DataError(f"`{name}` must have the same shape in every entry") from error

    def _assemble(self, arrays: list[Any]) -> dict[str, Any]:
        fields = {name: arrays[index] for name, index in self._split.items()}
        fields |= {name: fields[name][..., columns] for name, columns in self._columns.items()}
        if self._dummy:
            # The splitter pads every field with it, even the mask. Ours are 0 there.
            padding = self._dummy * fields["past_is_pad"]
            for name, array in fields.items():
                if name.startswith("past_") and name != "past_is_pad":
                    fields[name] = array + (padding[..., None] if array.ndim == 3 else padding)
        if self._forecasts:
            for name in ("future_target", "future_observed_values"):
                fields[name] = fields[name][:, :0]
        if self._constants:
            fields |= self._look_up(arrays[self._names.index("series")], arrays[self._names.index("origin")])
        return {name: fields[name] for name in self._wanted}

    def _look_up(self, series: Any, origins: Any) -> dict[str, Any]:
        """Give each window its series' values. Those that are no numbers stay in NumPy, since no tensor holds them."""
        found = {name: values[np.asarray(series)] for name, values in self._constants.items()}
        if "forecast_start" in found:
            found["forecast_start"] += np.asarray(origins)
        if isinstance(series, np.ndarray):
            return found
        tensor = import_module("torch").from_numpy
        return {name: tensor(values) if values.dtype.kind in "biuf" else values for name, values in found.items()}


def _check(entries: list[Entry], *, dated: bool) -> None:
    if not entries:
        raise DataError("the dataset has no entries")
    for number, entry in enumerate(entries):
        if "target" not in entry:
            raise DataError(f"entry {number} has no `target`")
        if len(shape := np.shape(entry["target"])) != 1 or not shape[0]:
            raise DataError(f"entry {number} has a target of shape {shape}; it must be univariate and not empty")
        if dated and not hasattr(entry.get("start"), "ordinal"):
            raise DataError(f"entry {number} has the `start` {entry.get('start')!r}; it must be a pandas Period")


def _core_features(features: Sequence[Feature], entries: list[Entry]) -> list[str]:
    """Name the time features if the core can compute them all, which takes one grid of times. Else name none."""
    names = [_gluonts_name(feature) for feature in features]
    if not names or any(not name or name.endswith("_index") for name in names):
        return []
    grids = {(entry["start"].freq, entry["start"].ordinal % entry["start"].freq.n) for entry in entries}
    return names if len(grids) == 1 else []


def _gluonts_name(feature: Feature) -> str:
    """Name one of GluonTS's functions of the calendar. Any other has the empty name."""
    if isinstance(feature, str):
        return feature
    own = getattr(feature, "__module__", None) == "gluonts.time_feature._base"
    return getattr(feature, "__name__", "") if own else ""


def _function(feature: Feature) -> Callable[..., Any]:
    found = getattr(import_module("gluonts.time_feature"), feature, None) if isinstance(feature, str) else feature
    if found is None or not callable(found):
        raise ArgumentError(f"the time feature {feature!r} is no function, nor the name of one of GluonTS's")
    return found


def _tabulate(features: Sequence[Callable[..., Any]], entries: list[Entry], ahead: int) -> NDArray[Any]:
    """Give time features by rows of all entries, each on its own clock."""
    import pandas as pd

    blocks = []
    for entry in entries:
        periods = pd.period_range(entry["start"], periods=len(entry["target"]) + ahead)
        rows = [row for feature in features for row in np.atleast_2d(feature(periods))]
        if any(row.shape != periods.shape for row in rows):
            raise ArgumentError(f"each time feature must give one value for each of the {len(periods)} periods")
        blocks.append(np.array(rows, np.float64))
    return np.concatenate(blocks, axis=1)


def _dynamic_reals(entries: list[Entry], ahead: int) -> NDArray[Any]:
    """Give `feat_dynamic_real` by rows of all entries."""
    blocks, width = [], len(np.atleast_2d(entries[0][_DYNAMIC]))
    for number, entry in enumerate(entries):
        given, rows = np.asarray(entry.get(_DYNAMIC, ()), np.float64), len(entry["target"]) + ahead
        if given.ndim != 2 or given[:, :rows].shape != (width, rows):
            raise DataError(f"entry {number} has `{_DYNAMIC}` of shape {given.shape}; it needs {(width, rows)}")
        blocks.append(given[:, :rows])
    return np.concatenate(blocks, axis=1)


def _dataset(entries: list[Entry], covariates: Mapping[str, NDArray[Any]], *, dated: bool, ahead: int) -> Handle:
    """Lay the entries end to end, with `ahead` rows after each that have no target."""
    targets, times = [], []
    for entry in entries:
        rows = len(entry["target"]) + ahead
        targets += [np.asarray(entry["target"], np.float64), np.full(ahead, np.nan)]
        times.append(_times(entry["start"], rows) if dated else np.arange(rows))
    features = [Column(f"{name}[{at}]", row) for name, block in covariates.items() for at, row in enumerate(block)]
    keys = np.repeat(np.arange(len(entries)), [len(steps) for steps in times])
    columns = [Column("entry", keys), Column("ds", np.concatenate(times)), Column("y", np.concatenate(targets))]
    frequency = entries[0]["start"].freq.freqstr if dated else "1"
    config = encode({"series": "entry", "future": [column.name for column in features], "frequency": frequency})
    table = from_columns(columns + features)
    return Handle("dataset", lib.ferrocast_dataset_new, table.pointer, config)


def _times(start: Any, rows: int) -> NDArray[Any]:
    """Give the times whose fields pandas reports for periods: the start of one within a day, else its last day."""
    import pandas as pd

    ordinals = start.ordinal + start.freq.n * np.arange(rows)
    if isinstance(start.freq, pd.offsets.Tick) and not isinstance(start.freq, pd.offsets.Day):
        seconds, fraction = divmod(start.freq.base.nanos, 10**9)
        return np.asarray(ordinals * (fraction or seconds)).view("M8[ns]" if fraction else "M8[s]")
    periods = pd.arrays.PeriodArray(ordinals, dtype=pd.PeriodDtype(start.freq.base))
    return np.asarray(pd.PeriodIndex(periods).asfreq("D", "E").astype(np.int64)).view("M8[D]")
