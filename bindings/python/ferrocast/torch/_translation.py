"""A TimeSeriesDataSet in the core's terms, and the core's fields under the names that its models expect."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from operator import is_
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pytorch_forecasting.data.encoders import EncoderNormalizer, MultiNormalizer
from pytorch_forecasting.data.timeseries import TimeSeriesDataSet

from ._normalizers import overridden, refuse, series_scales, shift_and_unit, transformed, window_scaler
from ._spans import Place, Spans

Batch = tuple[dict[str, Any], tuple[Any, Any]]


class Snapshot:
    """Tells whether `filter`, `set_overwrite_values` or an assignment has changed a data set."""

    def __init__(self, dataset: Any) -> None:
        self._parts, self._versions = self._take(dataset)

    def matches(self, dataset: Any) -> bool:
        parts, versions = self._take(dataset)
        return len(parts) == len(self._parts) and all(map(is_, parts, self._parts)) and versions == self._versions

    @staticmethod
    def _take(dataset: Any) -> tuple[list[object], list[int]]:
        # Sorting or dropping windows in place keeps their table, but gives it new row labels.
        parts = [*vars(dataset).values(), dataset.index.index, *dataset.data.values(), *dataset.data["target"]]
        parts += (dataset._overwrite_values or {}).values()
        versions = [part._version for part in parts if torch.is_tensor(part) and not part.is_inference()]
        return parts, [len(dataset), *versions]


def batch(fields: Mapping[str, Any], targets: int | None) -> Batch:
    """Arrange the fields as (x, (target, weight)). `targets` counts a list of them, and is None for a single one."""

    def each(prefix: str) -> Any:
        return fields[f"{prefix}0"] if targets is None else [fields[f"{prefix}{number}"] for number in range(targets)]

    x = {
        "encoder_cat": fields["past_categoricals"],
        "encoder_cont": fields["past_reals"],
        "encoder_target": each("past_target"),
        "encoder_lengths": fields["past_length"],
        "decoder_cat": fields["future_categoricals"],
        "decoder_cont": fields["future_reals"],
        "decoder_target": each("future_target"),
        "decoder_lengths": fields["future_length"],
        "decoder_time_idx": fields["future_time"],
        "groups": fields["groups"],
        "target_scale": each("scale"),
    }
    return x, (x["decoder_target"], fields.get("future_weight"))


class Translation:
    """Fills `spans` from a data set."""

    def __init__(self, dataset: Any) -> None:
        for method in overridden(dataset, TimeSeriesDataSet, "__getitem__", "_collate_fn", "calculate_decoder_length"):
            refuse(f"`{type(dataset).__name__}.{method}`, which is Python that would run for each window")
        if hasattr(dataset, "__getitems__"):
            refuse(f"`{type(dataset).__name__}.__getitems__`, which is Python that would run for each batch")
        several = dataset.target_normalizer
        if isinstance(several, MultiNormalizer) and overridden(several, MultiNormalizer, "get_parameters"):
            refuse(f"`{type(several).__name__}.get_parameters`, which is Python that would run for each window")
        self._dataset, data = dataset, dataset.data
        # In predict mode, the index has two columns called `sequence_id`.
        names = {"first": "index_start", "last": "index_end", "series": "sequence_id"}
        columns = {ours: dataset.index.iloc[:, list(dataset.index).index(theirs)] for ours, theirs in names.items()}
        split = {
            "min_past": dataset.min_encoder_length,
            "max_future": dataset.max_prediction_length,
            "earliest_origin": int(dataset.min_prediction_idx),
            # With a relative time index the data set fails on such a window, so there is nothing wrong to match.
            "overstate_future": not dataset.add_relative_time_idx,
        }
        arrays = {name: column.to_numpy(np.int32) for name, column in columns.items()}
        self.spans = spans = Spans({"time": data["time"].numpy(), **arrays}, split)

        reals, codes = (spans.track(name, data[name].numpy()) for name in ("reals", "categoricals"))
        self._reals = {name: Place(reals, dataset.reals.index(name)) for name in dataset.reals}
        self._codes = {name: Place(codes, dataset.flat_categoricals.index(name)) for name in dataset.flat_categoricals}
        self._targets = {
            name: Place(spans.track(f"target{number}", data["target"][number].numpy()), 0)
            for number, name in enumerate(dataset.target_names)
        }
        if data["weight"] is not None:
            spans.track("weight", data["weight"].numpy(), past=False)
        self._fills: dict[Place, NDArray[Any]] = {}
        self._computed: set[Place] = set()

        self._label_series()
        self._fill_gaps()
        self._describe_window()
        self._scale_by_window()
        self._overwrite()

    @cached_property
    def _has_gaps(self) -> bool:
        first, last = self.spans.arrays["first"], self.spans.arrays["last"]
        return bool((self._dataset.index["sequence_length"].to_numpy() > last - first + 1).any())

    def _label_series(self) -> None:
        dataset, series = self._dataset, self.spans.arrays["series"]
        # A series that a filter has left with no span borrows another's row.
        rows = np.full(series.max() + 1, self.spans.arrays["first"][0])
        rows[series] = self.spans.arrays["first"]
        groups = dataset.data["groups"].numpy()[rows]
        self.spans.label("groups", groups)
        for number, normalizer in enumerate(dataset.target_normalizers):
            if not isinstance(normalizer, EncoderNormalizer):
                self.spans.label(f"scale{number}", series_scales(normalizer, groups, dataset.group_ids))

    def _fill_gaps(self) -> None:
        dataset = self._dataset
        if not (dataset.allow_missing_timesteps and self._has_gaps):
            return
        if dataset.time_idx in self._reals:
            self._compute("line", dataset.time_idx)
        places = self._codes | {f"__target__{name}": place for name, place in self._targets.items()} | self._reals
        for name, value in dataset.encoded_constant_fill_strategy.items():
            if name in places and np.asarray(value).dtype.kind in "biuf":
                self._fills[places[name]] = self.spans.set(f"the fill of {name}", places[name], "gaps", value)
            elif name not in self._targets:
                variable = name.removeprefix("__target__")
                refuse(f"`constant_fill_strategy[{variable!r}]`: only inputs and numeric targets can be filled")

    def _describe_window(self) -> None:
        dataset = self._dataset
        if dataset.randomize_length is not None and dataset.min_encoder_length == 0:
            for variable, encoder in dataset._categorical_encoders.items():
                if getattr(encoder, "add_nan", False):
                    for name in self._codes.keys() & dataset._variable_groups.get(variable, [variable]):
                        self.spans.set(f"the unknown {name}", self._codes[name], "cold_start", 0)
        if dataset.add_relative_time_idx:
            self._compute("distance", "relative_time_idx", unit=dataset.max_encoder_length)
        if dataset.add_encoder_length:
            self._compute("past_length", "encoder_length", full=dataset.max_encoder_length)

    def _scale_by_window(self) -> None:
        dataset = self._dataset
        covariates = [
            name for name in self._reals if name not in self._targets and name not in dataset.lagged_variables
        ]
        normalizers = dict(zip(dataset.target_names, dataset.target_normalizers, strict=False))
        normalizers |= {name: dataset._scalers.get(name) for name in covariates}
        normalizers = {name: found for name, found in normalizers.items() if isinstance(found, EncoderNormalizer)}
        # Variables may share one normalizer, and then their lags get whatever it was fitted on last.
        last_fitted = {id(normalizer): name for name, normalizer in normalizers.items()}
        for name, normalizer in normalizers.items():
            is_target = name in self._targets
            values = self._transformed(normalizer, name, self._targets[name] if is_target else self._reals[name])
            scaler = window_scaler(normalizer, name, self.spans.rows[values.track])
            report = f"scale{dataset.target_names.index(name)}" if is_target else None
            self.spans.edit("fit", input=values, scaler=scaler, report=report)
            if name in self._reals:
                self._compute("rescale", name, input=values)
            for statistic in ("center", "scale") if is_target and dataset.add_target_scales else ():
                column = f"{name}_{statistic}"
                shift, unit = shift_and_unit(dataset._scalers.get(column), column)
                self._compute("statistic", column, statistic=statistic, shift=shift, unit=unit)
            for lag, variable in dataset.lagged_variables.items():
                if lag in self._reals and last_fitted.get(id(normalizers.get(variable))) == name:
                    self._compute("rescale", lag, input=self._transformed(normalizer, lag, self._reals[lag]))

    def _transformed(self, normalizer: Any, name: str, place: Place) -> Place:
        """Find or add the column that holds a variable after its normalizer's transformation."""
        column = self.spans.column(place)
        fill = self._fills.get(place)
        values = transformed(normalizer, name, column if fill is None else np.concatenate([column, fill]))
        if (column if values is None else values).dtype != np.float32:
            refuse(f"an EncoderNormalizer on `{name}`, whose values are not float32")
        if values is None:
            return place
        if place in self._computed:
            refuse(f"an EncoderNormalizer with a `transformation` on `{name}`, which is computed for each window")
        added = Place(self.spans.track(f"transformed {name}", values[: len(column)], past=False, future=False), 0)
        if fill is not None:
            self.spans.set(f"the transformed fill of {name}", added, "gaps", values[-1])
        return added

    def _overwrite(self) -> None:
        given = self._dataset._overwrite_values
        if given is None:
            return
        variable, sides = given["variable"], {"all": "all", "encoder": "past", "decoder": "future"}
        place = (self._codes | self._reals).get(variable)
        if place is None or not isinstance(given["target"], str):
            refuse(f"`set_overwrite_values` of `{variable}` at {given['target']!r}")
        self.spans.set(f"set_overwrite_values of {variable}", place, sides[given["target"]], given["values"].numpy())

    def _compute(self, kind: str, name: str, **settings: Any) -> None:
        """Have the core write a real variable for each window."""
        place = self._reals[name]
        if (dtype := self.spans.column(place).dtype) != np.float32:
            refuse(f"`{name}` among reals that are all {dtype}; give one of them a scaler")
        self._computed.add(place)
        self.spans.edit(kind, output=place, **settings)
