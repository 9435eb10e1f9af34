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

_DYNAMIC = "feat_dynamic_real"
# The splitter's name for each of our fields that runs along time.
_SPLIT = {"past_is_pad": "past_is_pad"} | {
    f"{side}_{ours}": f"{side}_{theirs}"
    for side in ("past", "future")
    for ours, theirs in [
        ("target", "target"),
        ("observed", "observed_values"),
        ("time_features", "time_feat"),
        ("covariates", _DYNAMIC),
    ]
}


def to_dataloader(
    dataset: Iterable[Entry],
    *,
    past_length: int,
    future_length: int,
    mode: Literal["training", "validation", "test"] = "training",
    time_features: Sequence[Callable[..., Any] | str] = (),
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
        Functions of `gluonts.time_feature`, as from `time_features_from_frequency_str`, or their names.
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
    if not entries:
        raise DataError("the dataset has no entries")
    dynamic = _DYNAMIC in entries[0] and (field_names is None or any(_DYNAMIC in name for name in field_names))
    # To forecast, a series needs rows for the covariates that lie past its target.
    ahead = future_length if mode == "test" and dynamic else 0
    window = {
        "lags": past_length,
        "horizon": future_length,
        "min_lags": min_past,
        "min_horizon": ahead if mode == "test" else None,
        "time_features": [_feature_name(feature) for feature in time_features],
    }
    series = _dataset(entries, dated=bool(time_features), dynamic=dynamic, ahead=ahead)
    source = Handle("source", lib.ferrocast_source_from_dataset, series.pointer, encode_flat(window))
    defaults = {"sampler": "shuffled" if mode == "training" else "last", "batches_per_epoch": num_batches_per_epoch}
    loader = _Instances(source, {**defaults, **options}, output=output, weights=weights)
    loader._select(entries, field_names, dummy_value, forecasts=mode == "test")
    return loader


class _Instances(BatchLoader[dict[str, Any]]):
    def _select(self, entries: list[Entry], names: Sequence[str] | None, dummy: float, *, forecasts: bool) -> None:
        self._split = {_SPLIT[name]: index for index, name in enumerate(self._names) if name in _SPLIT}
        if names is None:
            names = [*self._split, *(name for name in ("feat_static_cat", "feat_static_real") if name in entries[0])]
        self._wanted, self._dummy, self._forecasts = list(names), dummy, forecasts
        self._constants: dict[str, Any] = {}
        for name in (name for name in names if name not in self._split):
            key = "start" if name == "forecast_start" else name
            if key in ("target", _DYNAMIC) or any(key not in entry for entry in entries):
                raise ArgumentError(f"`{name}` is not a key of every entry, nor one of {', '.join(self._split)}")
            self._constants[name] = np.array([entry[key] for entry in entries])

    def _assemble(self, arrays: list[Any]) -> dict[str, Any]:
        fields = {name: arrays[index] for name, index in self._split.items()}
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


def _feature_name(feature: Callable[..., Any] | str) -> str:
    if isinstance(feature, str):
        return feature
    if not getattr(feature, "__module__", "").startswith("gluonts.time_feature") or not hasattr(feature, "__name__"):
        raise ArgumentError(f"the time feature {feature!r} is not GluonTS's own; put its values in `{_DYNAMIC}`")
    return feature.__name__


def _dataset(entries: list[Entry], *, dated: bool, dynamic: bool, ahead: int) -> Handle:
    """Lay the entries end to end, with `ahead` rows after each that have no target."""
    targets, times, covariates = [], [], []
    for number, entry in enumerate(entries):
        target = np.asarray(entry["target"], np.float64)
        if target.ndim != 1 or not target.size:
            raise DataError(f"entry {number} has a target of shape {target.shape}; it must be univariate and not empty")
        rows = len(target) + ahead
        targets += [target, np.full(ahead, np.nan)]
        times.append(_times(entry["start"], rows) if dated else np.arange(rows))
        if dynamic:
            covariates.append(np.asarray(entry.get(_DYNAMIC, ()), np.float64)[..., :rows])
            if covariates[-1].shape != (len(covariates[0]), rows):
                wanted = f"{len(covariates[0])} features of {rows} steps"
                raise DataError(f"entry {number} has `{_DYNAMIC}` of shape {covariates[-1].shape}; it needs {wanted}")
    features = [Column(f"x{at}", row) for at, row in enumerate(np.concatenate(covariates, axis=1) if dynamic else [])]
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
